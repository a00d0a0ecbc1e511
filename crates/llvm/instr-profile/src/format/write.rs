//! Writing a profile in any encoding.

use std::io::Write;

use super::{indexed, text};
use crate::error::Result;
use crate::model::profile::Profile;
use crate::model::version::IndexVersion;

/// An encoding to write.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// The `.profdata` format that compilers and `llvm-cov` read.
    #[default]
    Indexed,
    /// LLVM's text format. It has no place for binary ids.
    Text,
}

/// How [`Profile::write`] writes.
#[derive(Clone, Copy, Debug, Default)]
pub struct WriteOptions {
    format: Format,
    version: Option<IndexVersion>,
}

impl WriteOptions {
    /// `format`, and for an indexed file the version that the profile's own compiler reads.
    pub fn new(format: Format) -> Self {
        Self {
            format,
            version: None,
        }
    }

    /// Writes an indexed file of this version. Binary ids and vtable names are left out if it has
    /// no place for them. Any other content that it cannot hold is an error.
    #[must_use]
    pub fn version(mut self, version: IndexVersion) -> Self {
        self.version = Some(version);
        self
    }
}

/// Writes a profile that has each name and hash once, in order.
pub(crate) fn write_canonical(
    profile: &Profile,
    out: &mut dyn Write,
    options: &WriteOptions,
) -> Result<()> {
    match options.format {
        Format::Indexed => indexed::write::write(profile, out, options.version),
        Format::Text => text::write::write(profile, out),
    }
}
