//! Questions about the machine code around an address.

use foldhash::HashSet;
use pgokit_binary::{Binary, Flow};

/// The call that returns to `address`, which is code.
pub(crate) fn call_before(binary: &Binary<'_>, address: u64) -> Option<u64> {
    let before = binary.instruction_before(address)?;
    matches!(before.flow, Flow::Call(_)).then_some(before.address)
}

/// Whether `address` lies in the middle of an instruction, where no processor can have been.
pub(crate) fn is_misaligned(binary: &Binary<'_>, address: u64) -> bool {
    binary.code_span().contains(&address)
        && binary
            .instruction_before(address)
            .is_some_and(|before| before.end() > address)
}

/// Whether the instruction at `address` runs before its function has set up a frame or after it
/// has taken that down. The call stack then lacks the caller. As in llvm-profgen's
/// `PrologEpilogTracker`, that is a function's first two instructions, and the last two before it
/// returns.
pub(crate) fn is_frameless(binary: &mut Binary<'_>, address: u64) -> Option<bool> {
    binary.instruction(address)?;
    let before = binary.instruction_before(address);
    if starts_function(binary, address)
        || before.is_some_and(|before| starts_function(binary, before.address))
    {
        return Some(true);
    }
    let mut ahead = binary.instructions(address..u64::MAX).take(2);
    Some(ahead.any(|instruction| instruction.flow == Flow::Return))
}

fn starts_function(binary: &mut Binary<'_>, address: u64) -> bool {
    let Some(id) = binary.function_at(address) else {
        return false;
    };
    binary
        .function(id)
        .ranges
        .iter()
        .any(|range| range.start == address)
}

/// Decodes the debug info of the functions at `addresses`, and of those that they call directly.
pub(crate) fn prefetch_with_callees(binary: &mut Binary<'_>, addresses: impl Iterator<Item = u64>) {
    let symbols: HashSet<(u64, u64)> = addresses
        .filter_map(|address| binary.symbol_at(address))
        .map(|symbol| (symbol.address, symbol.address.saturating_add(symbol.size)))
        .collect();
    let mut wanted = Vec::new();
    for (start, end) in symbols {
        wanted.push(start);
        for instruction in binary.instructions(start..end) {
            if let Flow::Call(Some(callee)) = instruction.flow {
                wanted.push(callee);
            }
        }
    }
    binary.prefetch(wanted);
}
