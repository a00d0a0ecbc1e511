//! Versions of the indexed format.

/// The version of an indexed profile. An LLVM reads its own and all older ones.
///
/// | Version | Written by LLVM | Adds |
/// |---|---|---|
/// | 7 | 12 to 14 | |
/// | 8, 9, 10 | 15, 16, 17 | heap profiles, binary ids, temporal traces |
/// | 11 | 18 | MC/DC bitmaps |
/// | 12 | 19 to 21 | vtables |
/// | 13 | 22 | clang's front end clears the top four bits of each hash |
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct IndexVersion(u32);

impl IndexVersion {
    /// Versions 4 to 6 are laid out as version 7 is.
    pub(crate) const OLDEST: Self = Self(4);
    pub(crate) const LLVM_12: Self = Self(7);
    pub(crate) const HEAP: Self = Self(8);
    pub(crate) const BINARY_IDS: Self = Self(9);
    pub(crate) const TRACES: Self = Self(10);
    pub(crate) const BITMAPS: Self = Self(11);
    pub(crate) const VTABLES: Self = Self(12);
    pub(crate) const SHORT_HASHES: Self = Self(13);
    /// The newest that this crate knows.
    pub const NEWEST: Self = Self::SHORT_HASHES;

    /// The version with this number, if it is known.
    pub fn new(number: u32) -> Option<Self> {
        (Self::OLDEST.0..=Self::NEWEST.0)
            .contains(&number)
            .then_some(Self(number))
    }

    /// The version for compilers of this major version of LLVM.
    pub fn of_llvm(major: u32) -> Option<Self> {
        match major {
            ..12 => None,
            12..=14 => Some(Self::LLVM_12),
            15..=19 => Some(Self(major - 7)),
            20 | 21 => Some(Self::VTABLES),
            22.. => Some(Self::NEWEST),
        }
    }

    /// The version that every LLVM reads which writes this raw version.
    pub(crate) fn of_raw(raw_version: u32) -> Self {
        match raw_version {
            ..=8 => Self::LLVM_12,
            9 => Self::BITMAPS,
            10 => Self::VTABLES,
            11.. => Self::SHORT_HASHES,
        }
    }

    /// Its number.
    pub fn number(self) -> u32 {
        self.0
    }
}
