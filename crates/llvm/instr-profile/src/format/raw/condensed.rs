//! Reading a large file of a program whose layout is known.
//!
//! Most of such a file is records and names, and copying those from the kernel to memory would take
//! longer than all else in a merge. So they pass through a window that stays in the processor's cache,
//! where they are compared with the layout's. What is left of the file is its *condensed* form.

use std::io::Read;
use std::sync::Arc;

use super::addresses::addresses;
use super::header::Start;
use super::layout::Layout;
use crate::format::bytes::Bytes;

/// A smaller file fits the cache as it is.
pub(crate) const WORTH_CONDENSING: usize = 1 << 20;
const WINDOW_BYTES: usize = 128 << 10;
/// Enough for a header, a build id and a record.
const HEAD_BYTES: usize = 512;

/// A raw file without the records and names of its first profile.
pub(super) struct Condensed<'a> {
    pub(super) bytes: &'a [u8],
    pub(super) layout: Arc<Layout>,
    /// The address in each record, if the layout has call sites.
    pub(super) addresses: Vec<u64>,
}

/// Reads a file of `size` bytes into `memory`, unless it fits none of `layouts` or cannot be read.
pub(super) fn condense<'a>(
    file: &mut dyn Read,
    size: usize,
    layouts: &[Arc<Layout>],
    memory: &'a mut Vec<u8>,
) -> Option<Condensed<'a>> {
    let mut head = [0; HEAD_BYTES];
    file.read_exact(&mut head).ok()?;
    let mut after_start = Bytes::new(&head, "header");
    let start = Start::read(&mut after_start).ok()?;
    let fits = |layout: &&Arc<Layout>| layout.may_start_with(&start, after_start.rest());
    let layout = layouts.iter().find(fits)?;

    let kept = size.checked_sub(layout.records().len() + layout.names().len())?;
    let missing = (WINDOW_BYTES + kept).saturating_sub(memory.len());
    memory.try_reserve_exact(missing).ok()?;
    memory.resize(memory.len() + missing, 0);
    let (window, bytes) = memory[..WINDOW_BYTES + kept].split_at_mut(WINDOW_BYTES);
    let (before_records, rest) = bytes.split_at_mut_checked(after_start.offset() as usize)?;
    let (before_names, after_names) = rest.split_at_mut_checked(start.bytes_before_names()?)?;

    let file = &mut head.chain(file);
    file.read_exact(before_records).ok()?;
    let addresses = pass_records(file, layout, window)?;
    file.read_exact(before_names).ok()?;
    for expected in layout.names().chunks(WINDOW_BYTES) {
        if next(file, window, expected.len())? != expected {
            return None;
        }
    }
    file.read_exact(after_names).ok()?;
    let has_ended = file.read(window).ok()? == 0;
    has_ended.then(|| Condensed {
        bytes,
        layout: layout.clone(),
        addresses,
    })
}

/// Reads the records if they are those of `layout`, and gives their addresses.
fn pass_records(file: &mut dyn Read, layout: &Layout, window: &mut [u8]) -> Option<Vec<u64>> {
    let format = layout.dimensions.format;
    let has_calls = layout.has_call_sites();
    let mut found = Vec::with_capacity(if has_calls { layout.functions.len() } else { 0 });
    for expected in layout
        .records()
        .chunks(WINDOW_BYTES / format.size() * format.size())
    {
        let records = next(file, window, expected.len())?;
        if !layout.differ_only_by_run(expected, records) {
            return None;
        }
        if has_calls {
            found.extend(addresses(records, format));
        }
    }
    Some(found)
}

fn next<'a>(file: &mut dyn Read, window: &'a mut [u8], len: usize) -> Option<&'a [u8]> {
    file.read_exact(&mut window[..len]).ok()?;
    Some(&window[..len])
}
