//! Choices for writing.

use super::limits::Limits;

/// An encoding to write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// LLVM's text format.
    Text,
    /// LLVM's plain binary format, for flat, line-based profiles.
    Binary,
    /// LLVM's extensible binary format.
    Extbinary,
    /// GCC's AutoFDO format, with every line and discriminator, for flat, line-based profiles.
    /// It stores no totals or vtables.
    Gcc(GccVersion),
    /// AutoFDO as this major version of GCC needs it: in the version that it reads, without suffixes
    /// such as `.part.0` on names, and with only the discriminators that it matches.
    ForGcc(u32),
}

/// The version word of an AutoFDO file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum GccVersion {
    /// `407*`, the only one that LLVM reads.
    Legacy,
    /// Version 1, laid out like `Legacy`, for GCC 11 and older.
    V1,
    /// Version 2, for GCC 12 to 15.
    V2,
    /// Version 3, for GCC 16. Its file names and time stamps are neither kept nor written.
    V3,
}

/// How [`Profile::write`](crate::Profile::write) writes. Each option says which formats have it.
#[derive(Clone, Copy, Debug)]
pub struct WriteOptions {
    pub(crate) format: Format,
    pub(crate) md5_names: bool,
    pub(crate) compress: bool,
    pub(crate) split_layout: bool,
    pub(crate) partial: bool,
    pub(crate) vtables: bool,
    pub(crate) summary_by_context: bool,
    pub(crate) limits: Limits,
}

impl WriteOptions {
    /// `format` with every option off.
    pub fn new(format: Format) -> Self {
        Self {
            format,
            md5_names: false,
            compress: false,
            split_layout: false,
            partial: false,
            vtables: false,
            summary_by_context: false,
            limits: Limits::default(),
        }
    }

    /// The limits under which the file must be readable.
    #[must_use]
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    pub(crate) fn keeps_vtables(&self) -> bool {
        self.format == Format::Text || self.format == Format::Extbinary && self.vtables
    }

    /// Extbinary: stores GUIDs instead of names.
    #[must_use]
    pub fn md5_names(self, md5_names: bool) -> Self {
        Self { md5_names, ..self }
    }

    /// Extbinary: compresses every section.
    #[must_use]
    pub fn compress(self, compress: bool) -> Self {
        Self { compress, ..self }
    }

    /// Extbinary: puts functions without inlinees in a section of their own. Text: marks them `!Flat`.
    #[must_use]
    pub fn split_layout(self, split_layout: bool) -> Self {
        Self {
            split_layout,
            ..self
        }
    }

    /// Extbinary: tells the compiler that a function without samples may still be hot.
    #[must_use]
    pub fn partial(self, partial: bool) -> Self {
        Self { partial, ..self }
    }

    /// Extbinary: stores vtable counts. Text always has them.
    #[must_use]
    pub fn vtables(self, vtables: bool) -> Self {
        Self { vtables, ..self }
    }

    /// Extbinary: stores [`Profile::summary_by_context`](crate::Profile::summary_by_context)
    /// instead of the usual summary.
    #[must_use]
    pub fn summary_by_context(self, summary_by_context: bool) -> Self {
        Self {
            summary_by_context,
            ..self
        }
    }
}
