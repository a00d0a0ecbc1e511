//! What compilers append to the symbols of renamed, cloned and split functions.

use std::borrow::Cow;

use memchr::{memmem, memrchr};

/// A suffix of the form `.MARKER.NUMBER`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Suffix(&'static [u8]);

impl Suffix {
    /// `.llvm.N`: a local function that ThinLTO made global. N changes from build to build.
    pub const PROMOTED: Self = Self(b".llvm.");
    /// `.__uniq.N`: a local function under `-funique-internal-linkage-names`.
    pub const UNIQUE: Self = Self(b".__uniq.");
    /// `.part.N`: the part of a function that partial inlining left out of line.
    pub const PART: Self = Self(b".part.");

    /// Whether `name` has this suffix, at its end or before others.
    pub fn is_in(self, name: &[u8]) -> bool {
        memmem::find(name, self.0).is_some()
    }

    /// `name` without this suffix, if it is the last one.
    pub fn strip_last(self, name: &[u8]) -> &[u8] {
        let Some(dot) = memrchr(b'.', name) else {
            return name;
        };
        name[..=dot].strip_suffix(self.0).unwrap_or(name)
    }

    /// `name` without this suffix, wherever it stands among the others.
    pub fn remove(self, name: &[u8]) -> Cow<'_, [u8]> {
        // Most names have no suffix at all, and this test is much cheaper than the search.
        if !name.contains(&b'.') || !self.is_in(name) {
            return Cow::Borrowed(name);
        }
        let mut kept = Vec::with_capacity(name.len());
        let mut rest = name;
        while let Some(start) = memmem::find(rest, self.0) {
            let after = &rest[start + self.0.len()..];
            let digits = after.iter().take_while(|b| b.is_ascii_digit()).count();
            kept.extend_from_slice(&rest[..start]);
            if digits == 0 {
                kept.extend_from_slice(self.0);
            }
            rest = &after[digits..];
        }
        kept.extend_from_slice(rest);
        Cow::Owned(kept)
    }
}

const CLONES: [Suffix; 3] = [
    Suffix(b".isra."),
    Suffix(b".constprop."),
    Suffix(b".lto_priv."),
];

/// The name under which LLVM looks up a function in a sample profile. Agrees with
/// `FunctionSamples::getCanonicalFnName` for profiles that keep `.__uniq.N`.
pub fn canonical_name(name: &[u8]) -> &[u8] {
    Suffix::PART.strip_last(Suffix::PROMOTED.strip_last(name))
}

/// The name of the source function that a symbol is a clone or a split-off part of.
pub fn source_name(mut name: &[u8]) -> &[u8] {
    const NUMBERED: [Suffix; 3] = [Suffix::PROMOTED, Suffix::PART, Suffix(b".cold.")];
    /// The parts of a coroutine, and of a function split by temperature.
    const UNNUMBERED: [&[u8]; 5] = [b".cleanup", b".destroy", b".resume", b".cold", b".warm"];
    while memrchr(b'.', name).is_some() {
        let length = name.len();
        for suffix in NUMBERED.into_iter().chain(CLONES) {
            name = suffix.strip_last(name);
        }
        for suffix in UNNUMBERED {
            name = name.strip_suffix(suffix).unwrap_or(name);
        }
        if name.len() == length {
            break;
        }
    }
    name
}

/// Whether a symbol is one of GCC's specialised copies of a function, which is called in its place.
pub fn is_clone(name: &[u8]) -> bool {
    CLONES.iter().any(|suffix| suffix.is_in(name)) && !name.ends_with(b".cold")
}

/// Whether a symbol is the start of the part of a function that GCC's partial inlining split off.
pub fn is_split_off_part(name: &[u8]) -> bool {
    Suffix::PART.is_in(name) && !name.ends_with(b".cold")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn llvm_drops_only_final_suffixes() {
        assert_eq!(canonical_name(b"f.part.0.llvm.77"), b"f");
        assert_eq!(canonical_name(b"f.__uniq.12.llvm.77"), b"f.__uniq.12");
        assert_eq!(canonical_name(b"f.llvm.1.cold"), b"f.llvm.1.cold");
    }

    #[test]
    fn clones_lead_back_to_their_source() {
        assert_eq!(source_name(b"f.constprop.0.isra.0.cold"), b"f");
        assert_eq!(source_name(b"_ZN3a..b1fE"), b"_ZN3a..b1fE");
    }

    #[test]
    fn the_cold_piece_of_a_clone_or_a_part_is_neither() {
        assert!(is_clone(b"f.constprop.0.isra.0") && !is_clone(b"f.isra.0.cold"));
        assert!(is_split_off_part(b"f.part.0.isra.0") && !is_split_off_part(b"f.part.0.cold"));
        assert!(!is_clone(b"f.part.0") && !is_split_off_part(b"part"));
    }

    #[test]
    fn a_suffix_is_removed_from_among_others() {
        assert_eq!(*Suffix::PROMOTED.remove(b"f.llvm.1.cold"), *b"f.cold");
        assert_eq!(*Suffix::UNIQUE.remove(b"f.__uniq.x"), *b"f.__uniq.x");
    }
}
