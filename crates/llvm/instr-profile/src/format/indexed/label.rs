//! Choosing the version of an indexed file, so that the profile's own compiler reads it.
//!
//! An older LLVM refuses a newer file, so we take the oldest version that the sources allow. That
//! leaves one trap. LLVM 19 to 22 all write raw version 10, and clang 22's front end clears the top
//! four bits of a function's hash (`CodeGenPGO::mapRegionCounters`). Reading a file labelled 12, it
//! computes the full hash instead, finds no record, and silently treats the function as never run.
//! But clang 19 to 21 refuse a file labelled 13.
//!
//! Only the hash of a long function is affected, because that is an MD5. If one of those has a top
//! bit set, an older clang made it. If many have none, clang 22 did. In between, the file is labelled
//! 12 and each such record can also be looked up under all 15 other values of its top four bits.
//! That is right for every one of these compilers.

use foldhash::HashSet;

use crate::error::{ErrorKind, Result};
use crate::model::kind::Kind;
use crate::model::profile::Profile;
use crate::model::record::{Record, ValueKind};
use crate::model::version::IndexVersion;

/// The bits of a hash that clang 22 keeps.
pub(super) const KEPT_BITS: u32 = 60;

/// How a file is labelled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Label {
    pub(super) version: IndexVersion,
    /// Whether the records that [`may_be_cut`] also get their other possible hashes.
    pub(super) has_aliases: bool,
}

impl Label {
    /// The label for `profile`, which has the version `wanted` if that is given.
    pub(super) fn choose(profile: &Profile, wanted: Option<IndexVersion>) -> Result<Self> {
        /// An older clang leaves the top bits of this many MD5s clear once in 2³² programs.
        const PROOF_OF_CUTTING: usize = 8;
        let (needed, content) = needed_version(profile);
        if let Some(version) = wanted
            && version < needed
        {
            return Err(ErrorKind::Unwritable(format!(
                "the profile has {content}, which need indexed version {} or later",
                needed.number()
            ))
            .into());
        }
        let hashes = Hashes::of(profile);
        let from_sources = match profile.source_version {
            Some(IndexVersion::VTABLES) if !hashes.has_full && hashes.cut >= PROOF_OF_CUTTING => {
                IndexVersion::SHORT_HASHES
            }
            Some(version) => version,
            None if hashes.has_full => IndexVersion::VTABLES,
            None => IndexVersion::NEWEST,
        };
        let mut version = from_sources.max(needed);
        if !profile.vtable_names.is_empty() {
            version = version.max(IndexVersion::VTABLES);
        }
        let version = wanted.unwrap_or(version);
        let may_be_from_clang_22 = profile
            .source_version
            .is_none_or(|source| source >= IndexVersion::VTABLES)
            && !profile.kind.contains(Kind::IR)
            && !hashes.has_full_from_clang;
        Ok(Self {
            version,
            has_aliases: may_be_from_clang_22 && version < IndexVersion::SHORT_HASHES,
        })
    }
}

/// The oldest version that holds all counts of `profile`, and what it is needed for.
fn needed_version(profile: &Profile) -> (IndexVersion, &'static str) {
    let any = |has: fn(&Record) -> bool| profile.records.iter().any(has);
    if any(|record| !record.sites(ValueKind::Vtable).is_empty()) {
        (IndexVersion::VTABLES, "vtable sites")
    } else if any(|record| !record.bitmap.is_empty()) {
        (IndexVersion::BITMAPS, "MC/DC bitmaps")
    } else if profile.kind.contains(Kind::TEMPORAL) {
        (IndexVersion::TRACES, "temporal traces")
    } else {
        (IndexVersion::OLDEST, "counts")
    }
}

/// What the hashes of a front-end profile tell of its compiler.
#[derive(Default)]
struct Hashes {
    /// Some hash has a top bit set, or is rustc's, which are never cut.
    has_full: bool,
    has_full_from_clang: bool,
    /// How many distinct MD5s have no top bit set.
    cut: usize,
}

impl Hashes {
    fn of(profile: &Profile) -> Self {
        let mut hashes = Self::default();
        if profile.kind.contains(Kind::IR) {
            return hashes;
        }
        let mut cut = HashSet::default();
        for record in &profile.records {
            if is_from_rustc(record) {
                hashes.has_full = true;
            } else if record.hash >> KEPT_BITS != 0 {
                hashes.has_full = true;
                hashes.has_full_from_clang = true;
                break;
            } else if may_be_cut(record) && !is_statement_list(record.hash) {
                cut.insert(record.hash);
            }
        }
        hashes.cut = cut.len();
        hashes
    }
}

/// rustc's coverage needs the v0 mangling.
fn is_from_rustc(record: &Record) -> bool {
    record.name.starts_with(b"_R")
}

/// Whether the record's hash may be an MD5 without its top bits.
pub(super) fn may_be_cut(record: &Record) -> bool {
    /// All but one in 64 cut MD5s are this long. Fewer than one in 500 of those that are not look
    /// like a list of statements.
    const LONG: u64 = 1 << 54;
    /// Hashes below this are typed by hand.
    const TINY: u64 = 1 << 40;
    let hash = record.hash;
    let is_md5_like = hash >= LONG || hash >= TINY && !is_statement_list(hash);
    hash >> KEPT_BITS == 0 && is_md5_like && !is_from_rustc(record)
}

/// Whether `hash` is what clang's `PGOHash` makes of a function with up to ten statements that it
/// counts: six bits for each, with values from 1 to 32.
fn is_statement_list(mut hash: u64) -> bool {
    while (1..=32).contains(&(hash & 63)) {
        hash >>= 6;
    }
    hash == 0
}
