//! The sizes past which input is refused.

/// Inflated bytes in an app profile. ART neither loads nor saves more.
pub const APP_PROFILE_BYTES: usize = 1_500_000;

/// Inflated bytes in a boot profile. ART neither loads nor saves more.
pub const BOOT_PROFILE_BYTES: usize = 100_000_000;

/// Bytes in a profile as stored, gaps and unknown sections included.
pub const FILE_BYTES: usize = 128 << 20;

/// Dex entries in one profile. Versions 005 to 010 can store only 255 of them.
pub const DEX_ENTRIES: usize = 65_534;

/// Classes named by descriptor in one profile.
pub const EXTRA_DESCRIPTORS: usize = 65_535;

/// How many times larger than its file a profile may be once inflated. One zlib stream cannot
/// exceed this, so only a bomb nested in an archive does. Profiles within [`APP_PROFILE_BYTES`]
/// are exempt.
pub const EXPANSION: usize = 1040;

/// How many times its own size a file may take in memory once it is read.
pub const MEMORY_EXPANSION: usize = 4096;

/// Bytes of memory that any file may take once it is read, however small it is.
pub const SMALL_FILE_MEMORY: usize = 4 << 20;

/// Bytes of memory that a file may take once it is read, unless that is under 32 times its size.
pub const FILE_MEMORY: usize = 128 << 20;

/// Bytes in one line of rules or of a canonical dump.
pub const LINE_BYTES: usize = 1 << 20;

/// Bytes of text in one rule file.
pub const RULE_FILE_BYTES: usize = 256 << 20;

/// Wildcards in one rule.
pub const RULE_WILDCARDS: usize = 256;

/// Rules in one file.
pub const RULES: usize = 4_000_000;

/// How many times larger than its AAR a rule file inside it may be.
pub const RULE_EXPANSION: usize = 200;
