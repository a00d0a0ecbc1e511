//! Versions 005, 009, 010 and 012, which give each dex a head and a block of data. ART's source
//! calls the two a line.
//!
//! ```text
//! 005   "pro\0" "005\0"   u8 n        head data  head data ...
//! 009   "pro\0" "009\0"   u8 n    z{  head data  head data ... }
//! 010   "pro\0" "010\0"   u8 n    z{  head head ...  data data ... }
//! 012   "pro\0" "012\0"   u16 n   z{  head head ...  data data ... }
//!
//! z{ }  u32 inflated size   u32 stored size   one zlib stream
//! head  u16 key length   u16 classes   u32 size of the region   u32 checksum
//!       u32 method ids (not in 005)   key
//! data  region of hot methods   u16 type ids of classes   bitmaps (not in 005)
//! list  in a cache, groups of: u8 dex position (u16 in 012)   u8 count   u16 type ids
//! ```
//!
//! From 009, methods and classes are stored as differences. The inflated body of a 010 profile,
//! with the canonical dump that it stands for:
//!
//! ```text
//! 0100 0100 0f000000 07000000 05000000 6b   dex k checksum=00000007 types=- methods=5
//! 0100 0100                                 method 1 is hot, and has one cache:
//!      0200 01 00 01 0900                   inline 1 2 types 0:9
//! 0200 0000                                 method 1 + 2 is hot
//! 0400                                      class 4
//! 22 02                                     method 1 is S; methods 0 and 4 are P
//! ```

use std::io::Write;

use flate2::Compression;
use pgokit_parse::Cursor;
use smallvec::SmallVec;

use super::budget::{SizeLimit, dex_cost};
use super::decoder::{Bounds, Decoder, Scratch, expect_end};
use super::indices::{self, Coding};
use super::put::{Put, deflate};
use super::{bitmaps, region};
use crate::error::{Error, Result};
use crate::model::bits::Bits;
use crate::model::cache::{self, Cache};
use crate::model::entry::Entry;
use crate::model::identity::Fingerprint;
use crate::model::profile::Profile;
use crate::version::Version;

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

/// Whether all heads come before all data.
fn has_heads_first(version: Version) -> bool {
    version >= Version::V010
}

pub(super) fn read(
    decoder: &mut Decoder,
    mut input: Cursor<'_>,
    bounds: Bounds,
    profile: &mut Profile,
) -> Result<()> {
    let count = read_position(&mut input, profile.version)?;
    if profile.version == Version::V005 {
        return read_body(input, count, &mut decoder.scratch, profile);
    }
    decoder.inflate_body(input, bounds)?;
    read_body(
        Cursor::new(&decoder.inflated),
        count,
        &mut decoder.scratch,
        profile,
    )
    .map_err(|error| error.within("the inflated data"))
}

fn read_head(input: &mut Cursor<'_>, profile: &mut Profile) -> Result<Head> {
    let start = input.offset();
    let key_length = input.u16()?;
    let classes = input.u16()?;
    let region_size = input.u32()?;
    let mut fingerprint = Fingerprint {
        checksum: input.u32()?,
        ..Fingerprint::default()
    };
    if profile.version.has_method_ids() {
        fingerprint.method_ids = Some(input.u32()?);
    }
    let key = input.bytes(key_length.into())?;
    let position = profile
        .position(key, fingerprint)
        .map_err(|error| error.near(start))?;
    let bitmap_size = bitmaps::size(&profile.entries[position], profile.version.flag_mask());
    let data_size = u64::from(region_size) + 2 * u64::from(classes) + bitmap_size;
    Ok(Head {
        position,
        classes,
        region_size: region_size as usize,
        data_size: usize::try_from(data_size).unwrap_or(usize::MAX),
    })
}

fn read_body(
    mut input: Cursor<'_>,
    count: usize,
    scratch: &mut Scratch,
    profile: &mut Profile,
) -> Result<()> {
    let version = profile.version;
    // A cache may refer to a later dex, so all heads are read before any data.
    let mut heads = Vec::new();
    let mut blocks = Vec::new();
    for _ in 0..count {
        let head = read_head(&mut input, profile)?;
        scratch
            .meter
            .charge(dex_cost(profile.key_at(head.position)))?;
        if !has_heads_first(version) {
            blocks.push(input.take(head.data_size)?);
        }
        heads.push(head);
    }
    if has_heads_first(version) {
        for head in &heads {
            blocks.push(input.take(head.data_size)?);
        }
    }
    expect_end(&input)?;

    for (head, mut data) in heads.iter().zip(blocks) {
        let entry = &mut profile.entries[head.position];
        let hot_methods = data.take(head.region_size)?;
        region::read(
            hot_methods,
            coding(version),
            entry,
            scratch,
            |input, groups| read_groups(input, groups, version, &heads, head.position),
        )?;
        indices::read(
            &mut data,
            head.classes,
            coding(version),
            &mut scratch.indices,
        )?;
        scratch.meter.unite(
            &mut entry.classes.indices,
            Bits::from_list(&scratch.indices),
        )?;
        bitmaps::read(&mut data, entry, version.flag_mask(), &mut scratch.meter)?;
    }
    Ok(())
}

/// Reads the types of a cache in the dex at `own` in the profile.
#[inline]
fn read_groups(
    input: &mut Cursor<'_>,
    groups: u8,
    version: Version,
    heads: &[Head],
    own: usize,
) -> Result<Cache> {
    let mut cache = Cache::EMPTY;
    for _ in 0..groups {
        let listed = read_position(input, version)?;
        let owner = match heads.get(listed) {
            Some(owner) if owner.position == own => cache::OWN,
            Some(owner) => owner.position as u16,
            None => {
                let count = heads.len();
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
}

/// One dex, encoded but for its bitmaps.
struct Line<'a> {
    head: Vec<u8>,
    data: Vec<u8>,
    entry: &'a Entry,
}

fn encode_line<'a>(
    key: &[u8],
    entry: &'a Entry,
    position: usize,
    version: Version,
) -> Result<Line<'a>> {
    let mut data = region::write(entry, coding(version), |out, cache| {
        write_groups(out, version, position, cache);
        Ok(())
    })?;
    let mut head = Vec::new();
    head.count(key.len(), "bytes of key")?;
    head.count(entry.classes.len(), "classes in one dex")?;
    head.u32(data.len() as u32);
    head.u32(entry.fingerprint.checksum);
    if let Some(count) = entry.fingerprint.method_ids {
        head.u32(count);
    }
    head.extend_from_slice(key);
    indices::write(&mut data, entry.classes.indices.iter(), coding(version));
    Ok(Line { head, data, entry })
}

fn write_body(out: &mut impl Write, lines: &[Line<'_>], version: Version) -> std::io::Result<()> {
    if has_heads_first(version) {
        for line in lines {
            out.write_all(&line.head)?;
        }
    }
    for line in lines {
        if !has_heads_first(version) {
            out.write_all(&line.head)?;
        }
        out.write_all(&line.data)?;
        bitmaps::write(out, line.entry, version.flag_mask())?;
    }
    Ok(())
}

pub(super) fn write(
    profile: &Profile,
    limit: SizeLimit,
    compression: Compression,
    out: &mut Vec<u8>,
) -> Result<()> {
    let version = profile.version;
    let mut lines = Vec::new();
    let mut size = 0;
    for (position, (key, entry)) in profile.entries.iter().enumerate() {
        let line = encode_line(key, entry, position, version)?;
        size +=
            (line.head.len() + line.data.len()) as u64 + bitmaps::size(entry, version.flag_mask());
        lines.push(line);
    }
    limit.check(size)?;

    write_position(out, version, lines.len());
    if version == Version::V005 {
        return Ok(write_body(out, &lines, version)?);
    }
    let stream = deflate(size as usize, compression, |body| {
        write_body(body, &lines, version)
    })?;
    out.body(size as usize, &stream);
    Ok(())
}

fn write_groups(out: &mut Vec<u8>, version: Version, own: usize, cache: Cache) {
    let mut types: SmallVec<[(usize, u16); 4]> = SmallVec::new();
    for packed in cache.types() {
        types.push(match cache::unpack(packed) {
            (cache::OWN, index) => (own, index),
            (owner, index) => (owner.into(), index),
        });
    }
    types.sort_unstable();
    let groups = || types.chunk_by(|a, b| a.0 == b.0);
    out.push(groups().count() as u8);
    for group in groups() {
        write_position(out, version, group[0].0);
        out.push(group.len() as u8);
        for &(_, index) in group {
            out.u16(index);
        }
    }
}
