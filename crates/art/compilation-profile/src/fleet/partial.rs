//! Partial results, and their file format.
//!
//! After the magic word and version, all numbers are LEB128 and a *string* is a length and bytes.
//! The file holds the number of empty inputs; the skipped causes, each with its count and first
//! file; and the unions, one per signature. A union is its first file, its devices, its profile (a
//! string), its metadata, and for each dex its devices and then one count per method and class in
//! the profile's order. A CRC-32 of all that ends the file.

use pgokit_parse::{Cursor, leb128};

use super::pass::{Origin, Pass};
use super::union::{Companion, Union, Uses};
use super::{Cause, Skipped};
use crate::codec::{self, Budget, Decoder, Meter};
use crate::error::Result;
use crate::{Error, ErrorKind, limits};

pub(crate) const MAGIC: &[u8; 4] = b"prp\0";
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

fn put_string(out: &mut Vec<u8>, bytes: &[u8]) {
    leb128::push(out, bytes.len() as u64);
    out.extend(bytes);
}

fn string<'a>(input: &mut Cursor<'a>) -> Result<&'a [u8]> {
    let length = input.uleb32()?;
    Ok(input.bytes(length as usize)?)
}

fn origin(input: &mut Cursor<'_>) -> Result<Origin> {
    Ok(Origin {
        order: (0, input.uleb()?),
        path: String::from_utf8_lossy(string(input)?).into_owned().into(),
    })
}

impl Partial {
    pub(super) fn new(pass: Pass) -> Self {
        let mut unions: Vec<_> = pass.apart.into_values().collect();
        unions.sort_by_key(|(first, _)| first.order);
        unions.iter_mut().for_each(|(_, union)| union.sort());
        Self {
            unions,
            skipped: pass.skipped,
            empty: pass.empty,
        }
    }

    /// How many profiles it holds, of any build.
    pub fn devices(&self) -> u64 {
        self.unions
            .iter()
            .fold(0, |total, (_, union)| total.saturating_add(union.devices))
    }

    /// How many inputs listed no dex.
    pub fn empty(&self) -> u64 {
        self.empty
    }

    /// The damaged inputs that were passed over.
    pub fn skipped(&self) -> &Skipped {
        &self.skipped
    }

    /// The file. Only the same release of this crate is sure to read it.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let firsts = self
            .unions
            .iter()
            .map(|(first, _)| first)
            .chain(self.skipped.0.values().map(|(_, first)| first));
        let mut orders: Vec<_> = firsts.map(|first| first.order).collect();
        orders.sort_unstable();
        let put_origin = |out: &mut Vec<u8>, first: &Origin| {
            leb128::push(
                out,
                orders.partition_point(|&order| order < first.order) as u64,
            );
            put_string(out, first.path.to_string_lossy().as_bytes());
        };

        let mut out = [*MAGIC, *VERSION].concat();
        leb128::push(&mut out, self.empty);
        leb128::push(&mut out, self.skipped.0.len() as u64);
        for (&cause, (count, first)) in &self.skipped.0 {
            leb128::push(&mut out, cause as u64);
            leb128::push(&mut out, *count);
            put_origin(&mut out, first);
        }
        leb128::push(&mut out, self.unions.len() as u64);
        for (first, union) in &self.unions {
            put_origin(&mut out, first);
            write_union(&mut out, union)?;
        }
        out.extend(crc(&out).to_le_bytes());
        if out.len() > limits::FILE_BYTES {
            return Err(Error::limit(format!(
                "the partial result is over the limit of {} bytes",
                limits::FILE_BYTES
            )));
        }
        Ok(out)
    }

    pub(super) fn decode(decoder: &mut Decoder, bytes: &[u8]) -> Result<Self> {
        let checked = bytes
            .split_last_chunk()
            .filter(|(body, sum)| crc(body) == u32::from_le_bytes(**sum));
        let (body, _) = checked.ok_or_else(|| {
            Error::malformed("the partial result is damaged: its checksum is wrong")
        })?;
        decoder.meter = Meter::new(bytes.len());
        let mut input = Cursor::new(body);
        if !input.bytes(8)?.ends_with(VERSION) {
            return Err(Error::new(
                ErrorKind::UnknownVersion,
                "a partial result from another release",
            )
            .at(4));
        }
        let mut partial = Self {
            unions: Vec::new(),
            skipped: Skipped::default(),
            empty: input.uleb()?,
        };
        for _ in 0..input.uleb()? {
            let cause = Cause::ALL.get(usize::from(input.u8()?));
            let cause =
                *cause.ok_or_else(|| Error::malformed("an unknown cause").at(input.offset()))?;
            partial
                .skipped
                .add(cause, input.uleb()?, &origin(&mut input)?);
        }
        for _ in 0..input.uleb()? {
            partial
                .unions
                .push((origin(&mut input)?, read_union(decoder, &mut input)?));
        }
        codec::expect_end(&input).map(|()| partial)
    }
}

fn write_union(out: &mut Vec<u8>, union: &Union) -> Result<()> {
    leb128::push(out, union.devices);
    put_string(
        out,
        &codec::encode(
            &union.profile,
            Budget::Partial {
                file_size: usize::MAX,
            },
        )?,
    );
    match &union.metadata {
        Companion::None => leb128::push(out, NO_METADATA),
        Companion::Contradictory => leb128::push(out, CONTRADICTORY_METADATA),
        Companion::Agreed(metadata) => {
            leb128::push(out, AGREED_METADATA);
            put_string(out, &metadata.to_bytes()?);
        }
    }
    let unused = Uses::default();
    for dex in union.profile.dexes() {
        let uses = union
            .uses
            .as_ref()
            .and_then(|all| all.get(dex.key()))
            .unwrap_or(&unused);
        let methods = dex
            .entry
            .used()
            .into_members()
            .map(|method| uses.methods.get(method));
        let classes = dex
            .entry
            .classes
            .iter()
            .chain(dex.entry.class_defs.iter())
            .map(|class| uses.classes.get(class));
        let descriptors = dex
            .descriptor_numbers()
            .map(|number| uses.descriptors.get(number));
        [uses.devices]
            .into_iter()
            .chain(methods)
            .chain(classes)
            .chain(descriptors)
            .for_each(|count| leb128::push(out, count));
    }
    Ok(())
}

fn read_union(decoder: &mut Decoder, input: &mut Cursor<'_>) -> Result<Union> {
    let (devices, bytes) = (input.uleb()?, string(input)?);
    let profile = decoder.profile(
        bytes,
        Budget::Partial {
            file_size: bytes.len(),
        },
    )?;
    let metadata = match input.uleb()? {
        NO_METADATA => Companion::None,
        AGREED_METADATA => Companion::Agreed(decoder.metadata(string(input)?)?),
        _ => Companion::Contradictory,
    };
    let mut all = foldhash::HashMap::default();
    for dex in profile.dexes() {
        let mut uses = Uses {
            devices: input.uleb()?,
            ..Uses::default()
        };
        for method in dex.entry.used().into_members() {
            uses.methods.set(method, input.uleb()?);
        }
        for class in dex.entry.classes.iter().chain(dex.entry.class_defs.iter()) {
            uses.classes.set(class, input.uleb()?);
        }
        for number in dex.descriptor_numbers() {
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
