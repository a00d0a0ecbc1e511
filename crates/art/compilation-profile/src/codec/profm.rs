//! Metadata versions 001 and 002: the number of entries, then compressed class-definition lists.
//!
//! In 001 the keys and list lengths come first. In 002 each entry is in one piece and also holds
//! its position and number of type ids.

use std::io::Write;

use pgokit_parse::Cursor;

use super::{
    Budget, Coding, Decoder, METADATA_MAGIC, Meter, Put, deflate, expect_end, header, read_indices,
};
use crate::error::Result;
use crate::model::bits::Bits;
use crate::{Error, ErrorKind, Metadata, MetadataEntry, Version};

/// Metadata goes with app profiles, and shares their limits.
const LIMITS_OF: Version = Version::V010;

impl Decoder {
    /// Reads metadata that is a file of its own.
    pub(crate) fn bare_metadata(&mut self, bytes: &[u8]) -> Result<Metadata> {
        self.meter = Meter::new(bytes.len());
        self.metadata(bytes)
    }

    pub(crate) fn metadata(&mut self, bytes: &[u8]) -> Result<Metadata> {
        let (digits, mut input) = header(bytes, METADATA_MAGIC)?;
        let (has_type_ids, count) = match &*digits {
            "001" => (false, input.u8()?.into()),
            "002" => (true, input.u16()?),
            other => {
                let message = format!(
                    "unknown metadata version `{}`: there are 001 and 002",
                    other.escape_debug()
                );
                return Err(Error::new(ErrorKind::UnknownVersion, message).at(4));
            }
        };
        self.inflate_body(
            input,
            LIMITS_OF,
            Budget::Art {
                file_size: bytes.len(),
            },
        )?;
        let entries = read_entries(
            Cursor::new(&self.inflated),
            has_type_ids,
            count,
            &mut self.indices,
            &mut self.meter,
        );
        let mut metadata = Metadata {
            has_type_ids,
            entries: entries.map_err(|error| error.within("the inflated data"))?,
        };
        if !metadata.unite_repeats() {
            return Err(Error::malformed(
                "one key is listed with two numbers of type ids",
            ));
        }
        Ok(metadata)
    }
}

fn read_entries(
    mut input: Cursor<'_>,
    has_type_ids: bool,
    count: u16,
    indices: &mut Vec<u16>,
    meter: &mut Meter,
) -> Result<Vec<MetadataEntry>> {
    let mut list = |input: &mut Cursor<'_>, length, entry: &mut MetadataEntry| {
        meter.dex(&entry.key)?;
        read_indices(input, length, Coding::Delta, indices)?;
        meter.unite(&mut entry.class_defs, Bits::from_list(indices))
    };
    let key = |input: &mut Cursor<'_>, length: u16| match usize::from(length) {
        length if (1..=LIMITS_OF.max_key_length()).contains(&length) => {
            Ok(input.bytes(length)?.to_vec())
        }
        length => Err(
            Error::malformed(format!("a key of {length} bytes: the limit is 1 to 4096"))
                .at(input.offset()),
        ),
    };
    let (mut entries, mut lengths) = (Vec::new(), Vec::new());
    for _ in 0..count {
        if has_type_ids {
            let (_position, key_length) = (input.u16()?, input.u16()?);
            let (key, type_ids, length) =
                (key(&mut input, key_length)?, input.u32()?, input.u16()?);
            let mut entry = MetadataEntry {
                key,
                type_ids: Some(type_ids),
                class_defs: Bits::default(),
            };
            list(&mut input, length, &mut entry)?;
            entries.push(entry);
        } else {
            let key_length = input.u16()?;
            lengths.push(input.u16()?);
            entries.push(MetadataEntry {
                key: key(&mut input, key_length)?,
                type_ids: None,
                class_defs: Bits::default(),
            });
        }
    }
    for (entry, length) in entries.iter_mut().zip(lengths) {
        list(&mut input, length, entry)?;
    }
    expect_end(&input).map(|()| entries)
}

impl Metadata {
    /// Reads a `.profm` file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Decoder::new().bare_metadata(bytes)
    }

    /// The `.profm` file.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let mut out = [METADATA_MAGIC, self.version().as_bytes(), b"\0"].concat();
        let (mut body, mut lists) = (Vec::new(), Vec::new());
        if self.has_type_ids {
            out.count(self.entries.len(), "dex entries")?;
        } else {
            let too_many = |_| Error::limit("metadata 001 has a limit of 255 dex entries");
            out.push(u8::try_from(self.entries.len()).map_err(too_many)?);
        }
        for (position, entry) in self.entries.iter().enumerate() {
            if let Some(type_ids) = entry.type_ids {
                body.u16(position as u16);
                body.count(entry.key.len(), "bytes of key")?;
                body.extend(&entry.key);
                body.u32(type_ids);
                body.count(entry.class_defs.len(), "classes in one dex")?;
                body.indices(entry.class_defs.iter(), Coding::Delta);
            } else {
                body.count(entry.key.len(), "bytes of key")?;
                body.count(entry.class_defs.len(), "classes in one dex")?;
                body.extend(&entry.key);
                lists.indices(entry.class_defs.iter(), Coding::Delta);
            }
        }
        body.extend(lists);
        Budget::WRITING.check(LIMITS_OF, body.len() as u64)?;
        out.body(
            body.len(),
            &deflate(body.len(), |out| out.write_all(&body))?,
        );
        Ok(out)
    }
}
