//! Places within a function.

use std::fmt;

use crate::spelling::push_decimal;

/// A line offset from the start of the function, or a probe's index, and a discriminator.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Location {
    line: u32,
    discriminator: u32,
}

impl Location {
    /// The location `line.discriminator`.
    #[inline]
    pub const fn new(line: u32, discriminator: u32) -> Self {
        Self {
            line,
            discriminator,
        }
    }

    /// The line offset or probe index.
    #[inline]
    pub const fn line(self) -> u32 {
        self.line
    }

    /// Tells apart the blocks of one line.
    #[inline]
    pub const fn discriminator(self) -> u32 {
        self.discriminator
    }

    /// A number that sorts as the location does.
    #[inline]
    pub(crate) fn packed(self) -> u64 {
        u64::from(self.line) << 32 | u64::from(self.discriminator)
    }

    /// Appends the text form.
    #[inline]
    pub(crate) fn push_to(self, out: &mut Vec<u8>) {
        push_decimal(out, self.line().into());
        if self.discriminator() != 0 {
            out.push(b'.');
            push_decimal(out, self.discriminator().into());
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
