//! The constants of the binary formats, from LLVM's `SampleProf.h`.

/// `SPROF42` and a format byte, as a ULEB128 number.
pub(crate) const PLAIN_MAGIC: &[u8] = b"\xff\xe5\xd0\xb1\xf4\xc9\x94\xa8\x53";
pub(crate) const EXTENSIBLE_MAGIC: &[u8] = b"\x84\xe4\xd0\xb1\xf4\xc9\x94\xa8\x53";
pub(super) const VERSION: u8 = 103;

/// Section types.
pub(super) mod kind {
    pub(crate) const SUMMARY: u64 = 1;
    pub(crate) const NAMES: u64 = 2;
    pub(crate) const SYMBOLS: u64 = 3;
    pub(crate) const OFFSETS: u64 = 4;
    pub(crate) const METADATA: u64 = 5;
    pub(crate) const CONTEXTS: u64 = 6;
    pub(crate) const FUNCTIONS: u64 = 32;
}

/// Section flags. The low 32 mean the same in every section.
pub(super) mod flag {
    pub(crate) const COMPRESSED: u64 = 1;
    pub(crate) const FLAT: u64 = 1 << 1;
    pub(crate) const SUMMARY_PARTIAL: u64 = 1 << 32;
    pub(crate) const SUMMARY_CONTEXTS: u64 = 1 << 33;
    pub(crate) const SUMMARY_FLOW_SENSITIVE: u64 = 1 << 34;
    pub(crate) const SUMMARY_PREINLINED: u64 = 1 << 36;
    pub(crate) const SUMMARY_VTABLES: u64 = 1 << 37;
    pub(crate) const NAMES_MD5: u64 = 1 << 32;
    pub(crate) const NAMES_FIXED_LENGTH: u64 = 1 << 33;
    pub(crate) const NAMES_UNIQ: u64 = 1 << 34;
    pub(crate) const OFFSETS_SORTED: u64 = 1 << 32;
    pub(crate) const METADATA_CHECKSUMS: u64 = 1 << 32;
    pub(crate) const METADATA_ATTRIBUTES: u64 = 1 << 33;
}
