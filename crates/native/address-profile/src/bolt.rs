//! BOLT's branch profile, `.fdata`.
//!
//! Each line is an edge: `1 FUNCTION OFFSET 1 FUNCTION OFFSET MISPREDICTIONS COUNT`, with
//! `0 [unknown] 0` for an end outside the binary. BOLT wants calls and the edges between its basic
//! blocks, those that fall through included, and no returns.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use foldhash::{HashMap, HashSet};
use pgokit_binary::{Binary, Flow, Symbol};

use crate::counts::{Accumulate, AddressCounts, EXTERNAL};
use crate::{AddressProfile, Source};

type Edges = BTreeMap<(u64, u64), u64>;

/// Writes the edge counts of `profiles` for `llvm-bolt -data`.
///
/// BOLT looks functions up by name and passes over those that it lacks, so one file serves each
/// of the binaries. Of two functions with one name, that of the earlier profile is written.
pub fn write_bolt_profile<'p, 'a: 'p>(
    profiles: impl IntoIterator<Item = &'p AddressProfile<'a>>,
    mut out: impl Write,
) -> io::Result<()> {
    let mut taken = HashSet::default();
    for profile in profiles {
        let binary = profile.binary();
        let names = Names::new(binary);
        let mut written = HashSet::default();
        for ((from, to), count) in edges_of(profile) {
            let (source, target) = (names.place(from), names.place(to));
            let Some((owner, _)) = source.as_ref().or(target.as_ref()) else {
                continue;
            };
            if taken.contains(owner) {
                continue;
            }
            written.insert(owner.clone());
            for place in [source, target] {
                match place {
                    Some((name, offset)) => {
                        out.write_all(b"1 ")?;
                        out.write_all(&name)?;
                        write!(out, " {offset:x} ")?;
                    }
                    None => out.write_all(b"0 [unknown] 0 ")?,
                }
            }
            writeln!(out, "0 {count}")?;
        }
        taken.extend(written);
    }
    Ok(())
}

fn edges_of(profile: &AddressProfile<'_>) -> Edges {
    let binary = profile.binary();
    let counts = profile.total();
    let targets = jump_targets(binary, &counts);
    let mut edges = Edges::new();
    let mut add = |from, to, count| edges.entry((from, to)).or_default().accumulate(count);
    // Our blocks also end at calls, where BOLT's go on.
    let ends_block = |flow, next| matches!(flow, Flow::Branch(_)) || targets.contains(&next);

    for ((from, to), count) in counts.branches().iter() {
        let is_entry = binary
            .symbol_at(to)
            .is_some_and(|symbol| symbol.address == to);
        let is_return = match binary.instruction(from) {
            Some(source) => source.flow == Flow::Return,
            None => !is_entry,
        };
        if !is_return {
            add(from, to, count);
        } else if let Some(call) = crate::code::call_before(binary, to)
            && targets.contains(&to)
        {
            add(call, to, count);
        }
    }
    if profile.usage().source == Source::Timer {
        // The indirect jumps that traces saw are among both the branches and the edges.
        let traced: HashSet<_> = counts.branches().keys().collect();
        for ((from, to), count) in profile.edges().iter() {
            let Some(source) = binary.instruction(from) else {
                continue;
            };
            if traced.contains(&(from, to)) {
                continue;
            }
            if source.end() != to || ends_block(source.flow, to) {
                add(from, to, count);
            }
        }
    } else {
        for ((first, last), count) in counts.ranges().iter() {
            for instruction in binary.instructions(first..last) {
                if ends_block(instruction.flow, instruction.end()) {
                    add(instruction.address, instruction.end(), count);
                }
            }
        }
    }
    edges
}

/// Where the direct jumps of the functions that ran lead, and where their indirect ones were seen to.
fn jump_targets(binary: &Binary<'_>, counts: &AddressCounts) -> HashSet<u64> {
    let functions = counts
        .ranges()
        .keys()
        .filter_map(|(first, _)| binary.symbol_at(first));
    let functions: BTreeSet<_> = functions
        .map(|symbol| (symbol.address, symbol.size))
        .collect();
    let mut targets = HashSet::default();
    for (start, size) in functions {
        for instruction in binary.instructions(start..start.saturating_add(size)) {
            if let Flow::Branch(target) | Flow::Jump(Some(target)) = instruction.flow {
                targets.insert(target);
            }
        }
    }
    for (from, to) in counts.branches().keys() {
        if binary
            .instruction(from)
            .is_some_and(|source| source.flow == Flow::Jump(None))
        {
            targets.insert(to);
        }
    }
    targets
}

/// BOLT's names for a binary's functions. It tells local namesakes apart as `NAME/1`, `NAME/2`
/// and so on, in the order of their addresses.
struct Names<'b, 'a> {
    binary: &'b Binary<'a>,
    numbers: HashMap<(&'a [u8], u64), usize>,
}

impl<'b, 'a> Names<'b, 'a> {
    fn new(binary: &'b Binary<'a>) -> Self {
        let mut seen = HashMap::<&[u8], usize>::default();
        let mut numbers = HashMap::default();
        for symbol in binary.symbols().iter().filter(|symbol| symbol.is_local) {
            let number = seen.entry(symbol.name).or_default();
            *number += 1;
            numbers.insert((symbol.name, symbol.address), *number);
        }
        Self { binary, numbers }
    }

    fn of(&self, symbol: Symbol<'a>) -> Vec<u8> {
        let mut name = Vec::new();
        for &byte in symbol.name {
            if byte == b' ' || byte == b'\\' {
                name.push(b'\\');
            }
            name.push(if byte == b'\n' { b'?' } else { byte });
        }
        if let Some(number) = self.numbers.get(&(symbol.name, symbol.address)) {
            name.extend(format!("/{number}").bytes());
        }
        name
    }

    /// The function at `address`, and the offset in it.
    fn place(&self, address: u64) -> Option<(Vec<u8>, u64)> {
        let symbol = self
            .binary
            .symbol_at(address)
            .filter(|_| address != EXTERNAL)?;
        Some((self.of(symbol), address - symbol.address))
    }
}
