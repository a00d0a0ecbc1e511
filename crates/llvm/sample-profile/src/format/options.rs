//! Choices for reading and writing.

use crate::Name;

/// Bounds on input, far above real profiles, past which reading stops with an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// Frames in a context, and levels of inlining. The default is 131,072.
    pub depth: usize,
    /// The text of one function, with its header. The default is 256 MiB.
    pub function_bytes: usize,
    /// All compressed sections of one file, inflated. The default is 512 MiB.
    pub inflated_bytes: usize,
    /// How many times its own size a file's sections may inflate to. The default is 200. Up to
    /// 320 KiB, which holds a context of 65,536 frames, any ratio will do; past 32 MiB, only a
    /// fifth of this one.
    pub inflation_ratio: usize,
    /// By how much the items in one table or function may outnumber the bytes of their file.
    /// Distinct items do not compress that well. The default is 1,048,576.
    pub surplus_items: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            depth: 1 << 17,
            function_bytes: 256 << 20,
            inflated_bytes: 512 << 20,
            inflation_ratio: 200,
            surplus_items: 1 << 20,
        }
    }
}

impl Limits {
    /// No limits but memory, for input that is trusted.
    pub fn none() -> Self {
        Self {
            depth: usize::MAX,
            function_bytes: usize::MAX,
            inflated_bytes: usize::MAX,
            inflation_ratio: usize::MAX,
            surplus_items: usize::MAX,
        }
    }
}

/// How a [`Merger`](crate::Merger) reads its inputs.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    pub(crate) limits: Limits,
    pub(crate) flow_sensitive: bool,
    pub(crate) dropped_discriminator_bits: u32,
    pub(crate) renames: Vec<[Box<[u8]>; 2]>,
}

impl ReadOptions {
    /// Reads profiles as they are, within the default [`Limits`].
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the limits.
    #[must_use]
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Takes discriminators as flow-sensitive in the formats that cannot say so themselves.
    #[must_use]
    pub fn flow_sensitive(self, flow_sensitive: bool) -> Self {
        Self {
            flow_sensitive,
            ..self
        }
    }

    /// Keeps only the low `bits` of flow-sensitive discriminators, adding up what collides.
    #[must_use]
    pub fn discriminator_bits(self, bits: u32) -> Self {
        Self {
            dropped_discriminator_bits: u32::BITS.saturating_sub(bits),
            ..self
        }
    }

    /// Renames a function wherever it appears. Names are replaced once, not in chains; of two
    /// renamings of one name the later holds.
    #[must_use]
    pub fn rename(mut self, old: Name<'_>, new: Name<'_>) -> Self {
        self.renames.push([old.0.into(), new.0.into()]);
        self
    }
}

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
    /// AutoFDO version 2 as GCC 12 needs it: one count a line, the largest; no discriminators;
    /// and no suffixes such as `.part.0` on names.
    Gcc12,
}

/// The version word of an AutoFDO file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum GccVersion {
    /// `407*`, the only one that LLVM reads.
    Legacy,
    /// Version 1, laid out like `Legacy`.
    V1,
    /// Version 2, the only one that GCC 12 reads.
    V2,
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
        }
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
