//! Places within a function.

use std::fmt;

/// A line offset from the start of the function, or a probe's index, and a discriminator.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Location(u64);

impl Location {
    /// The location `line.discriminator`.
    #[inline]
    pub const fn new(line: u32, discriminator: u32) -> Self {
        Self((line as u64) << 32 | discriminator as u64)
    }

    /// The line offset or probe index.
    #[inline]
    pub const fn line(self) -> u32 {
        (self.0 >> 32) as u32
    }

    /// Tells apart the blocks of one line.
    #[inline]
    pub const fn discriminator(self) -> u32 {
        self.0 as u32
    }

    #[inline]
    pub(crate) fn packed(self) -> u64 {
        self.0
    }

    /// Appends the text form.
    #[inline]
    pub(crate) fn push_to(self, out: &mut Vec<u8>) {
        crate::format::push_decimal(out, self.line().into());
        if self.discriminator() != 0 {
            out.push(b'.');
            crate::format::push_decimal(out, self.discriminator().into());
        }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.discriminator() {
            0 => write!(f, "{}", self.line()),
            discriminator => write!(f, "{}.{discriminator}", self.line()),
        }
    }
}
