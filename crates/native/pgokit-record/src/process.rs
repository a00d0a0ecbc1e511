//! What `/proc` and `/sys` say about processors and running processes.

use std::fs;
use std::io::{self, Read};

use bstr::ByteSlice;
use foldhash::HashMap;
use pgokit_perf::Mapping;

/// The processors that are online.
pub(crate) fn cpus() -> Vec<u32> {
    let list = fs::read_to_string("/sys/devices/system/cpu/online").unwrap_or_default();
    let range = |part: &str| {
        let (first, last) = part.split_once('-').unwrap_or((part, part));
        Some(first.parse().ok()?..=last.parse().ok()?)
    };
    let cpus: Vec<u32> = list.trim().split(',').filter_map(range).flatten().collect();
    let count = || std::thread::available_parallelism().map_or(1, |count| count.get() as u32);
    if cpus.is_empty() {
        (0..count()).collect()
    } else {
        cpus
    }
}

/// The entries of a folder whose names are numbers.
fn numbers_in(folder: &str) -> io::Result<Vec<u32>> {
    let entries = fs::read_dir(folder)?;
    Ok(entries
        .filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok())
        .collect())
}

pub(crate) fn threads(pid: u32) -> io::Result<Vec<u32>> {
    numbers_in(&format!("/proc/{pid}/task"))
}

/// A thread's line in `/proc`, as proc_pid_stat(5) describes it.
struct Stat(String);

impl Stat {
    fn read(pid: u32, thread: u32) -> Option<Self> {
        let mut line = [0; 1024];
        let length = fs::File::open(format!("/proc/{pid}/task/{thread}/stat"))
            .ok()?
            .read(&mut line)
            .ok()?;
        // The name before it may hold anything.
        let (_, rest) = line[..length].rsplit_once_str(") ")?;
        Some(Self(rest.to_str().ok()?.to_owned()))
    }

    /// The field with this number in the manual, from 3 on.
    fn field<T: std::str::FromStr>(&self, number: usize) -> Option<T> {
        self.0.split(' ').nth(number - 3)?.parse().ok()
    }
}

/// Whether all threads of a process have ended. The first stays listed until the others have too.
pub(crate) fn has_ended(pid: u32) -> bool {
    let Some(stat) = Stat::read(pid, pid) else {
        return true;
    };
    matches!(stat.field(3), Some('Z' | 'X')) && stat.field(20) <= Some(1_u32)
}

/// Whether a thread has ended.
pub(crate) fn is_zombie(pid: u32, thread: u32) -> bool {
    Stat::read(pid, thread).is_none_or(|stat| matches!(stat.field(3), Some('Z' | 'X')))
}

/// The processor that a thread runs on or waits for.
pub(crate) fn processor(pid: u32, thread: u32) -> Option<u32> {
    Stat::read(pid, thread)?.field(39)
}

/// The process that a thread belongs to.
pub(crate) fn of_thread(thread: u32) -> Option<u32> {
    let status = fs::read(format!("/proc/{thread}/status")).ok()?;
    let number = status
        .lines()
        .find_map(|line| line.strip_prefix(b"Tgid:"))?;
    number.trim_ascii().to_str().ok()?.parse().ok()
}

/// A process and all its descendants, parents first. This process and its own are left out.
pub(crate) fn family(root: u32) -> Vec<u32> {
    let mut children = HashMap::<u32, Vec<u32>>::default();
    for pid in numbers_in("/proc").unwrap_or_default() {
        if let Some(parent) = Stat::read(pid, pid).and_then(|stat| stat.field(4))
            && pid != std::process::id()
        {
            children.entry(parent).or_default().push(pid);
        }
    }
    let mut family = vec![root];
    let mut next = 0;
    while let Some(parent) = family.get(next) {
        family.extend(children.remove(parent).unwrap_or_default());
        next += 1;
    }
    family
}

/// The text of a process's `maps`. That of a first thread which has ended is empty.
pub(crate) fn read_maps(pid: u32, threads: &[u32]) -> Vec<u8> {
    let mut texts = threads
        .iter()
        .filter_map(|thread| fs::read(format!("/proc/{pid}/task/{thread}/maps")).ok());
    texts.find(|text| !text.is_empty()).unwrap_or_default()
}

/// The most samples a second that the kernel allows. It lowers this when interrupts are slow.
pub(crate) fn max_sample_rate() -> Option<i64> {
    setting("perf_event_max_sample_rate")
}

/// The value of `kernel.NAME`.
pub(crate) fn setting(name: &str) -> Option<i64> {
    fs::read_to_string(format!("/proc/sys/kernel/{name}"))
        .ok()?
        .trim()
        .parse()
        .ok()
}

/// The executable mappings in the text of `/proc/PID/maps`.
pub(crate) fn mappings(pid: u32, maps: &[u8]) -> impl Iterator<Item = Mapping<'_>> {
    let hex = |text: &[u8]| u64::from_str_radix(text.to_str().ok()?, 16).ok();
    maps.lines().filter_map(move |line| {
        // START-END PROTECTION OFFSET DEVICE INODE PATH
        let fields: Vec<&[u8]> = line.splitn_str(6, " ").collect();
        let [range, [_, _, b'x', _], offset, _, _, path] = fields[..] else {
            return None;
        };
        let (start, end) = range.split_once_str("-")?;
        let path = match path.trim_ascii_start() {
            [] => b"//anon",
            path => path,
        };
        Some(Mapping::new(
            pid,
            hex(start)?..hex(end)?,
            hex(offset)?,
            path,
        ))
    })
}
