//! Partial results, and their file format. Users store these files, so every later release must
//! read version 001.
//!
//! ```text
//! "prp\0" "001\0"
//! number of inputs that list no dex
//! number of causes of skipping, and for each:   cause   count   origin
//! number of unions, one for each signature, and for each:
//!   origin   devices   string: the profile
//!   0: no metadata | 1, string: the metadata | 2: contradictory metadata
//!   for each dex:   devices   a count for each method, then each class, in the profile's order
//! u32 CRC-32 of all that
//!
//! origin   rank of the first file among all origins   string: its path
//! string   length   bytes
//! ```
//!
//! All other numbers are LEB128.

use flate2::Compression;
use pgokit_parse::{Cursor, leb128};

use super::counts::Uses;
use super::input::Origin;
use super::skipped::{Cause, Skipped};
use super::union::{Union, UnitedMetadata};
use crate::codec::budget::{Role, encode_readable};
use crate::codec::decoder::{Decoder, expect_end};
use crate::codec::header::PARTIAL_MAGIC;
use crate::codec::{self, profm};
use crate::error::{Error, ErrorKind, Result};

const VERSION: &[u8; 4] = b"001\0";

const NO_METADATA: u64 = 0;
const AGREED_METADATA: u64 = 1;
const CONTRADICTORY_METADATA: u64 = 2;

/// Part of a merge, with nothing decided yet. Its file is an input to a later merge.
#[derive(Debug)]
pub struct Partial {
    /// In the order of their first files.
    pub(super) unions: Vec<(Origin, Union)>,
    pub(super) skipped: Skipped,
    pub(super) empty: u64,
}

fn crc(bytes: &[u8]) -> u32 {
    let mut crc = flate2::Crc::new();
    crc.update(bytes);
    crc.sum()
}

fn write_string(out: &mut Vec<u8>, bytes: &[u8]) {
    leb128::push(out, bytes.len() as u64);
    out.extend(bytes);
}

fn read_string<'a>(input: &mut Cursor<'a>) -> Result<&'a [u8]> {
    let length = input.uleb32()?;
    Ok(input.bytes(length as usize)?)
}

fn read_origin(input: &mut Cursor<'_>) -> Result<Origin> {
    Ok(Origin {
        order: (0, input.uleb()?),
        path: String::from_utf8_lossy(read_string(input)?)
            .into_owned()
            .into(),
    })
}

impl Partial {
    /// How many profiles it holds, of any build.
    pub fn devices(&self) -> u64 {
        self.unions
            .iter()
            .map(|(_, union)| union.devices)
            .fold(0, u64::saturating_add)
    }

    /// How many inputs listed no dex.
    pub fn empty(&self) -> u64 {
        self.empty
    }

    /// The damaged inputs that were passed over.
    pub fn skipped(&self) -> &Skipped {
        &self.skipped
    }

    /// The file, which this and every later release reads.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let mut memory = 0_usize;
        for (_, union) in &self.unions {
            memory = memory.saturating_add(codec::profile::memory_when_read(&union.profile));
            if let UnitedMetadata::Agreed(metadata) = &union.metadata {
                memory = memory.saturating_add(profm::memory_when_read(metadata));
            }
        }
        encode_readable(memory, |compression| self.encode(compression))
    }

    fn encode(&self, compression: Compression) -> Result<Vec<u8>> {
        let mut orders: Vec<_> = self.unions.iter().map(|(first, _)| first.order).collect();
        orders.extend(self.skipped.0.values().map(|group| group.first.order));
        orders.sort_unstable();
        let write_origin = |out: &mut Vec<u8>, origin: &Origin| {
            let rank = orders.partition_point(|&order| order < origin.order);
            leb128::push(out, rank as u64);
            write_string(out, origin.path.to_string_lossy().as_bytes());
        };

        let mut out = [*PARTIAL_MAGIC, *VERSION].concat();
        leb128::push(&mut out, self.empty);
        leb128::push(&mut out, self.skipped.0.len() as u64);
        for (&cause, group) in &self.skipped.0 {
            leb128::push(&mut out, cause as u64);
            leb128::push(&mut out, group.count);
            write_origin(&mut out, &group.first);
        }
        leb128::push(&mut out, self.unions.len() as u64);
        for (first, union) in &self.unions {
            write_origin(&mut out, first);
            write_union(&mut out, union, compression)?;
        }
        out.extend(crc(&out).to_le_bytes());
        Ok(out)
    }

    pub(super) fn decode(decoder: &mut Decoder, bytes: &[u8]) -> Result<Self> {
        let body = match bytes.split_last_chunk() {
            Some((body, sum)) if crc(body) == u32::from_le_bytes(*sum) => body,
            _ => {
                return Err(Error::malformed(
                    "the partial result is damaged: its checksum is wrong",
                ));
            }
        };
        decoder.start_file(bytes.len());
        let mut input = Cursor::new(body);
        if !input.bytes(8)?.ends_with(VERSION) {
            let reason = "a partial result from a later release";
            return Err(Error::new(ErrorKind::UnknownVersion, reason).at_offset(4));
        }
        let mut partial = Self {
            unions: Vec::new(),
            skipped: Skipped::default(),
            empty: input.uleb()?,
        };
        for _ in 0..input.uleb()? {
            let Some(&cause) = Cause::ALL.get(usize::from(input.u8()?)) else {
                return Err(Error::malformed("an unknown cause").at_offset(input.offset()));
            };
            let count = input.uleb()?;
            partial.skipped.add(cause, count, &read_origin(&mut input)?);
        }
        for _ in 0..input.uleb()? {
            let first = read_origin(&mut input)?;
            partial
                .unions
                .push((first, read_union(decoder, &mut input)?));
        }
        expect_end(&input)?;
        Ok(partial)
    }
}

fn write_union(out: &mut Vec<u8>, union: &Union, compression: Compression) -> Result<()> {
    leb128::push(out, union.devices);
    write_string(
        out,
        &codec::profile::encode(&union.profile, Role::Partial, compression)?,
    );
    match &union.metadata {
        UnitedMetadata::None => leb128::push(out, NO_METADATA),
        UnitedMetadata::Contradictory => leb128::push(out, CONTRADICTORY_METADATA),
        UnitedMetadata::Agreed(metadata) => {
            leb128::push(out, AGREED_METADATA);
            write_string(out, &profm::encode(metadata, compression)?);
        }
    }
    let unused = Uses::default();
    for dex in union.profile.dexes() {
        let uses = union
            .uses
            .as_ref()
            .and_then(|all| all.get(dex.key()))
            .unwrap_or(&unused);
        let entry = dex.entry;
        leb128::push(out, uses.devices);
        for method in entry.used().into_members() {
            leb128::push(out, uses.methods.get(method));
        }
        for class in entry.classes.indices.iter().chain(entry.class_defs.iter()) {
            leb128::push(out, uses.classes.get(class));
        }
        for number in dex.in_byte_order(&entry.classes.extra) {
            leb128::push(out, uses.descriptors.get(number));
        }
    }
    Ok(())
}

fn read_union(decoder: &mut Decoder, input: &mut Cursor<'_>) -> Result<Union> {
    let devices = input.uleb()?;
    let bytes = read_string(input)?;
    let profile = codec::profile::decode(decoder, bytes, bytes.len(), Role::Partial)?;
    profile.check_sections()?;
    let metadata = match input.uleb()? {
        NO_METADATA => UnitedMetadata::None,
        AGREED_METADATA => {
            let bytes = read_string(input)?;
            UnitedMetadata::Agreed(profm::decode(decoder, bytes, bytes.len())?)
        }
        _ => UnitedMetadata::Contradictory,
    };
    let mut all = foldhash::HashMap::default();
    for dex in profile.dexes() {
        let entry = dex.entry;
        let mut uses = Uses {
            devices: input.uleb()?,
            ..Uses::default()
        };
        for method in entry.used().into_members() {
            uses.methods.set(method, input.uleb()?);
        }
        for class in entry.classes.indices.iter().chain(entry.class_defs.iter()) {
            uses.classes.set(class, input.uleb()?);
        }
        for number in dex.in_byte_order(&entry.classes.extra) {
            uses.descriptors.set(number, input.uleb()?);
        }
        all.insert(dex.key().into(), uses);
    }
    Ok(Union {
        profile,
        metadata,
        devices,
        uses: Some(all),
    })
}
