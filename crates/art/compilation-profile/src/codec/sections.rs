//! Versions 015 and 016: a table of sections, each plain or compressed, applied in table order.
//!
//! A table row holds the section's type, offset, stored size and inflated size (0 if plain). A type
//! index at or past a dex's number of type ids counts on into the extra descriptors.

use std::cmp::Reverse;
use std::io::Write;

use pgokit_parse::Cursor;
use smallvec::SmallVec;

use super::put::Deflater;
use super::{Budget, Coding, Decoder, Put, Steps, bitmap_size, deflate, expect_end};
use super::{Meter, read_bitmaps, read_indices, region, write_bitmaps};
use crate::error::Result;
use crate::model::bits::Bits;
use crate::model::build::{check_descriptor, check_descriptor_count};
use crate::model::cache::{self, Cache, Packed};
use crate::{Error, ErrorKind, Escaped, Fingerprint, Profile, Version};

const DEX_LIST: u32 = 0;
const DESCRIPTORS: u32 = 1;
const CLASSES: u32 = 2;
const METHODS: u32 = 3;
const NAMES: [&str; 4] = ["dex list", "descriptors", "classes", "methods"];

const HEADER_SIZE: usize = 12;
const ROW_SIZE: usize = 16;

pub(super) fn read(
    decoder: &mut Decoder,
    file: &[u8],
    version: Version,
    budget: Budget,
    profile: &mut Profile,
) -> Result<()> {
    let mut input = Cursor::new(file);
    input.bytes(8)?;
    let count = input.u32()?;
    let mut rows = Vec::with_capacity(input.check_count(count.into(), ROW_SIZE)?);
    for _ in 0..count {
        rows.push((
            input.offset(),
            [input.u32()?, input.u32()?, input.u32()?, input.u32()?],
        ));
    }
    let sizes = rows
        .iter()
        .map(|&(_, [.., stored, size])| u64::from(if size == 0 { stored } else { size }));
    let total = input.offset() + sizes.sum::<u64>();
    budget
        .check(version, total)
        .map_err(|error| error.at(HEADER_SIZE as u64))?;
    decoder.last_size = total as usize;
    if rows.first().is_none_or(|&(_, [kind, ..])| kind != DEX_LIST) {
        return Err(
            Error::malformed("the first section is not the dex list").at(HEADER_SIZE as u64)
        );
    }

    let mut reader = Reader {
        profile,
        version,
        positions: Vec::new(),
        descriptors: Vec::new(),
    };
    for (number, &(row, [kind, offset, stored, size])) in rows.iter().enumerate() {
        let Some(name) = NAMES.get(kind as usize) else {
            continue;
        };
        if kind == DEX_LIST && number > 0 {
            return Err(Error::malformed("a second dex list").at(row));
        }
        let Some(bytes) = file
            .get(offset as usize..)
            .and_then(|rest| rest.get(..stored as usize))
        else {
            return Err(Error::new(
                ErrorKind::Truncated,
                format!("the {name} section ends past the end of the file"),
            )
            .at(row));
        };
        let section = Cursor::at(bytes, offset.into());
        if size == 0 {
            reader.section(kind, section, &mut decoder.indices, &mut decoder.meter)?;
        } else {
            decoder.inflate(section, size as usize)?;
            let inflated = reader.section(
                kind,
                Cursor::new(&decoder.inflated),
                &mut decoder.indices,
                &mut decoder.meter,
            );
            inflated.map_err(|error| error.within(&format!("the inflated {name} section")))?;
        }
    }
    Ok(())
}

struct Reader<'a> {
    profile: &'a mut Profile,
    version: Version,
    /// Where each listed dex is in the profile. A file may list one key twice.
    positions: Vec<usize>,
    /// The profile's number for each listed descriptor.
    descriptors: Vec<u16>,
}

/// What a file's type index means in a dex with `type_ids` of its own.
#[inline]
fn resolve(index: u16, type_ids: u32, descriptors: &[u16]) -> Result<Packed> {
    let packed = match u32::from(index).checked_sub(type_ids) {
        _ if index == u16::MAX => None,
        None => Some(cache::pack(cache::OWN, index)),
        Some(extra) => descriptors
            .get(extra as usize)
            .map(|&number| cache::pack(cache::EXTRA, number)),
    };
    packed.ok_or_else(|| {
        let extra = descriptors.len();
        Error::malformed(format!("type {index} is out of range: there are {type_ids} type ids and {extra} extra descriptors"))
    })
}

impl Reader<'_> {
    fn section(
        &mut self,
        kind: u32,
        mut input: Cursor<'_>,
        indices: &mut Vec<u16>,
        meter: &mut Meter,
    ) -> Result<()> {
        let mut records = if kind <= DESCRIPTORS {
            Some(input.u16()?)
        } else {
            None
        };
        while records.map_or(!input.is_empty(), |left| left > 0) {
            let start = input.offset();
            let record = match kind {
                DEX_LIST => self.dex(&mut input, meter),
                DESCRIPTORS => self.descriptor(&mut input, meter),
                CLASSES => self.classes(&mut input, indices, meter),
                _ => self.methods(&mut input, indices, meter),
            };
            record.map_err(|error| error.at(start))?;
            records = records.map(|left| left - 1);
        }
        if kind == DEX_LIST {
            expect_end(&input)
        } else {
            Ok(())
        }
    }

    fn dex(&mut self, input: &mut Cursor<'_>, meter: &mut Meter) -> Result<()> {
        let fingerprint = Fingerprint {
            checksum: input.u32()?,
            type_ids: Some(input.u32()?),
            method_ids: Some(input.u32()?),
        };
        let length = input.u16()?;
        let key = input.bytes(length.into())?;
        meter.dex(key)?;
        self.positions
            .push(self.profile.position(key, fingerprint)?);
        Ok(())
    }

    fn descriptor(&mut self, input: &mut Cursor<'_>, meter: &mut Meter) -> Result<()> {
        let length = input.u16()?;
        let text = input.bytes(length.into())?;
        meter.descriptor(text)?;
        check_descriptor(text)?;
        check_descriptor_count(self.descriptors.len() + 1)?;
        self.descriptors.push(self.profile.intern(text)?);
        Ok(())
    }

    fn position(&self, input: &mut Cursor<'_>) -> Result<usize> {
        let (listed, count) = (input.u16()?, self.positions.len());
        let position = self.positions.get(usize::from(listed)).copied();
        position
            .ok_or_else(|| Error::malformed(format!("a record refers to dex {listed} of {count}")))
    }

    fn classes(
        &mut self,
        input: &mut Cursor<'_>,
        indices: &mut Vec<u16>,
        meter: &mut Meter,
    ) -> Result<()> {
        let position = self.position(input)?;
        let entry = &mut self.profile.entries[position];
        let (count, type_ids) = (input.u16()?, entry.fingerprint.type_ids.unwrap_or(0));
        read_indices(input, count, Coding::StrictDelta, indices)?;
        let own =
            indices.partition_point(|&index| u32::from(index) < type_ids && index != u16::MAX);
        meter.unite(&mut entry.classes, Bits::from_list(&indices[..own]))?;
        let number = |&index: &u16| {
            resolve(index, type_ids, &self.descriptors)
                .map(|packed| u32::from(cache::unpack(packed).1))
        };
        let extra = indices[own..].iter().map(number).collect::<Result<_>>()?;
        meter.unite(&mut entry.extra_classes, extra)
    }

    fn methods(
        &mut self,
        input: &mut Cursor<'_>,
        indices: &mut Vec<u16>,
        meter: &mut Meter,
    ) -> Result<()> {
        let position = self.position(input)?;
        let entry = &mut self.profile.entries[position];
        let size = input.u32()?;
        let mut record = input.take(size as usize)?;
        let flags = record.u16()?;
        if flags & !self.version.flag_mask() != 0 {
            return Err(Error::malformed(format!(
                "boot flags ({flags:#06x}) in an app profile"
            )));
        }
        read_bitmaps(&mut record, entry, flags, meter)?;
        if flags & 1 == 0 {
            return expect_end(&record);
        }
        let type_ids = entry.fingerprint.type_ids.unwrap_or(0);
        region::read(
            record,
            Coding::StrictDelta,
            entry,
            indices,
            meter,
            |input, count| {
                if count > 4 {
                    return Err(Error::malformed(format!(
                        "an inline cache of {count} types: the format allows 4"
                    )));
                }
                let (mut cache, mut steps) = (Cache::EMPTY, Steps::new(Coding::StrictDelta));
                for _ in 0..count {
                    cache.add(resolve(
                        steps.next(input.u16()?)?,
                        type_ids,
                        &self.descriptors,
                    )?);
                }
                Ok(cache)
            },
        )
    }
}

/// The numbers of the extra descriptors in use, in the order to write them. It depends only on the
/// profile's content. Those of the dex with the most type ids go first, since it has the least room
/// below 65535.
fn descriptors_in_use(profile: &Profile) -> Vec<usize> {
    let mut crowding = vec![None; profile.extra.len()];
    for entry in profile.entries.values() {
        let cached = entry
            .sites
            .all()
            .iter()
            .flat_map(|site| site.cache.types())
            .map(cache::unpack);
        let cached = cached
            .filter(|&(owner, _)| owner == cache::EXTRA)
            .map(|(_, number)| u32::from(number));
        for number in cached.chain(entry.extra_classes.iter()) {
            let most = &mut crowding[number as usize];
            *most = entry.fingerprint.type_ids.max(*most);
        }
    }
    let mut used: Vec<_> = (0..crowding.len())
        .filter(|&number| crowding[number].is_some())
        .collect();
    used.sort_unstable_by_key(|&number| (Reverse(crowding[number]), &profile.extra[number]));
    used
}

pub(super) fn write(
    profile: &Profile,
    version: Version,
    budget: Budget,
    out: &mut Vec<u8>,
) -> Result<()> {
    let [mut dex_list, mut descriptors, mut classes] = [const { Vec::new() }; 3];
    let used = descriptors_in_use(profile);
    let mut written_at = vec![0; profile.extra.len()];
    if !used.is_empty() {
        descriptors.count(used.len(), "extra descriptors")?;
    }
    for (at, &number) in used.iter().enumerate() {
        written_at[number] = at as u32;
        descriptors.count(profile.extra[number].len(), "bytes of descriptor")?;
        descriptors.extend_from_slice(&profile.extra[number]);
    }

    dex_list.count(profile.entries.len(), "dex entries")?;
    let (mut records, mut records_size) = (Vec::new(), 0);
    for (position, (key, entry)) in profile.entries.iter().enumerate() {
        let type_ids = entry.fingerprint.type_ids.unwrap_or(0);
        dex_list.u32(entry.fingerprint.checksum);
        dex_list.u32(type_ids);
        dex_list.u32(entry.fingerprint.method_ids.unwrap_or(0));
        dex_list.count(key.len(), "bytes of key")?;
        dex_list.extend_from_slice(key);

        let extra_index = |number: u32| {
            Some(type_ids.saturating_add(written_at[number as usize]))
                .filter(|&index| index < u16::MAX.into())
                .ok_or_else(|| {
                    Error::limit(format!(
                        "the type ids and extra descriptors of {} are over the limit of 65535",
                        Escaped(key)
                    ))
                })
        };
        if entry.class_count() > 0 {
            let mut extra = entry
                .extra_classes
                .iter()
                .map(extra_index)
                .collect::<Result<Vec<_>>>()?;
            extra.sort_unstable();
            classes.u16(position as u16);
            classes.count(entry.class_count(), "classes in one dex")?;
            classes.indices(entry.classes.iter().chain(extra), Coding::Delta);
        }
        if entry.flags_in_use() != 0 {
            let hot = region::write(entry, Coding::Delta, |out, cache| {
                let index = |(owner, index): (u16, u16)| {
                    if owner == cache::OWN {
                        Ok(index.into())
                    } else {
                        extra_index(index.into())
                    }
                };
                let mut types = cache
                    .types()
                    .map(cache::unpack)
                    .map(index)
                    .collect::<Result<SmallVec<[u32; 4]>>>()?;
                types.sort_unstable();
                out.push(types.len() as u8);
                out.indices(types.into_iter(), Coding::Delta);
                Ok(())
            })?;
            let size = 2 + bitmap_size(entry, entry.flags_in_use()) + hot.len() as u64;
            records_size += 6 + size;
            records.push((position, size, hot));
        }
    }

    let count = 1 + [descriptors.len(), classes.len(), records.len()]
        .iter()
        .filter(|&&size| size > 0)
        .count();
    let table_end = HEADER_SIZE + ROW_SIZE * count;
    budget.check(
        version,
        (table_end + dex_list.len() + descriptors.len() + classes.len()) as u64 + records_size,
    )?;
    let methods = |out: &mut Deflater| {
        records.iter().try_for_each(|(position, size, hot)| {
            let (entry, mut head) = (&profile.entries[*position], Vec::new());
            head.u16(*position as u16);
            head.u32(*size as u32);
            head.u16(entry.flags_in_use());
            out.write_all(&head)?;
            write_bitmaps(out, entry, entry.flags_in_use())?;
            out.write_all(hot)
        })
    };
    let mut sections = vec![(DEX_LIST, 0, dex_list)];
    for (kind, plain) in [(DESCRIPTORS, descriptors), (CLASSES, classes)] {
        if !plain.is_empty() {
            sections.push((
                kind,
                plain.len(),
                deflate(plain.len(), |out| out.write_all(&plain))?,
            ));
        }
    }
    if let size @ 1.. = records_size as usize {
        sections.push((METHODS, size, deflate(size, methods)?));
    }

    out.u32(count as u32);
    let mut offset = table_end;
    for (kind, size, stored) in &sections {
        for field in [*kind as usize, offset, stored.len(), *size] {
            out.u32(field as u32);
        }
        offset += stored.len();
    }
    out.extend(sections.into_iter().flat_map(|(.., stored)| stored));
    Ok(())
}
