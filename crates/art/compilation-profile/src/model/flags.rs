//! What a profile says of a method.

use std::fmt;
use std::ops::{BitOr, BitOrAssign};

/// A set of method flags. It displays as the letters `HSP`, or `-` without any of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Flags(u16);

impl Flags {
    /// No flag: the method is not in the profile.
    pub const NONE: Self = Self(0);
    /// Worth compiling ahead of time.
    pub const HOT: Self = Self(1);
    /// Ran during start-up.
    pub const STARTUP: Self = Self(2);
    /// Ran after start-up.
    pub const POST_STARTUP: Self = Self(4);
    /// Every flag, those of boot profiles too.
    pub const ALL: Self = Self(u16::MAX);

    /// Flags from ART's bits. Bits 3 to 15 exist only in boot profiles.
    pub const fn from_bits(bits: u16) -> Self {
        Self(bits)
    }

    /// ART's bits.
    pub const fn bits(self) -> u16 {
        self.0
    }

    /// Whether no flag is set.
    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// Whether every flag of `other` is set.
    pub const fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    /// The letters `H`, `S` and `P` of the flags that are set, in that order.
    pub fn letters(self) -> &'static str {
        ["", "H", "S", "HS", "P", "HP", "SP", "HSP"][usize::from(self.0 & 7)]
    }

    /// The bits that only boot profiles have.
    pub const fn boot_bits(self) -> u16 {
        self.0 & !7
    }

    /// Reads any run of `H`, `S` and `P`.
    pub fn from_letters(letters: &str) -> Option<Self> {
        letters.chars().try_fold(Self::NONE, |all, letter| {
            Some(all | Self(1 << "HSP".find(letter)?))
        })
    }
}

impl BitOr for Flags {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Flags {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl fmt::Display for Flags {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(if self.0 & 7 == 0 { "-" } else { self.letters() })
    }
}
