//! How a program was instrumented.

use std::ops::BitOr;

use crate::error::{ErrorKind, Result};

/// A set of marks that hold for a whole profile. All but `FRONT_END` are the `VARIANT_MASK_*` bits
/// of LLVM's `InstrProfData.inc`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Kind(u64);

impl Kind {
    /// The front end placed the counters, as for coverage. Counter 0 is the entry count. A text
    /// profile without a header has neither this mark nor `IR`, and merges with both.
    pub const FRONT_END: Self = Self(1);
    /// The entry block of each loop has a counter.
    pub const LOOP_ENTRIES: Self = Self(1 << 55);
    /// The counters were placed in LLVM's IR, as by `-fprofile-generate`.
    pub const IR: Self = Self(1 << 56);
    /// Some records were counted after inlining, as by `-fcs-profile-generate`.
    pub const CONTEXT_SENSITIVE: Self = Self(1 << 57);
    /// Counter 0 of an IR profile is the entry count.
    pub const ENTRY_FIRST: Self = Self(1 << 58);
    /// A run only tells whether a block ran, so a count is a number of runs.
    pub const SINGLE_BYTE: Self = Self(1 << 60);
    /// Only the entries of functions are counted.
    pub const ENTRY_ONLY: Self = Self(1 << 61);
    /// The order of first calls was recorded.
    pub const TEMPORAL: Self = Self(1 << 63);

    /// The records and names of a raw profile are in debug info. No merged profile has this mark.
    pub(crate) const DEBUG_INFO_BIT: u64 = 1 << 59;
    pub(crate) const HEAP_BIT: u64 = 1 << 62;
    const FILE_BITS: u64 = !0 << 32;

    /// The kind that the version word of a raw or indexed file states.
    pub(crate) fn of_version_word(word: u64) -> Self {
        let kind = Self(word & Self::FILE_BITS & !Self::DEBUG_INFO_BIT);
        if kind.contains(Self::IR) {
            kind
        } else {
            kind | Self::FRONT_END
        }
    }

    pub(crate) fn version_word_bits(self) -> u64 {
        self.0 & Self::FILE_BITS
    }

    pub(crate) fn from_bits(bits: u64) -> Self {
        Self(bits & (Self::FILE_BITS | Self::FRONT_END.0) & !Self::HEAP_BIT)
    }

    pub(crate) fn bits(self) -> u64 {
        self.0
    }

    /// Whether all marks of `other` are set.
    pub fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    pub(crate) fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    /// The kind of the sum of `self` and a `new` profile. It refuses what
    /// `InstrProfWriter::mergeProfileKind` refuses, and front-end counts with IR ones in any format.
    pub(crate) fn merged(self, new: Self) -> Result<Self> {
        let clashes = [
            [(Self::FRONT_END, "front-end"), (Self::IR, "IR-level")],
            [
                (Self::ENTRY_ONLY, "entry-only"),
                (Self::ENTRY_FIRST, "block"),
            ],
            [
                (Self::ENTRY_ONLY, "entry-only"),
                (Self::LOOP_ENTRIES, "block"),
            ],
        ];
        for [a, b] in clashes {
            for [(ours, expected), (theirs, found)] in [[a, b], [b, a]] {
                let have_both = self.contains(theirs) || new.contains(ours);
                if self.contains(ours) && new.contains(theirs) && !have_both {
                    return Err(ErrorKind::Incompatible { found, expected }.into());
                }
            }
        }
        Ok(self | new)
    }
}

impl BitOr for Kind {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}
