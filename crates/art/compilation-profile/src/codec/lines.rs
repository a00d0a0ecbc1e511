//! Versions 005, 009, 010 and 012, which give each dex a head and a block of data.
//!
//! The head holds the key's length, the number of classes, the size of the method region, the
//! checksum, the number of method ids (not in 005) and the key. The data is the region, the
//! classes and the flag bitmaps (not in 005). From 009 all of it is compressed and lists are
//! deltas; from 010 the heads come first. A cache lists its types in groups, one per dex position.
//! Positions and the number of entries take two bytes in 012 and one in the others.

use std::io::Write;

use pgokit_parse::Cursor;
use smallvec::SmallVec;

use super::{
    Budget, Coding, Decoder, Meter, Put, bitmap_size, deflate, expect_end, read_bitmaps,
    read_indices, region, write_bitmaps,
};
use crate::error::Result;
use crate::model::bits::Bits;
use crate::model::cache::{self, Cache};
use crate::{Error, Fingerprint, Profile, Version};

struct Head {
    /// Where the dex is in the profile. A file may list one key twice.
    position: usize,
    classes: u16,
    region_size: usize,
    data_size: usize,
}

fn coding(version: Version) -> Coding {
    if version == Version::V005 {
        Coding::Plain
    } else {
        Coding::Delta
    }
}

#[inline]
fn read_position(input: &mut Cursor<'_>, version: Version) -> Result<usize> {
    Ok(if version.is_boot() {
        input.u16()?.into()
    } else {
        input.u8()?.into()
    })
}

fn write_position(out: &mut Vec<u8>, version: Version, position: usize) {
    if version.is_boot() {
        out.u16(position as u16)
    } else {
        out.push(position as u8)
    }
}

pub(super) fn read(
    decoder: &mut Decoder,
    mut input: Cursor<'_>,
    version: Version,
    budget: Budget,
    profile: &mut Profile,
) -> Result<()> {
    let count = read_position(&mut input, version)?;
    if version == Version::V005 {
        return read_body(
            input,
            count,
            version,
            &mut decoder.indices,
            &mut decoder.meter,
            profile,
        );
    }
    decoder.inflate_body(input, version, budget)?;
    read_body(
        Cursor::new(&decoder.inflated),
        count,
        version,
        &mut decoder.indices,
        &mut decoder.meter,
        profile,
    )
    .map_err(|error| error.within("the inflated data"))
}

fn read_head(input: &mut Cursor<'_>, version: Version, profile: &mut Profile) -> Result<Head> {
    let start = input.offset();
    let (key_length, classes, region_size, checksum) =
        (input.u16()?, input.u16()?, input.u32()?, input.u32()?);
    let method_ids = version.has_method_ids().then(|| input.u32()).transpose()?;
    let fingerprint = Fingerprint {
        checksum,
        type_ids: None,
        method_ids,
    };
    let position = profile
        .position(input.bytes(key_length.into())?, fingerprint)
        .map_err(|error| error.at(start))?;
    let bitmaps = bitmap_size(&profile.entries[position], version.flag_mask());
    let data_size = usize::try_from(u64::from(region_size) + 2 * u64::from(classes) + bitmaps)
        .unwrap_or(usize::MAX);
    Ok(Head {
        position,
        classes,
        region_size: region_size as usize,
        data_size,
    })
}

fn read_body(
    mut input: Cursor<'_>,
    count: usize,
    version: Version,
    indices: &mut Vec<u16>,
    meter: &mut Meter,
    profile: &mut Profile,
) -> Result<()> {
    // A cache may refer to a later dex, so all heads are read before any data.
    let (mut heads, mut blocks) = (Vec::new(), Vec::new());
    for _ in 0..count {
        let head = read_head(&mut input, version, profile)?;
        meter.dex(profile.key_at(head.position))?;
        if version < Version::V010 {
            blocks.push(input.take(head.data_size)?);
        }
        heads.push(head);
    }
    for head in &heads[blocks.len()..] {
        blocks.push(input.take(head.data_size)?);
    }
    expect_end(&input)?;

    for (head, mut data) in heads.iter().zip(blocks) {
        let entry = &mut profile.entries[head.position];
        region::read(
            data.take(head.region_size)?,
            coding(version),
            entry,
            indices,
            meter,
            |input, groups| {
                let mut cache = Cache::EMPTY;
                for _ in 0..groups {
                    let listed = read_position(input, version)?;
                    let owner = match heads.get(listed) {
                        Some(owner) if owner.position == head.position => cache::OWN,
                        Some(owner) => owner.position as u16,
                        None => {
                            return Err(Error::malformed(format!(
                                "an inline cache refers to dex {listed} of {count}"
                            )));
                        }
                    };
                    for _ in 0..input.u8()? {
                        cache.add(cache::pack(owner, input.u16()?));
                    }
                }
                Ok(cache)
            },
        )?;
        read_indices(&mut data, head.classes, coding(version), indices)?;
        meter.unite(&mut entry.classes, Bits::from_list(indices))?;
        read_bitmaps(&mut data, entry, version.flag_mask(), meter)?;
    }
    Ok(())
}

pub(super) fn write(
    profile: &Profile,
    version: Version,
    budget: Budget,
    out: &mut Vec<u8>,
) -> Result<()> {
    let mut parts = Vec::new();
    let mut size = 0;
    for (position, (key, entry)) in profile.entries.iter().enumerate() {
        let mut data = region::write(entry, coding(version), |out, cache| {
            write_groups(out, version, position, cache);
            Ok(())
        })?;
        let mut head = Vec::new();
        head.count(key.len(), "bytes of key")?;
        head.count(entry.classes.len(), "classes in one dex")?;
        head.u32(data.len() as u32);
        head.u32(entry.fingerprint.checksum);
        entry
            .fingerprint
            .method_ids
            .into_iter()
            .for_each(|count| head.u32(count));
        head.extend_from_slice(key);
        data.indices(entry.classes.iter(), coding(version));
        size += (head.len() + data.len()) as u64 + bitmap_size(entry, version.flag_mask());
        parts.push((head, data, entry));
    }
    budget.check(version, size)?;

    write_position(out, version, profile.entries.len());
    if version == Version::V005 {
        parts
            .into_iter()
            .for_each(|(head, data, _)| out.extend(head.into_iter().chain(data)));
        return Ok(());
    }
    let stream = deflate(size as usize, |body| {
        for (head, ..) in parts.iter_mut().filter(|_| version >= Version::V010) {
            body.write_all(&std::mem::take(head))?;
        }
        parts.iter().try_for_each(|(head, data, entry)| {
            body.write_all(head)?;
            body.write_all(data)?;
            write_bitmaps(body, entry, version.flag_mask())
        })
    })?;
    out.body(size as usize, &stream);
    Ok(())
}

fn write_groups(out: &mut Vec<u8>, version: Version, own: usize, cache: Cache) {
    let place = |(owner, index)| {
        (
            if owner == cache::OWN {
                own
            } else {
                usize::from(owner)
            },
            index,
        )
    };
    let mut types: SmallVec<[(usize, u16); 4]> =
        cache.types().map(cache::unpack).map(place).collect();
    types.sort_unstable();
    let groups = || types.chunk_by(|a, b| a.0 == b.0);
    out.push(groups().count() as u8);
    for group in groups() {
        write_position(out, version, group[0].0);
        out.push(group.len() as u8);
        group.iter().for_each(|&(_, index)| out.u16(index));
    }
}
