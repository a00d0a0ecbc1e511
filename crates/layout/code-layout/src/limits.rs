//! The bounds on an input. Each is reached within a second or two and a gigabyte.

use crate::{Error, ErrorKind};

/// The longest line of any text input.
pub const MAX_LINE_BYTES: usize = 16 << 20;
/// The most functions, sections or order lines of one input.
pub const MAX_ITEMS: usize = 2_000_000;
/// The most bytes that the names of one input may have together.
pub const MAX_NAME_BYTES: usize = 384 << 20;
/// The most functions that a profile may name.
pub const MAX_PROFILE_NAMES: usize = 1_000_000;
/// The most pairs of caller and callee.
pub const MAX_PAIRS: usize = 2_000_000;
/// The largest file of call-chain JSON.
pub const MAX_CALLCHAIN_BYTES: usize = 128 << 20;

/// Refuses a `count` of `what` that is past `limit`.
pub(crate) fn check(count: usize, what: &'static str, limit: usize) -> Result<(), Error> {
    if count > limit {
        return Err(ErrorKind::TooMany(what, limit).into());
    }
    Ok(())
}

/// The bytes of the names that are kept of one input.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct NameBytes(usize);

impl NameBytes {
    pub(crate) fn add(&mut self, name: &[u8]) -> Result<(), Error> {
        check(self.0 + name.len(), "bytes of names", MAX_NAME_BYTES)?;
        self.0 += name.len();
        Ok(())
    }
}
