//! The text that `simpleperf inject --output autofdo` writes.
//!
//! For each binary it has three lists, each headed by its length: ranges, single addresses and
//! branches. Comments follow, with the binary's build id and path.

use address_profile::{AddressCounts, EXTERNAL};
use bstr::ByteSlice;
use pgokit_binary::Binary;

use crate::count_lines::{CountLines, number, single};
use crate::{Error, ErrorKind};

const COMMENT: &[u8] = b"//";

/// Whether `text` is simpleperf's AutoFDO text. llvm-profgen's unsymbolized profiles look like it,
/// but lack the list of single addresses. This looks only at how the first lists start.
pub fn is_autofdo_text(text: &[u8]) -> bool {
    let mut lines = CountLines::new(text, 0);
    let has_comment = lines.after(COMMENT).is_some();
    if lines.skip_ranges().is_none() {
        return false;
    }
    match lines.line("a number", number::<u64>) {
        Ok(0) => has_comment || lines.line("a number", number::<u64>).is_ok(),
        Ok(_) => lines.peek().is_some_and(|line| single(line, 0).is_some()),
        Err(_) => false,
    }
}

struct Block<'t> {
    counts: AddressCounts,
    /// In hexadecimal; empty if unknown.
    build_id: &'t [u8],
    path: &'t [u8],
}

impl<'t> Block<'t> {
    fn read(lines: &mut CountLines<'t>) -> Result<Self, Error> {
        let mut counts = AddressCounts::default();
        let mut sampled = AddressCounts::default();
        lines.ranges(&mut counts)?;
        lines.addresses(&mut sampled)?;
        // Beside ranges, the addresses are only where the branch records were taken.
        if counts.ranges().is_empty() {
            counts = sampled;
        }
        lines.branches(&mut counts)?;
        let mut block = Self {
            counts,
            build_id: b"",
            path: b"",
        };
        while let Some(comment) = lines.after(COMMENT) {
            match comment.strip_prefix(b"build_id:") {
                Some(id) => block.build_id = id.trim_ascii().strip_prefix(b"0x").unwrap_or(id),
                None => block.path = comment,
            }
        }
        Ok(block)
    }

    /// Whether it is of `binary`, if build ids can tell. simpleperf pads them with zeros.
    fn has_id_of(&self, binary: &Binary<'_>) -> Option<bool> {
        let recorded = self.build_id.trim_end_with(|digit| digit == '0');
        let bytes = binary.build_id()?.iter().take(20);
        let ours: String = bytes.map(|byte| format!("{byte:02x}")).collect();
        let ours = ours.trim_end_matches('0').as_bytes();
        (!recorded.is_empty()).then(|| recorded.eq_ignore_ascii_case(ours))
    }

    fn has_name_of(&self, binary: &Binary<'_>) -> bool {
        let ours = binary.path().and_then(|path| path.file_name());
        ours.map(|name| name.as_encoded_bytes()) == self.path.rsplit_str("/").next()
    }
}

/// The counts of `binary`, at its link-time addresses.
pub(crate) fn read(binary: &Binary<'_>, text: &[u8]) -> Result<AddressCounts, Error> {
    let mut lines = CountLines::new(text, 0);
    while lines.after(COMMENT).is_some() {}
    let mut blocks = Vec::new();
    while lines.peek().is_some() {
        blocks.push(Block::read(&mut lines)?);
    }
    let is_alone = blocks.len() == 1;
    let (ours, others): (Vec<_>, Vec<_>) = blocks.into_iter().partition(|block| {
        block
            .has_id_of(binary)
            .unwrap_or_else(|| is_alone || block.has_name_of(binary))
    });
    if ours.is_empty() {
        let describe = |block: &Block<'_>| {
            format!(
                "{} (build id {})",
                block.path.as_bstr(),
                block.build_id.as_bstr()
            )
        };
        let names: Vec<_> = others.iter().take(4).map(describe).collect();
        return Err(ErrorKind::OtherBinaries(names.join(", ")).into());
    }
    let mut counts = AddressCounts::default();
    for block in ours {
        counts.absorb(block.counts);
    }
    let base = find_base(binary, &counts).ok_or(ErrorKind::OtherCode)?;
    let place = |at: u64| {
        binary
            .instruction(at.wrapping_add(base))
            .map(|found| found.address)
    };
    let mut placed = AddressCounts::default();
    for ((first, last), count) in counts.ranges().iter() {
        if let (Some(first), Some(last)) = (place(first), place(last)) {
            placed.add_range(first, last, count);
        }
    }
    for ((from, to), count) in counts.branches().iter() {
        if let Some(to) = place(to) {
            placed.add_branch(place(from).unwrap_or(EXTERNAL), to, count);
        }
    }
    Ok(placed)
}

/// What the addresses count from. The file does not say, and versions of simpleperf differ: from
/// the first segment, from the start of the file, or from zero. The right choice is the one that
/// puts the ends of ranges on instructions, and the sources of branches on branches.
fn find_base(binary: &Binary<'_>, counts: &AddressCounts) -> Option<u64> {
    let segments = binary.segments();
    let code = segments.iter().find(|segment| segment.executable)?;
    let fitting = |base: u64| {
        let at = |address: u64| binary.instruction(address.wrapping_add(base));
        let ranges = counts.ranges().keys();
        let ranges = ranges.filter(|&(first, last)| at(first).is_some() && at(last).is_some());
        let sources = counts.branches().keys().filter_map(|(from, _)| at(from));
        ranges.count()
            + sources
                .filter(|source| source.flow != pgokit_binary::Flow::Next)
                .count()
    };
    let all = counts.ranges().iter().len() + counts.branches().iter().len();
    let bases = [
        0,
        code.address.wrapping_sub(code.offset),
        segments[0].address,
    ];
    let best = bases.into_iter().max_by_key(|&base| fitting(base))?;
    (10 * fitting(best) >= 7 * all).then_some(best)
}
