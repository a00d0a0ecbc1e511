//! LLVM's text format.
//!
//! ```text
//! main:184019:7                      name:total:head, or [main:3 @ leaf]:total:head
//!  4.2: 534 _Z3bari:471 _Z3fooi:63   line.discriminator: count, then call targets
//!  4.2: vtables _ZTV1a:471
//!  10: helper:1000                   an inlinee and its total; its lines are one space deeper
//!   1: 1000
//!   !CFGChecksum: 42                 metadata comes last in a record
//!  !Attributes: 2
//! ```

mod blocks;
mod read;
mod write;

pub(crate) use blocks::{Block, Blocks};
pub(crate) use read::{mixed_keys, read};
pub(super) use write::write;

/// Whether `head` starts the text form of an instrumentation profile.
pub(super) fn is_instrumentation(head: &[u8]) -> bool {
    const KINDS: [&[u8]; 5] = [
        b":ir",
        b":fe",
        b":csir",
        b":entry_first",
        b":temporal_prof_traces",
    ];
    let mut lines = pgokit_parse::text::lines(head)
        .map(|(_, line)| line)
        .filter(|line| !line.is_empty());
    let first = lines
        .find(|line| !line.starts_with(b"#"))
        .unwrap_or_default();
    let is_hash = |line: &[u8]| line == b"# Func Hash:" || line.iter().all(u8::is_ascii_digit);
    KINDS.iter().any(|kind| first.eq_ignore_ascii_case(kind))
        || read::header(first).is_none()
            && !first.iter().all(u8::is_ascii_digit)
            && lines.next().is_some_and(is_hash)
}
