//! The header of a raw profile, and the sections that it describes.

use super::record_format::RecordFormat;
use crate::error::{Error, Result};
use crate::format::bytes::{Bytes, Endian};
use crate::model::kind::Kind;

const VERSIONS: std::ops::RangeInclusive<u32> = 5..=11;

/// The byte order and pointer size of a raw profile, if `file` starts with one.
pub(crate) fn identify(file: &[u8]) -> Option<(Endian, usize)> {
    match file.first_chunk::<8>()? {
        b"\x81rforpl\xff" => Some((Endian::Little, 8)),
        b"\x81Rforpl\xff" => Some((Endian::Little, 4)),
        b"\xfflprofr\x81" => Some((Endian::Big, 8)),
        b"\xfflprofR\x81" => Some((Endian::Big, 4)),
        _ => None,
    }
}

/// What runs of one program share, besides the bytes of their records and names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Dimensions {
    pub(crate) format: RecordFormat,
    pub(crate) version_word: u64,
    /// How many counters the section has.
    pub(crate) counters: usize,
    pub(crate) bitmap_bytes: usize,
}

impl Dimensions {
    pub(crate) fn kind(&self) -> Kind {
        Kind::of_version_word(self.version_word)
    }

    /// The size of a counter in bytes.
    pub(crate) fn counter_size(&self) -> usize {
        if self.kind().contains(Kind::SINGLE_BYTE) {
            1
        } else {
            8
        }
    }
}

/// One profile of a raw file, up to its value data.
pub(super) struct Sections<'a> {
    pub(super) dimensions: Dimensions,
    /// Subtracting this from a record's pointer leads into the counters.
    pub(super) counter_delta: u64,
    pub(super) bitmap_delta: u64,
    pub(super) binary_ids: Vec<Vec<u8>>,
    pub(super) records: Bytes<'a>,
    /// In a condensed profile, these stand in for the records.
    pub(super) addresses: Option<&'a [u64]>,
    pub(super) counters: Bytes<'a>,
    pub(super) bitmap: &'a [u8],
    pub(super) names: Bytes<'a>,
    pub(super) vtables: &'a [u8],
    pub(super) vtable_names: Bytes<'a>,
}

/// `RawInstrProf::Header`. A field that the version lacks is 0.
struct Header {
    binary_id_bytes: u64,
    records: u64,
    gap_before_counters: u64,
    counters: u64,
    gap_after_counters: u64,
    bitmap_bytes: u64,
    gap_after_bitmap: u64,
    uniform_counters: u64,
    gap_after_uniform_counters: u64,
    _uniform_delta: u64,
    name_bytes: u64,
    counter_delta: u64,
    bitmap_delta: u64,
    _names_address: u64,
    vtables: u64,
    vtable_name_bytes: u64,
    last_value_kind: u64,
}

impl Header {
    fn read(bytes: &mut Bytes<'_>, format: RecordFormat) -> Result<Self> {
        let mut field = |is_present: bool| if is_present { bytes.u64() } else { Ok(0) };
        let mut header = Self {
            binary_id_bytes: field(format.version >= 7)?,
            records: field(true)?,
            gap_before_counters: field(true)?,
            counters: field(true)?,
            gap_after_counters: field(true)?,
            bitmap_bytes: field(format.has_bitmaps())?,
            gap_after_bitmap: field(format.has_bitmaps())?,
            uniform_counters: field(format.has_uniform_counters())?,
            gap_after_uniform_counters: field(format.has_uniform_counters())?,
            _uniform_delta: field(format.has_uniform_counters())?,
            name_bytes: field(true)?,
            counter_delta: field(true)?,
            bitmap_delta: field(format.has_bitmaps())?,
            _names_address: field(true)?,
            vtables: field(format.has_vtables())?,
            vtable_name_bytes: field(format.has_vtables())?,
            last_value_kind: field(true)?,
        };
        // Version 6, which no release wrote, has this field last.
        if format.version == 6 {
            header.binary_id_bytes = field(true)?;
        }
        Ok(header)
    }
}

/// What comes before the records of a profile.
pub(super) struct Start {
    header: Header,
    pub(super) dimensions: Dimensions,
    binary_ids: Vec<Vec<u8>>,
}

impl Start {
    pub(super) fn read(bytes: &mut Bytes<'_>) -> Result<Self> {
        bytes.part = "header";
        let start = bytes.clone();
        let Some((endian, pointer_size)) = identify(bytes.take(8)?) else {
            return Err(start.malformed("what follows the end of a profile is not another profile"));
        };
        bytes.endian = endian;
        let version_word = bytes.u64()?;
        let version = version_word as u32;
        if !VERSIONS.contains(&version) {
            return Err(Error::unsupported(format!(
                "raw profile version {version} is not supported; versions {} to {} are",
                VERSIONS.start(),
                VERSIONS.end()
            )));
        }
        if version_word & Kind::HEAP_BIT != 0 {
            return Err(Error::heap_profile());
        }
        let format = RecordFormat {
            version,
            endian,
            pointer_size,
        };
        let header = Header::read(bytes, format)?;
        if header.last_value_kind != format.value_kinds() as u64 - 1 {
            return Err(start.malformed(format!(
                "the header does not fit raw version {version}; was the program linked from objects of two LLVM versions?"
            )));
        }
        let dimensions = Dimensions {
            format,
            version_word,
            counters: header.counters as usize,
            bitmap_bytes: header.bitmap_bytes as usize,
        };
        let binary_ids = bytes.section(header.binary_id_bytes, "binary ids")?;
        Ok(Self {
            header,
            dimensions,
            binary_ids: binary_ids.binary_ids()?,
        })
    }

    pub(super) fn record_bytes(&self) -> u64 {
        size(self.header.records, self.dimensions.format.size())
    }

    pub(super) fn name_bytes(&self) -> u64 {
        self.header.name_bytes
    }

    /// How many bytes lie between the records and the names.
    pub(super) fn bytes_before_names(&self) -> Option<usize> {
        let header = &self.header;
        let parts = [
            header.gap_before_counters,
            size(header.counters, self.dimensions.counter_size()),
            header.gap_after_counters,
            header.bitmap_bytes,
            header.gap_after_bitmap,
            size(header.uniform_counters, 8),
            header.gap_after_uniform_counters,
        ];
        parts
            .into_iter()
            .fold(0, u64::saturating_add)
            .try_into()
            .ok()
    }
}

fn size(count: u64, each: usize) -> u64 {
    count.saturating_mul(each as u64)
}

impl<'a> Sections<'a> {
    /// Reads the profile at `bytes`, and leaves that at its value data.
    pub(super) fn read(bytes: &mut Bytes<'a>) -> Result<Self> {
        let start = Start::read(bytes)?;
        Self::locate(bytes, start.record_bytes(), start.name_bytes(), start)
    }

    /// The same for a condensed profile, whose records had these addresses.
    pub(super) fn read_condensed(bytes: &mut Bytes<'a>, addresses: &'a [u64]) -> Result<Self> {
        let start = Start::read(bytes)?;
        Ok(Self {
            addresses: Some(addresses),
            ..Self::locate(bytes, 0, 0, start)?
        })
    }

    fn locate(
        bytes: &mut Bytes<'a>,
        record_bytes: u64,
        name_bytes: u64,
        start: Start,
    ) -> Result<Self> {
        let Start {
            header,
            dimensions,
            binary_ids,
        } = start;
        let format = dimensions.format;
        let records = bytes.section(record_bytes, "records")?;
        bytes.take(header.gap_before_counters)?;
        let counters =
            bytes.section(size(header.counters, dimensions.counter_size()), "counters")?;
        bytes.take(header.gap_after_counters)?;
        let bitmap = bytes.section(header.bitmap_bytes, "bitmap")?.rest();
        bytes.take(header.gap_after_bitmap)?;
        bytes.section(size(header.uniform_counters, 8), "uniform counters")?;
        bytes.take(header.gap_after_uniform_counters)?;
        let names = bytes.section(name_bytes, "names")?;
        bytes.skip_padding(header.name_bytes)?;
        let vtables = bytes
            .section(size(header.vtables, vtable_record_size(format)), "vtables")?
            .rest();
        let vtable_names = bytes.section(header.vtable_name_bytes, "vtable names")?;
        bytes.skip_padding(header.vtable_name_bytes)?;
        bytes.part = "value sites";
        Ok(Self {
            dimensions,
            counter_delta: header.counter_delta,
            bitmap_delta: header.bitmap_delta,
            binary_ids,
            records,
            addresses: None,
            counters,
            bitmap,
            names,
            vtables,
            vtable_names,
        })
    }

    /// Whether the records are not in the file, but in the program.
    pub(super) fn needs_correlation(&self) -> bool {
        self.records.is_empty() && !self.counters.is_empty()
    }
}

/// A vtable record is a u64 key, an address and a u32 size.
pub(super) fn vtable_record_size(format: RecordFormat) -> usize {
    (8 + format.pointer_size + 4).next_multiple_of(8)
}
