//! The section table of an extbinary file.

use super::layout::{EXTENSIBLE_MAGIC, flag, kind};
use super::read::after_version;
use crate::error::{Error, Result};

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
                (flag::SUMMARY_PARTIAL, "partial"),
                (flag::SUMMARY_CONTEXTS, "context"),
                (flag::SUMMARY_PREINLINED, "preInlined"),
                (flag::SUMMARY_FLOW_SENSITIVE, "fs-discriminator"),
            ],
            kind::NAMES if self.has(flag::NAMES_FIXED_LENGTH) => &[
                (flag::NAMES_FIXED_LENGTH, "fixlenmd5"),
                (flag::NAMES_UNIQ, "uniq"),
            ],
            kind::NAMES => &[(flag::NAMES_MD5, "md5"), (flag::NAMES_UNIQ, "uniq")],
            kind::OFFSETS => &[(flag::OFFSETS_SORTED, "ordered")],
            kind::METADATA => &[
                (flag::METADATA_CHECKSUMS, "probe"),
                (flag::METADATA_ATTRIBUTES, "attr"),
            ],
            _ => &[],
        };
        let common = [(flag::COMPRESSED, "compressed"), (flag::FLAT, "flat")];
        let set = common.iter().chain(own).filter(|(flag, _)| self.has(*flag));
        set.map(|&(_, name)| name).collect()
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
    let file_len = file.len() as u64;
    let mut claimed = 0;
    let mut sections = Vec::new();
    for _ in 0..count {
        let row = cursor.offset();
        let section = Section {
            kind: cursor.u64()?,
            flags: cursor.u64()?,
            offset: cursor.u64()?,
            size: cursor.u64()?,
        };
        if section.offset.saturating_add(section.size) > file_len {
            let name = section.name();
            let cause = format!("{name} runs past the end of the file, which may be cut short");
            return Err(Error::malformed_at(row, cause));
        }
        claimed += section.size;
        if claimed > file_len {
            return Err(Error::malformed_at(row, "sections overlap"));
        }
        sections.push(section);
    }
    Ok(sections)
}
