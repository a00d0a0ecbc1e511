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

pub(crate) mod blocks;
mod line_ends;
pub(crate) mod read;
mod spellable;
pub(super) mod write;
