//! The sections of an ELF file.

use std::borrow::Cow;

use object::{CompressionFormat, Object, ObjectSection};
use pgokit_parse::Cursor;
use pgokit_parse::inflate::Inflater;

use crate::error::{Error, Result};
use crate::format::bytes::Endian;
use crate::limits::Limits;

pub(super) struct Elf<'a>(object::File<'a>);

impl<'a> Elf<'a> {
    pub(super) fn parse(file: &'a [u8]) -> Result<Self> {
        if !file.starts_with(b"\x7fELF") {
            return Err(Error::binary(
                "not an ELF file; other kinds of program are not supported",
            ));
        }
        object::File::parse(file).map(Self).map_err(Error::binary)
    }

    pub(super) fn endian(&self) -> Endian {
        if self.0.is_little_endian() {
            Endian::Little
        } else {
            Endian::Big
        }
    }

    pub(super) fn pointer_size(&self) -> usize {
        if self.0.is_64() { 8 } else { 4 }
    }

    pub(super) fn build_id(&self) -> Option<&'a [u8]> {
        self.0.build_id().ok().flatten()
    }

    /// Where a section is loaded. A file of debug info alone has that too.
    pub(super) fn addresses(&self, name: &str) -> Option<std::ops::Range<u64>> {
        let section = self.0.section_by_name(name)?;
        Some(section.address()..section.address().saturating_add(section.size()))
    }

    /// A section's bytes, inflated. They are empty if there is no such section.
    pub(super) fn section(&self, name: &str, limits: &Limits) -> Result<Cow<'a, [u8]>> {
        let Some(section) = self.0.section_by_name(name) else {
            return Ok(Cow::Borrowed(&[]));
        };
        let stored = section.compressed_data().map_err(Error::binary)?;
        if stored.format == CompressionFormat::None {
            return Ok(stored.data.into());
        }
        let size = usize::try_from(stored.uncompressed_size).unwrap_or(usize::MAX);
        if size > limits.inflated_bytes {
            return Err(Error::limit(
                limits.inflated_bytes,
                "inflated bytes in a section",
            ));
        }
        let damaged = |cause: &dyn std::fmt::Display| Error::binary(format!("{name}: {cause}"));
        let mut bytes = Vec::new();
        if stored.format == CompressionFormat::Zlib {
            let inflated =
                Inflater::zlib().inflate(&mut Cursor::new(stored.data), size, &mut bytes);
            inflated.map_err(|error| damaged(&error))?;
        } else {
            bytes = vec![0; size];
            let decoded = ruzstd::decoding::FrameDecoder::new().decode_all(stored.data, &mut bytes);
            decoded.map_err(|error| damaged(&error))?;
        }
        Ok(bytes.into())
    }
}
