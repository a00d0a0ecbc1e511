//! Starting a program whose file is not in the page cache.
#![allow(unsafe_code)]

use std::fs::{self, File};
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context as _, Result, ensure};
use memmap2::MmapOptions;
use object::{Object, ObjectSection};

const PAGE: u64 = 4096;

/// The part of the file that is in the cache when the program starts.
#[derive(Clone, Copy)]
pub(super) enum Kept {
    Nothing,
    ReadOnlyData,
    All,
}

#[derive(Clone, Copy)]
pub(super) struct Start {
    pub(super) seconds: f64,
    pub(super) major_faults: f64,
    /// The bytes of `.text` that are in the cache afterwards.
    pub(super) resident_code: f64,
}

pub(super) struct Binary {
    file: File,
    text: Range<u64>,
    rodata: Range<u64>,
}

fn major_faults_of_children() -> f64 {
    // SAFETY: the structure is valid when zeroed.
    unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage);
        usage.ru_majflt as f64
    }
}

impl Binary {
    pub(super) fn open(path: &Path) -> Result<Self> {
        let bytes = fs::read(path).context("run layout-startup-pages first")?;
        let elf = object::File::parse(&*bytes)?;
        let section = |name: &str| -> Result<Range<u64>> {
            let range = elf
                .section_by_name(name)
                .and_then(|section| section.file_range());
            let (offset, size) = range.with_context(|| format!("there is no {name}"))?;
            Ok(offset.next_multiple_of(PAGE)..offset + size)
        };
        let file = File::open(path)?;
        // Pages that have yet to be written cannot be evicted.
        file.sync_all()?;
        Ok(Self {
            file,
            text: section(".text")?,
            rodata: section(".rodata")?,
        })
    }

    fn advise(&self, advice: libc::c_int) {
        // SAFETY: the call takes no pointer.
        unsafe { libc::posix_fadvise(self.file.as_raw_fd(), 0, 0, advice) };
    }

    /// Brings `range`, and nothing around it, into the cache.
    fn load(&self, range: &Range<u64>) -> Result<()> {
        self.advise(libc::POSIX_FADV_RANDOM);
        let mut bytes = vec![0; (range.end - range.start) as usize];
        Ok(std::os::unix::fs::FileExt::read_exact_at(
            &self.file,
            &mut bytes,
            range.start,
        )?)
    }

    fn resident_code(&self) -> Result<u64> {
        let length = self.text.end - self.text.start;
        let map = MmapOptions::new()
            .offset(self.text.start)
            .len(length as usize)
            .map_raw_read_only(&self.file)?;
        let mut pages = vec![0u8; length.div_ceil(PAGE) as usize];
        // SAFETY: the range is mapped, and the vector has a byte for each of its pages.
        let status =
            unsafe { libc::mincore(map.as_mut_ptr().cast(), map.len(), pages.as_mut_ptr()) };
        ensure!(status == 0, "mincore failed");
        Ok(pages.iter().filter(|&&page| page & 1 == 1).count() as u64 * PAGE)
    }

    pub(super) fn start(&self, mut command: Command, kept: Kept) -> Result<Start> {
        command.stdout(Stdio::null()).stderr(Stdio::null());
        if let Kept::All = kept {
            command.status()?;
        } else {
            self.advise(libc::POSIX_FADV_DONTNEED);
            // Read-ahead that was still under way is not evicted at the first try.
            std::thread::sleep(std::time::Duration::from_millis(2));
            self.advise(libc::POSIX_FADV_DONTNEED);
            ensure!(
                self.resident_code()? == 0,
                "the file cannot be evicted; is it in memory, or running?"
            );
        }
        if let Kept::ReadOnlyData = kept {
            self.load(&self.rodata)?;
        }
        let faults = major_faults_of_children();
        let clock = Instant::now();
        ensure!(command.status()?.success(), "{command:?} failed");
        Ok(Start {
            seconds: clock.elapsed().as_secs_f64(),
            major_faults: major_faults_of_children() - faults,
            resident_code: self.resident_code()? as f64,
        })
    }
}
