//! The `PERF_RECORD_*` lines of `--show-mmap-events`, `--show-task-events` and
//! `--show-lost-events`.

use bstr::ByteSlice;

use super::tokens::{decimal, hex, pid, words};
use crate::event::without_deleted;
use crate::{Event, Mapping};

/// A line that starts like a record that we use, and does not go on like one.
pub(super) struct Broken;

/// Parses what follows `PERF_RECORD_`. `id` is scratch space for a build id.
pub(super) fn parse<'a>(text: &'a [u8], id: &'a mut Vec<u8>) -> Result<Option<Event<'a>>, Broken> {
    let numbers = || {
        text.split(|byte| !byte.is_ascii_digit())
            .filter_map(decimal)
    };
    if text.starts_with(b"MMAP") {
        // The kernel's own mappings have process -1.
        let is_kernel = words(text)
            .nth(1)
            .is_some_and(|word| word.starts_with(b"-1/"));
        if is_kernel {
            Ok(None)
        } else {
            Ok(mapping(text, id).ok_or(Broken)?.map(Event::Map))
        }
    } else if text.starts_with(b"FORK") {
        // FORK(PID:TID):(PARENT_PID:PARENT_TID)
        let (child, parent) = numbers().next().zip(numbers().nth(2)).ok_or(Broken)?;
        Ok((child != parent).then_some(Event::Fork {
            parent: parent as u32,
            child: child as u32,
        }))
    } else if text.starts_with(b"COMM exec:") {
        let (_, ids) = text.rsplit_once_str(":").ok_or(Broken)?;
        Ok(Some(Event::Exec {
            pid: pid(ids).ok_or(Broken)?,
        }))
    } else if text.starts_with(b"LOST ") {
        Ok(numbers().next_back().map(Event::Lost))
    } else {
        Ok(None)
    }
}

/// `MMAP2 PID/TID: [0xADDRESS(0xSIZE) @ OFFSET DEVICE_OR_<BUILD_ID>]: r-xp PATH`; the inner
/// option is empty for a mapping of data.
fn mapping<'a>(text: &'a [u8], id: &'a mut Vec<u8>) -> Option<Option<Mapping<'a>>> {
    let (head, rest) = text.split_once_str("[")?;
    let (place, rest) = rest.split_once_str("]:")?;
    let rest = rest.trim_ascii_start();
    let (protection, path) = rest.split_at(rest.find_byteset(b" \t").unwrap_or(rest.len()));
    let mut fields = place
        .split(|byte| b"()@ \t".contains(byte))
        .filter(|word| !word.is_empty());
    let address = hex(fields.next()?)?;
    let size = hex(fields.next()?)?;
    let offset = hex(fields.next()?)?;
    let digits = fields
        .next()
        .and_then(|word| word.strip_prefix(b"<")?.strip_suffix(b">"));
    id.clear();
    id.extend(
        digits
            .unwrap_or_default()
            .chunks(2)
            .filter_map(hex)
            .map(|byte| byte as u8),
    );
    let mapping = Mapping {
        pid: pid(words(head).nth(1)?.strip_suffix(b":")?)?,
        address,
        size,
        offset,
        path: without_deleted(path.trim_ascii_start()),
        build_id: (!id.is_empty()).then_some(id.as_slice()),
    };
    Some(protection.contains(&b'x').then_some(mapping))
}
