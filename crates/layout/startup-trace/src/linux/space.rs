//! The breakpoints in one process.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::rc::Rc;

use bstr::ByteSlice;

use super::image::{BREAKPOINT, Image, Images, Site};
use super::recording::Recording;
use super::sys::Tid;

/// Breakpoints are set and cleared by rewriting this much code at a time.
const BATCH_BYTES: u64 = 1 << 16;

/// A line of `/proc/PID/maps`.
struct Mapping<'m> {
    addresses: Range<u64>,
    /// Executable, and private, so that what we write does not reach the file.
    is_code: bool,
    offset: u64,
    inode: u64,
    path: &'m Path,
}

impl<'m> Mapping<'m> {
    fn parse(line: &'m [u8]) -> Option<Self> {
        let mut fields = line.splitn_str(6, " ");
        let mut text = || fields.next()?.to_str().ok();
        let hex = |digits| u64::from_str_radix(digits, 16).ok();
        let (start, end) = text()?.split_once('-')?;
        let is_code = text()? == "r-xp";
        let offset = hex(text()?)?;
        let _device = text()?;
        let inode = text()?.parse().ok()?;
        let path = fields.next().unwrap_or_default().trim_ascii_start();
        Some(Self {
            addresses: hex(start)?..hex(end)?,
            is_code,
            offset,
            inode,
            path: Path::new(OsStr::from_bytes(path)),
        })
    }

    fn overlaps(&self, region: &Region) -> bool {
        self.addresses.start < region.addresses.end && region.addresses.start < self.addresses.end
    }
}

/// Code of one file in memory.
#[derive(Clone)]
pub(super) struct Region {
    addresses: Range<u64>,
    /// What the loader has added to the file's addresses.
    bias: u64,
    pub(super) image: Rc<Image>,
    /// Where hits are recorded. Without one, only the loader's hook has a breakpoint.
    pub(super) log: Option<usize>,
}

impl Region {
    fn address_of(&self, site: &Site) -> u64 {
        site.address.wrapping_add(self.bias)
    }

    fn has_breakpoint(&self, site: &Site) -> bool {
        (self.log.is_some() || site.is_loader_hook)
            && self.addresses.contains(&self.address_of(site))
    }
}

/// The memory that the threads of a process share.
pub(super) struct Space {
    /// Which start of a program this is. A forked process belongs to its parent's.
    run: usize,
    /// `None` if the process has forbidden access to it.
    memory: Option<File>,
    regions: Vec<Region>,
}

fn open_memory(process: Tid) -> Option<File> {
    let path = format!("/proc/{process}/mem");
    File::options().read(true).write(true).open(path).ok()
}

impl Space {
    /// Of a process that has just become a new program.
    pub(super) fn new(process: Tid, run: usize) -> Self {
        Self {
            run,
            memory: open_memory(process),
            regions: Vec::new(),
        }
    }

    /// Of a new child, which has inherited the breakpoints.
    pub(super) fn forked(&self, child: Tid) -> Self {
        Self {
            regions: self.regions.clone(),
            ..Self::new(child, self.run)
        }
    }

    /// Sets breakpoints in the code that has been mapped since the last call.
    pub(super) fn refresh(
        &mut self,
        thread: Tid,
        images: &mut Images<'_>,
        recording: &mut Recording,
    ) -> io::Result<()> {
        // A process that hides its memory, or that has been killed, runs on untraced.
        let maps = fs::read(format!("/proc/{thread}/maps")).unwrap_or_default();
        if maps.is_empty() || self.memory.is_none() {
            return Ok(());
        }
        let mappings: Vec<_> = maps.lines().filter_map(Mapping::parse).collect();
        // Any mapping counts, since a program may move its code to huge pages at the same address.
        self.regions
            .retain(|region| mappings.iter().any(|mapping| mapping.overlaps(region)));
        for mapping in mappings.iter().filter(|mapping| mapping.is_code) {
            if self.regions.iter().any(|region| mapping.overlaps(region)) {
                continue;
            }
            let length = mapping.addresses.end - mapping.addresses.start;
            let offsets = mapping.offset..mapping.offset.saturating_add(length);
            if let Some(image) = images.get(mapping.path, mapping.inode)
                && let Some(bias) = image.bias(mapping.addresses.start, &offsets)
            {
                let region = Region {
                    addresses: mapping.addresses.clone(),
                    bias,
                    log: recording.log_for(self.run, &image),
                    image,
                };
                self.replace_all(&region, |site| (site.original, BREAKPOINT))?;
                self.regions.push(region);
            }
        }
        Ok(())
    }

    /// Removes all breakpoints. Threads may be running, and some may have hit one already.
    pub(super) fn clear(&self) -> io::Result<()> {
        for region in &self.regions {
            self.replace_all(region, |site| (BREAKPOINT, site.original))?;
        }
        Ok(())
    }

    /// The region and the index of the site at `address`, if we have set a breakpoint there.
    pub(super) fn site_at(&self, address: u64) -> Option<(Region, usize)> {
        let mut regions = self.regions.iter();
        let region = regions.find(|region| region.addresses.contains(&address))?;
        let sites = &region.image.sites;
        let in_file = address.wrapping_sub(region.bias);
        let index = sites
            .binary_search_by_key(&in_file, |site| site.address)
            .ok()?;
        region
            .has_breakpoint(&sites[index])
            .then(|| (region.clone(), index))
    }

    fn memory(&self) -> io::Result<&File> {
        self.memory.as_ref().ok_or_else(|| {
            io::Error::other("the program forbids access to its memory (PR_SET_DUMPABLE)")
        })
    }

    pub(super) fn write(&self, address: u64, bytes: &[u8]) -> io::Result<()> {
        match self.memory()?.write_all_at(bytes, address) {
            // The process has ended.
            Err(error) if error.kind() == io::ErrorKind::WriteZero => Ok(()),
            result => result,
        }
    }

    /// At each site, replaces the first byte that `change` gives with the second.
    fn replace_all(&self, region: &Region, change: impl Fn(&Site) -> (u8, u8)) -> io::Result<()> {
        let sites = region.image.sites.iter();
        let sites: Vec<&Site> = sites.filter(|site| region.has_breakpoint(site)).collect();
        let mut code = Vec::new();
        for batch in sites.chunk_by(|a, b| a.address / BATCH_BYTES == b.address / BATCH_BYTES) {
            let first = batch[0];
            let offset = |site: &Site| (site.address - first.address) as usize;
            code.resize(offset(batch[batch.len() - 1]) + 1, 0);
            let start = region.address_of(first);
            // Code that has been unmapped, or whose process has ended, needs no change.
            if self.memory()?.read_exact_at(&mut code, start).is_err() {
                continue;
            }
            for site in batch {
                let (old, new) = change(site);
                if code[offset(site)] == old {
                    code[offset(site)] = new;
                }
            }
            self.write(start, &code)?;
        }
        Ok(())
    }
}
