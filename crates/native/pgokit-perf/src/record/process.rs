//! What `/proc` and `/sys` say about processors and running processes.

use std::fs;
use std::io;

use bstr::ByteSlice;

use crate::Mapping;
use crate::event::without_deleted;

/// The processors that are online.
pub(super) fn cpus() -> Vec<u32> {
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

pub(super) fn threads(pid: u32) -> io::Result<Vec<u32>> {
    let entries = fs::read_dir(format!("/proc/{pid}/task"))?;
    Ok(entries
        .filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok())
        .collect())
}

/// Whether a process whose first thread has ended has no other. Until its parent has collected
/// it, that one is still listed.
pub(super) fn is_gone(pid: u32) -> bool {
    threads(pid).map_or(true, |threads| threads.len() <= 1)
}

/// The value of `kernel.NAME`.
pub(super) fn setting(name: &str) -> Option<i64> {
    fs::read_to_string(format!("/proc/sys/kernel/{name}"))
        .ok()?
        .trim()
        .parse()
        .ok()
}

/// The executable mappings in the text of `/proc/PID/maps`.
pub(super) fn mappings(pid: u32, maps: &[u8]) -> impl Iterator<Item = Mapping<'_>> {
    let hex = |text: &[u8]| u64::from_str_radix(text.to_str().ok()?, 16).ok();
    maps.lines().filter_map(move |line| {
        // START-END PROTECTION OFFSET DEVICE INODE PATH
        let fields: Vec<&[u8]> = line.splitn_str(6, " ").collect();
        let [range, [_, _, b'x', _], offset, _, _, path] = fields[..] else {
            return None;
        };
        let (start, end) = range.split_once_str("-")?;
        let (address, path) = (hex(start)?, without_deleted(path.trim_ascii_start()));
        let size = hex(end)?.checked_sub(address)?;
        Some(Mapping {
            pid,
            address,
            size,
            offset: hex(offset)?,
            path,
            build_id: None,
        })
    })
}
