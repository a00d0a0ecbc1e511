//! Segments and sections of one ELF file.

use std::borrow::Cow;
use std::io::Read;
use std::path::Path;

use object::read::elf::ElfFile64;
use object::{
    CompressedData, CompressionFormat, LittleEndian, Object, ObjectSection, ObjectSegment,
    SectionKind,
};

use crate::{Error, ErrorKind, Image};

/// Real debug sections shrink by a factor of ten or so; abbreviation tables by a few hundred.
const MAX_INFLATE_RATIO: u64 = 1024;

/// An instruction set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Architecture {
    /// x86-64.
    X86_64,
    /// 64-bit Arm.
    Aarch64,
}

/// A part of the file that the loader maps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Segment {
    /// Its link-time address.
    pub address: u64,
    /// Its offset in the file.
    pub offset: u64,
    /// Its size in the file.
    pub size: u64,
    /// Whether it is mapped executable.
    pub executable: bool,
}

pub(crate) struct Elf<'a> {
    pub(crate) file: ElfFile64<'a, LittleEndian>,
    pub(crate) architecture: Architecture,
    image: &'a Image,
}

impl<'a> Elf<'a> {
    pub(crate) fn parse(bytes: &'a [u8], image: &'a Image) -> Result<Self, Error> {
        match bytes {
            [0x7f, b'E', b'L', b'F', 2, 1, ..] => {}
            [0x7f, b'E', b'L', b'F', ..] => return Err(ErrorKind::Architecture.into()),
            _ => return Err(ErrorKind::NotElf.into()),
        }
        let file = ElfFile64::parse(bytes).map_err(Error::elf)?;
        let architecture = match file.architecture() {
            object::Architecture::X86_64 => Architecture::X86_64,
            object::Architecture::Aarch64 => Architecture::Aarch64,
            _ => return Err(ErrorKind::Architecture.into()),
        };
        Ok(Self {
            file,
            architecture,
            image,
        })
    }

    /// Opens a file that goes with the binary.
    pub(crate) fn companion(path: &Path, image: &'a Image) -> Result<Self, Error> {
        image
            .load(path)
            .and_then(|bytes| Self::parse(bytes, image))
            .map_err(|e| e.in_file(path))
    }

    pub(crate) fn build_id(&self) -> Option<&'a [u8]> {
        self.file.build_id().ok().flatten()
    }

    pub(crate) fn segments(&self) -> Vec<Segment> {
        let segments = self.file.segments().map(|segment| {
            let (offset, size) = segment.file_range();
            let executable = segment.permissions().executable();
            Segment {
                address: segment.address(),
                offset,
                size,
                executable,
            }
        });
        segments.collect()
    }

    /// Address and bytes of each section of code. Calls through `.plt` count as
    /// leaving the binary, so it is not among them.
    pub(crate) fn code_sections(&self) -> Result<Vec<(u64, &'a [u8])>, Error> {
        let mut found = Vec::new();
        for section in self.file.sections() {
            if section.kind() == SectionKind::Text && section.name_bytes() != Ok(b".plt") {
                let bytes = section.data().map_err(Error::elf)?;
                if section
                    .address()
                    .checked_add(bytes.len() as u64 + 16)
                    .is_none()
                {
                    return Err(Error::elf("a section ends past the last address"));
                }
                found.push((section.address(), bytes));
            }
        }
        Ok(found)
    }

    pub(crate) fn has_debug_sections(&self) -> bool {
        self.has_section(".debug_info") || self.has_section(".zdebug_info")
    }

    pub(crate) fn has_section(&self, name: &str) -> bool {
        self.file.section_by_name(name).is_some()
    }

    /// The inflated contents of a section; empty if there is none.
    pub(crate) fn section(&self, name: &str) -> Result<&'a [u8], Error> {
        Ok(self.sections(&[name])?[0])
    }

    /// The same for several sections, which are inflated side by side.
    pub(crate) fn sections(&self, names: &[&str]) -> Result<Vec<&'a [u8]>, Error> {
        let mut stored = Vec::new();
        for &name in names {
            stored.push((name, self.stored_section(name)?));
        }
        if stored
            .iter()
            .all(|(_, stored)| stored.format == CompressionFormat::None)
        {
            return Ok(stored.iter().map(|(_, stored)| stored.data).collect());
        }
        let keep = |contents| match contents {
            Cow::Borrowed(bytes) => bytes,
            Cow::Owned(bytes) => self.image.keep(bytes),
        };
        pgokit_parallel::map(stored, |(name, stored)| inflate(name, stored))
            .into_iter()
            .map(|contents| contents.map(keep))
            .collect()
    }

    fn stored_section(&self, name: &str) -> Result<CompressedData<'a>, Error> {
        let old_style = || {
            self.file
                .section_by_name(&name.replacen(".debug", ".zdebug", 1))
        };
        match self.file.section_by_name(name).or_else(old_style) {
            Some(section) => section.compressed_data().map_err(Error::elf),
            None => Ok(CompressedData::none(&[])),
        }
    }
}

fn inflate<'a>(name: &str, stored: CompressedData<'a>) -> Result<Cow<'a, [u8]>, Error> {
    let size = stored.uncompressed_size;
    let damaged = |cause: &dyn std::fmt::Display| Error::elf(format!("{name}: {cause}"));
    let reader: Box<dyn Read> = match stored.format {
        CompressionFormat::None => return Ok(Cow::Borrowed(stored.data)),
        _ if size / MAX_INFLATE_RATIO > stored.data.len() as u64 + 512 => {
            let section = name.to_owned();
            return Err(ErrorKind::InflateLimit {
                section,
                size,
                limit: MAX_INFLATE_RATIO,
            }
            .into());
        }
        CompressionFormat::Zlib => Box::new(flate2::bufread::ZlibDecoder::new(stored.data)),
        CompressionFormat::Zstandard => Box::new(ZstdFrames::Between(stored.data)),
        _ => return Err(damaged(&"unknown compression")),
    };
    let mut bytes = Vec::new();
    bytes
        .try_reserve_exact(size as usize)
        .map_err(|e| damaged(&e))?;
    reader
        .take(size)
        .read_to_end(&mut bytes)
        .map_err(|e| damaged(&e))?;
    if bytes.len() as u64 != size {
        return Err(damaged(&"inflates to less than its header says"));
    }
    Ok(Cow::Owned(bytes))
}

/// Linkers compress a section in parallel, as a series of Zstandard frames.
enum ZstdFrames<'a> {
    Between(&'a [u8]),
    Within(Box<ruzstd::decoding::StreamingDecoder<&'a [u8], ruzstd::decoding::FrameDecoder>>),
}

impl Read for ZstdFrames<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        loop {
            *self = match self {
                Self::Between([]) => return Ok(0),
                Self::Between(rest) => {
                    let frame = ruzstd::decoding::StreamingDecoder::new(*rest);
                    Self::Within(Box::new(frame.map_err(std::io::Error::other)?))
                }
                Self::Within(frame) => match frame.read(buffer)? {
                    0 if !buffer.is_empty() => Self::Between(frame.get_ref()),
                    read => return Ok(read),
                },
            };
        }
    }
}
