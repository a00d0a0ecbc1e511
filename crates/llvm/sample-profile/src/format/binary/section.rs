//! The section table of an extbinary file.

use super::EXTENSIBLE_MAGIC;
use super::read::after_version;
use crate::error::{Error, Result};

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

// The low 32 flags mean the same in every section.
pub(super) const COMPRESSED: u64 = 1;
pub(super) const FLAT: u64 = 1 << 1;
pub(super) const SUMMARY_PARTIAL: u64 = 1 << 32;
pub(super) const SUMMARY_CONTEXTS: u64 = 1 << 33;
pub(super) const SUMMARY_FLOW_SENSITIVE: u64 = 1 << 34;
pub(super) const SUMMARY_PREINLINED: u64 = 1 << 36;
pub(super) const SUMMARY_VTABLES: u64 = 1 << 37;
pub(super) const NAMES_MD5: u64 = 1 << 32;
pub(super) const NAMES_FIXED_LENGTH: u64 = 1 << 33;
pub(super) const NAMES_UNIQ: u64 = 1 << 34;
pub(super) const OFFSETS_SORTED: u64 = 1 << 32;
pub(super) const METADATA_CHECKSUMS: u64 = 1 << 32;
pub(super) const METADATA_ATTRIBUTES: u64 = 1 << 33;

/// One row of the section table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Section {
    /// The type number.
    pub kind: u64,
    /// The flag bits.
    pub flags: u64,
    /// Where it starts in the file.
    pub offset: u64,
    /// Its size in the file.
    pub size: u64,
}

impl Section {
    pub(super) fn has(&self, flag: u64) -> bool {
        self.flags & flag != 0
    }

    /// LLVM's name for the type.
    pub fn name(&self) -> &'static str {
        match self.kind {
            0 => "InvalidSection",
            kind::SUMMARY => "ProfileSummarySection",
            kind::NAMES => "NameTableSection",
            kind::SYMBOLS => "ProfileSymbolListSection",
            kind::OFFSETS => "FuncOffsetTableSection",
            kind::METADATA => "FunctionMetadata",
            kind::CONTEXTS => "CSNameTableSection",
            kind::FUNCTIONS => "LBRProfileSection",
            _ => "UnknownSection",
        }
    }

    /// LLVM's names for the flags that are set.
    pub fn flag_names(&self) -> Vec<&'static str> {
        let own: &[(u64, &str)] = match self.kind {
            kind::SUMMARY => &[
                (SUMMARY_PARTIAL, "partial"),
                (SUMMARY_CONTEXTS, "context"),
                (SUMMARY_PREINLINED, "preInlined"),
                (SUMMARY_FLOW_SENSITIVE, "fs-discriminator"),
            ],
            kind::NAMES if self.has(NAMES_FIXED_LENGTH) => {
                &[(NAMES_FIXED_LENGTH, "fixlenmd5"), (NAMES_UNIQ, "uniq")]
            }
            kind::NAMES => &[(NAMES_MD5, "md5"), (NAMES_UNIQ, "uniq")],
            kind::OFFSETS => &[(OFFSETS_SORTED, "ordered")],
            kind::METADATA => &[(METADATA_CHECKSUMS, "probe"), (METADATA_ATTRIBUTES, "attr")],
            _ => &[],
        };
        [(COMPRESSED, "compressed"), (FLAT, "flat")]
            .iter()
            .chain(own)
            .filter(|(flag, _)| self.has(*flag))
            .map(|&(_, name)| name)
            .collect()
    }
}

/// The section table of an extbinary file. Every section is checked to lie within the file.
pub fn sections(file: &[u8]) -> Result<Vec<Section>> {
    if !file.starts_with(EXTENSIBLE_MAGIC) {
        return Err(Error::malformed("only extbinary profiles have sections"));
    }
    let mut cursor = after_version(file)?;
    let count = cursor.u64()?;
    let count = cursor.check_count(count, 32)?;
    let (len, mut claimed) = (file.len() as u64, 0);
    let read_row = |_| {
        let row = cursor.offset();
        let section = Section {
            kind: cursor.u64()?,
            flags: cursor.u64()?,
            offset: cursor.u64()?,
            size: cursor.u64()?,
        };
        if section
            .offset
            .checked_add(section.size)
            .is_none_or(|end| end > len)
        {
            return Err(Error::malformed(format!(
                "{} runs past the end of the file, which may be cut short",
                section.name()
            ))
            .at_offset(row));
        }
        claimed += section.size;
        if claimed > len {
            return Err(Error::malformed("sections overlap").at_offset(row));
        }
        Ok(section)
    };
    (0..count).map(read_row).collect()
}
