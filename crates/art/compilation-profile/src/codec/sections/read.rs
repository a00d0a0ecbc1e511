//! Reading the sections.

use pgokit_parse::Cursor;

use super::table::{HEADER_SIZE, ROW_SIZE, SectionType};
use crate::codec::budget::{descriptor_cost, dex_cost};
use crate::codec::decoder::{Bounds, Decoder, Scratch, expect_end};
use crate::codec::indices::{self, Coding, IndexDecoder};
use crate::codec::{bitmaps, region};
use crate::descriptor::check_descriptor;
use crate::error::{Error, ErrorKind, Result};
use crate::model::bits::Bits;
use crate::model::build::check_descriptor_count;
use crate::model::cache::{self, Cache, Packed};
use crate::model::flags::Flags;
use crate::model::identity::Fingerprint;
use crate::model::profile::Profile;

struct Row {
    /// Where the row itself is, for errors.
    position: u64,
    type_number: u32,
    offset: u32,
    stored_size: u32,
    /// 0 if the section is not compressed.
    inflated_size: u32,
}

impl Row {
    fn plain_size(&self) -> u64 {
        match self.inflated_size {
            0 => self.stored_size.into(),
            size => size.into(),
        }
    }
}

fn read_table(file: &[u8]) -> Result<Vec<Row>> {
    let mut input = Cursor::new(file);
    let _magic_and_version = input.bytes(8)?;
    let count = input.u32()?;
    let mut rows = Vec::with_capacity(input.check_count(count.into(), ROW_SIZE)?);
    for _ in 0..count {
        rows.push(Row {
            position: input.offset(),
            type_number: input.u32()?,
            offset: input.u32()?,
            stored_size: input.u32()?,
            inflated_size: input.u32()?,
        });
    }
    Ok(rows)
}

pub(in crate::codec) fn read(
    decoder: &mut Decoder,
    file: &[u8],
    bounds: Bounds,
    profile: &mut Profile,
) -> Result<()> {
    let rows = read_table(file)?;
    let table_size = (HEADER_SIZE + ROW_SIZE * rows.len()) as u64;
    let total_size = table_size + rows.iter().map(Row::plain_size).sum::<u64>();
    decoder
        .check_size(total_size, bounds)
        .map_err(|error| error.at_offset(HEADER_SIZE as u64))?;
    if rows
        .first()
        .is_none_or(|row| row.type_number != SectionType::DexList as u32)
    {
        return Err(
            Error::malformed("the first section is not the dex list").at_offset(HEADER_SIZE as u64)
        );
    }

    let mut reader = Reader {
        profile,
        positions: Vec::new(),
        descriptors: Vec::new(),
    };
    for (number, row) in rows.iter().enumerate() {
        let Some(kind) = SectionType::from_number(row.type_number) else {
            if row.stored_size > 0 {
                reader.profile.unknown_sections.insert(row.type_number);
            }
            continue;
        };
        if kind == SectionType::DexList && number > 0 {
            return Err(Error::malformed("a second dex list").at_offset(row.position));
        }
        let rest = file.get(row.offset as usize..);
        let Some(bytes) = rest.and_then(|rest| rest.get(..row.stored_size as usize)) else {
            let reason = format!("the {} section ends past the end of the file", kind.name());
            return Err(Error::new(ErrorKind::Truncated, reason).at_offset(row.position));
        };
        let section = Cursor::at(bytes, row.offset.into());
        if row.inflated_size == 0 {
            reader.section(kind, section, &mut decoder.scratch)?;
        } else {
            decoder.inflate(section, row.inflated_size as usize)?;
            reader
                .section(kind, Cursor::new(&decoder.inflated), &mut decoder.scratch)
                .map_err(|error| error.within(&format!("the inflated {} section", kind.name())))?;
        }
    }
    Ok(())
}

struct Reader<'a> {
    profile: &'a mut Profile,
    /// Where each listed dex is in the profile. A file may list one key twice.
    positions: Vec<usize>,
    /// The profile's number for each listed descriptor.
    descriptors: Vec<u16>,
}

/// What a file's type index means in a dex with `type_ids` of its own.
#[inline]
fn resolve(index: u16, type_ids: u32, descriptors: &[u16]) -> Result<Packed> {
    // The highest index is ART's `kDexNoIndex16`.
    if index != u16::MAX {
        let Some(extra) = u32::from(index).checked_sub(type_ids) else {
            return Ok(cache::pack(cache::OWN, index));
        };
        if let Some(&number) = descriptors.get(extra as usize) {
            return Ok(cache::pack(cache::EXTRA, number));
        }
    }
    Err(Error::malformed(format!(
        "type {index} is out of range: there are {type_ids} type ids and {} extra descriptors",
        descriptors.len()
    )))
}

#[inline]
fn read_cached_types(
    input: &mut Cursor<'_>,
    count: u8,
    type_ids: u32,
    descriptors: &[u16],
) -> Result<Cache> {
    if count > 4 {
        return Err(Error::malformed(format!(
            "an inline cache of {count} types: the format allows 4"
        )));
    }
    let mut cache = Cache::EMPTY;
    let mut types = IndexDecoder::new(Coding::StrictDelta);
    for _ in 0..count {
        cache.add(resolve(types.next(input.u16()?)?, type_ids, descriptors)?);
    }
    Ok(cache)
}

impl Reader<'_> {
    fn section(
        &mut self,
        kind: SectionType,
        mut input: Cursor<'_>,
        scratch: &mut Scratch,
    ) -> Result<()> {
        if matches!(kind, SectionType::DexList | SectionType::Descriptors) {
            for _ in 0..input.u16()? {
                self.record(kind, &mut input, scratch)?;
            }
        } else {
            while !input.is_empty() {
                self.record(kind, &mut input, scratch)?;
            }
        }
        // ART allows bytes after the last descriptor.
        if kind == SectionType::DexList {
            expect_end(&input)?;
        }
        Ok(())
    }

    fn record(
        &mut self,
        kind: SectionType,
        input: &mut Cursor<'_>,
        scratch: &mut Scratch,
    ) -> Result<()> {
        let start = input.offset();
        let result = match kind {
            SectionType::DexList => self.dex(input, scratch),
            SectionType::Descriptors => self.descriptor(input, scratch),
            SectionType::Classes | SectionType::NoPreload => self.classes(kind, input, scratch),
            SectionType::Methods => self.methods(input, scratch),
        };
        result.map_err(|error| error.near(start))
    }

    fn dex(&mut self, input: &mut Cursor<'_>, scratch: &mut Scratch) -> Result<()> {
        let fingerprint = Fingerprint {
            checksum: input.u32()?,
            type_ids: Some(input.u32()?),
            method_ids: Some(input.u32()?),
        };
        let length = input.u16()?;
        let key = input.bytes(length.into())?;
        scratch.meter.charge(dex_cost(key))?;
        self.positions
            .push(self.profile.position(key, fingerprint)?);
        Ok(())
    }

    fn descriptor(&mut self, input: &mut Cursor<'_>, scratch: &mut Scratch) -> Result<()> {
        let length = input.u16()?;
        let text = input.bytes(length.into())?;
        scratch.meter.charge(descriptor_cost(text))?;
        check_descriptor(text)?;
        check_descriptor_count(self.descriptors.len() + 1)?;
        self.descriptors.push(self.profile.intern(text)?);
        Ok(())
    }

    fn position(&self, input: &mut Cursor<'_>) -> Result<usize> {
        let listed = input.u16()?;
        self.positions
            .get(usize::from(listed))
            .copied()
            .ok_or_else(|| {
                let count = self.positions.len();
                Error::malformed(format!("a record refers to dex {listed} of {count}"))
            })
    }

    fn classes(
        &mut self,
        kind: SectionType,
        input: &mut Cursor<'_>,
        scratch: &mut Scratch,
    ) -> Result<()> {
        let position = self.position(input)?;
        let entry = &mut self.profile.entries[position];
        let type_ids = entry.fingerprint.type_ids.unwrap_or(0);
        let set = match kind {
            SectionType::NoPreload => &mut entry.no_preload,
            _ => &mut entry.classes,
        };
        let count = input.u16()?;
        indices::read(input, count, Coding::StrictDelta, &mut scratch.indices)?;
        let is_type_id = |&index: &u16| u32::from(index) < type_ids && index != u16::MAX;
        let (own, extra) = scratch
            .indices
            .split_at(scratch.indices.partition_point(is_type_id));
        scratch
            .meter
            .unite(&mut set.indices, Bits::from_list(own))?;
        let mut numbers = Bits::default();
        for &index in extra {
            let (_, number) = cache::unpack(resolve(index, type_ids, &self.descriptors)?);
            numbers.insert(number.into());
        }
        scratch.meter.unite(&mut set.extra, numbers)
    }

    fn methods(&mut self, input: &mut Cursor<'_>, scratch: &mut Scratch) -> Result<()> {
        let position = self.position(input)?;
        let size = input.u32()?;
        let mut record = input.take(size as usize)?;
        let flags = record.u16()?;
        if flags & !self.profile.version.flag_mask() != 0 {
            return Err(Error::malformed(format!(
                "boot flags ({flags:#06x}) in an app profile"
            )));
        }
        let entry = &mut self.profile.entries[position];
        bitmaps::read(&mut record, entry, flags, &mut scratch.meter)?;
        if !Flags::from_bits(flags).contains(Flags::HOT) {
            return expect_end(&record);
        }
        let type_ids = entry.fingerprint.type_ids.unwrap_or(0);
        region::read(
            record,
            Coding::StrictDelta,
            entry,
            scratch,
            |input, count| read_cached_types(input, count, type_ids, &self.descriptors),
        )
    }
}
