//! Metadata versions 001 and 002, as androidx's `ProfileTranscoder` reads them.
//!
//! ```text
//! 001   "prm\0" "001\0"   u8 n    z{ n times: u16 key length   u16 classes   key
//!                                    n times: list }
//! 002   "prm\0" "002\0"   u16 n   z{ n times: u16 position   u16 key length   key
//!                                             u32 type ids   u16 classes   list }
//!
//! z{ }  u32 inflated size   u32 stored size   one zlib stream
//! list  u16 positions among the dex's class definitions, as differences
//! ```

use std::io::Write;

use flate2::Compression;
use pgokit_parse::Cursor;

use super::budget::{Role, SizeLimit, dex_cost, encode_readable};
use super::decoder::{Bounds, Decoder, Scratch, expect_end};
use super::header::{self, METADATA_MAGIC};
use super::indices::{self, Coding};
use super::put::{Put, deflate};
use crate::error::{Error, ErrorKind, Result};
use crate::limits::Limits;
use crate::metadata::{Metadata, MetadataEntry, MetadataVersion};
use crate::model::bits::Bits;
use crate::version::Version;

/// Metadata goes with app profiles, and shares their limit.
fn size_limit() -> SizeLimit {
    Role::Finished.write_limit(Version::V015)
}

impl Metadata {
    /// Reads a `.profm` file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let mut decoder = Decoder::new(Limits::default());
        decoder.start_file(bytes.len());
        decode(&mut decoder, bytes, bytes.len())
    }

    /// The `.profm` file.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        encode_readable(memory_when_read(self), |compression| {
            encode(self, compression)
        })
    }
}

/// Reads metadata that takes `stored_size` bytes on the disk, after [`Decoder::start_file`].
pub(crate) fn decode(decoder: &mut Decoder, bytes: &[u8], stored_size: usize) -> Result<Metadata> {
    let (digits, mut input) = header::read(bytes, METADATA_MAGIC)?;
    let version = match &*digits {
        "001" => MetadataVersion::V001,
        "002" => MetadataVersion::V002,
        other => {
            let reason = format!(
                "unknown metadata version `{}`: there are 001 and 002",
                other.escape_debug()
            );
            return Err(Error::new(ErrorKind::UnknownVersion, reason).at_offset(4));
        }
    };
    let count = match version {
        MetadataVersion::V001 => input.u8()?.into(),
        MetadataVersion::V002 => input.u16()?,
    };
    decoder.inflate_body(
        input,
        Bounds {
            size_limit: size_limit(),
            stored_size,
        },
    )?;
    let body = Cursor::new(&decoder.inflated);
    let entries = match version {
        MetadataVersion::V001 => read_001(body, count, &mut decoder.scratch),
        MetadataVersion::V002 => read_002(body, count, &mut decoder.scratch),
    };
    let entries = entries.map_err(|error| error.within("the inflated data"))?;
    let mut metadata = Metadata { version, entries };
    metadata.unite_repeats()?;
    Ok(metadata)
}

fn read_001(
    mut input: Cursor<'_>,
    count: u16,
    scratch: &mut Scratch,
) -> Result<Vec<MetadataEntry>> {
    let mut heads = Vec::new();
    for _ in 0..count {
        let key_length = input.u16()?;
        let class_count = input.u16()?;
        heads.push((read_key(&mut input, key_length, scratch)?, class_count));
    }
    let mut entries = Vec::new();
    for (key, class_count) in heads {
        let class_defs = read_class_defs(&mut input, class_count, scratch)?;
        entries.push(MetadataEntry {
            key,
            type_ids: None,
            class_defs,
        });
    }
    expect_end(&input)?;
    Ok(entries)
}

fn read_002(
    mut input: Cursor<'_>,
    count: u16,
    scratch: &mut Scratch,
) -> Result<Vec<MetadataEntry>> {
    let mut entries = Vec::new();
    for _ in 0..count {
        let _position = input.u16()?;
        let key_length = input.u16()?;
        let key = read_key(&mut input, key_length, scratch)?;
        let type_ids = Some(input.u32()?);
        let class_count = input.u16()?;
        let class_defs = read_class_defs(&mut input, class_count, scratch)?;
        entries.push(MetadataEntry {
            key,
            type_ids,
            class_defs,
        });
    }
    expect_end(&input)?;
    Ok(entries)
}

fn read_key(input: &mut Cursor<'_>, length: u16, scratch: &mut Scratch) -> Result<Vec<u8>> {
    let limit = Version::V010.max_key_length();
    if !(1..=limit).contains(&length.into()) {
        let reason = format!("a key of {length} bytes: the limit is 1 to {limit}");
        return Err(Error::malformed(reason).at_offset(input.offset()));
    }
    let key = input.bytes(length.into())?;
    scratch.meter.charge(dex_cost(key))?;
    Ok(key.to_vec())
}

fn read_class_defs(input: &mut Cursor<'_>, count: u16, scratch: &mut Scratch) -> Result<Bits> {
    indices::read(input, count, Coding::Delta, &mut scratch.indices)?;
    let class_defs = Bits::from_list(&scratch.indices);
    scratch.meter.charge(class_defs.bytes())?;
    Ok(class_defs)
}

pub(crate) fn encode(metadata: &Metadata, compression: Compression) -> Result<Vec<u8>> {
    let entries = &metadata.entries;
    let mut out = header::write(METADATA_MAGIC, &metadata.version.to_string());
    let mut body = Vec::new();
    match metadata.version {
        MetadataVersion::V001 => {
            let too_many = |_| Error::limit("metadata 001 has a limit of 255 dex entries");
            out.push(u8::try_from(entries.len()).map_err(too_many)?);
            for entry in entries {
                body.count(entry.key.len(), "bytes of key")?;
                body.count(entry.class_defs.len(), "classes in one dex")?;
                body.extend(&entry.key);
            }
            for entry in entries {
                indices::write(&mut body, entry.class_defs.iter(), Coding::Delta);
            }
        }
        MetadataVersion::V002 => {
            out.count(entries.len(), "dex entries")?;
            for (position, entry) in entries.iter().enumerate() {
                body.u16(position as u16);
                body.count(entry.key.len(), "bytes of key")?;
                body.extend(&entry.key);
                body.u32(entry.type_ids.unwrap_or(0));
                body.count(entry.class_defs.len(), "classes in one dex")?;
                indices::write(&mut body, entry.class_defs.iter(), Coding::Delta);
            }
        }
    }
    size_limit().check(body.len() as u64)?;
    let stream = deflate(body.len(), compression, |out| out.write_all(&body))?;
    out.body(body.len(), &stream);
    Ok(out)
}

/// The most memory that reading `metadata` back is charged.
pub(crate) fn memory_when_read(metadata: &Metadata) -> usize {
    let cost = |entry: &MetadataEntry| dex_cost(&entry.key) + entry.class_defs.bytes_when_read();
    metadata.entries.iter().map(cost).sum()
}
