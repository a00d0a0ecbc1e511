//! Our own format for the result of merging some of the inputs.
//!
//! No LLVM format will do: each holds one record for a function, while a partial result must keep
//! rival checksums apart until it is known which came first. So this holds layers, where layer
//! *k* has the *k*th version of each function. Numbers are ULEB128; strings have a length in front.
//!
//! ```text
//! file:     MAGIC, version, traits, n × symbol, n × layer
//! traits:   0 if there were no inputs, else 1 | contexts << 1 | probes << 2 |
//!           flow-sensitive << 3 | pre-inlined << 4 | hidden `.__uniq.` << 5
//! layer:    n × name, n × function
//! function: head, total, n × (name, line, discriminator), n × entry
//! entry:    index in KINDS, depth, line, discriminator, [name], count
//! ```
//!
//! A name that is a NUL and eight bytes is a big-endian GUID. A metadata entry has its attributes
//! as its line and its checksum as its count.

use std::collections::BTreeSet;
use std::io::Write;

use pgokit_parse::Cursor;
use pgokit_parse::leb128::push;

use super::Decoder;
use super::binary::{count, pick};
use crate::error::{Error, Result};
use crate::model::Traits;
use crate::storage::{Entry, Frame, Kind, NameId};
use crate::{Location, Profile};

pub(super) const MAGIC: &[u8] = b"\0pgokit-partial";
const VERSION: u64 = 1;
const KINDS: [Kind; 5] = [
    Kind::Meta,
    Kind::Line,
    Kind::Target,
    Kind::Vtable,
    Kind::Record,
];

pub(crate) fn write(
    layers: &[Profile],
    traits: Option<Traits>,
    symbols: &BTreeSet<Box<[u8]>>,
    out: &mut dyn Write,
) -> Result<()> {
    fn strings<'a>(out: &mut Vec<u8>, strings: impl ExactSizeIterator<Item = &'a [u8]>) {
        push(out, strings.len() as u64);
        for string in strings {
            push(out, string.len() as u64);
            out.extend_from_slice(string);
        }
    }
    let numbers = |out: &mut Vec<u8>, numbers: &[u32]| {
        numbers.iter().for_each(|&number| push(out, number.into()))
    };
    let bits = |traits: Traits| {
        [
            true,
            traits.contexts,
            traits.probes,
            traits.flow_sensitive,
            traits.preinlined,
            traits.hidden_uniq,
        ]
    };
    let mut bytes = MAGIC.to_vec();
    push(&mut bytes, VERSION);
    push(
        &mut bytes,
        traits
            .into_iter()
            .flat_map(bits)
            .zip(0..)
            .map(|(is_set, bit)| u64::from(is_set) << bit)
            .sum(),
    );
    strings(&mut bytes, symbols.iter().map(|symbol| &**symbol));
    push(&mut bytes, layers.len() as u64);
    for layer in layers {
        strings(&mut bytes, layer.names.iter().map(|name| &**name));
        push(&mut bytes, layer.len() as u64);
        for function in layer.store.iter() {
            [function.head, function.total(), function.key.len() as u64]
                .into_iter()
                .for_each(|number| push(&mut bytes, number));
            for frame in function.key {
                numbers(
                    &mut bytes,
                    &[
                        frame.name,
                        frame.location.line(),
                        frame.location.discriminator(),
                    ],
                );
            }
            push(&mut bytes, function.body.len() as u64 - 1);
            for entry in &function.body[1..] {
                let kind = KINDS.iter().take_while(|&&kind| !entry.is(kind)).count() as u32;
                let fields = [
                    kind,
                    entry.depth(),
                    entry.location.line(),
                    entry.location.discriminator(),
                    entry.name,
                ];
                numbers(&mut bytes, &fields[..4 + usize::from(entry.has_name())]);
                push(&mut bytes, entry.count);
            }
        }
    }
    Ok(out.write_all(&bytes)?)
}

pub(super) fn read(file: &[u8], decoder: &mut Decoder<'_>) -> Result<()> {
    let mut cursor = Cursor::new(file);
    cursor.bytes(MAGIC.len())?;
    let (offset, version) = (cursor.offset(), cursor.uleb()?);
    if version != VERSION {
        return Err(Error::malformed(format!(
            "this partial result has format version {version}; a newer pgokit wrote it"
        ))
        .at_offset(offset));
    }
    let bits = cursor.uleb()?;
    let [
        is_known,
        contexts,
        probes,
        flow_sensitive,
        preinlined,
        hidden_uniq,
    ] = std::array::from_fn(|bit| bits >> bit & 1 != 0);
    if is_known {
        decoder.set_traits(Traits {
            contexts,
            probes,
            flow_sensitive,
            preinlined,
            hidden_uniq,
        });
    }
    decoder.piece.has_versions = true;
    for _ in 0..count(&mut cursor, 1)? {
        decoder
            .piece
            .symbols
            .push(string(&mut cursor, false)?.into());
    }
    for _ in 0..count(&mut cursor, 2)? {
        let mut names = Vec::new();
        for _ in 0..count(&mut cursor, 1)? {
            let name = string(&mut cursor, true)?;
            decoder.piece.has_guids |= name.starts_with(&[0]);
            names.push(decoder.names.intern(name));
        }
        for _ in 0..count(&mut cursor, 7)? {
            function(&mut cursor, decoder, &names).map_err(|error| match error.position() {
                None => error.at_offset(cursor.offset()),
                Some(_) => error,
            })?;
        }
    }
    if !cursor.is_empty() {
        return Err(
            Error::malformed("bytes are left over after the last layer").at_offset(cursor.offset())
        );
    }
    Ok(())
}

fn string<'a>(cursor: &mut Cursor<'a>, may_be_guid: bool) -> Result<&'a [u8]> {
    let (offset, len) = (cursor.offset(), count(cursor, 1)?);
    match cursor.bytes(len)? {
        guid @ [0, ..] if may_be_guid && len == 9 => Ok(guid),
        name if name.contains(&0) => {
            Err(Error::malformed("a name holds a NUL byte").at_offset(offset))
        }
        name => Ok(name),
    }
}

fn function(cursor: &mut Cursor<'_>, decoder: &mut Decoder<'_>, names: &[NameId]) -> Result<()> {
    let (head, total, frames) = (cursor.uleb()?, cursor.uleb()?, count(cursor, 3)?);
    if !decoder
        .piece
        .traits
        .is_some_and(|traits| frames == 1 || frames > 1 && traits.contexts)
    {
        return Err(Error::malformed(
            "a function's key does not fit the kind of profile",
        ));
    }
    decoder.check_depth(frames)?;
    for remaining in (0..frames).rev() {
        let (name, location) = (
            decoder.renamed(*pick(cursor, names)?),
            Location::new(cursor.uleb32()?, cursor.uleb32()?),
        );
        match remaining {
            0 => decoder.start_function(name, total),
            _ => decoder.piece.store.frames.push(Frame { name, location }),
        }
    }
    let mut last = Entry::root(0, 0);
    for _ in 0..count(cursor, 5)? {
        let (kind, depth, line, discriminator) = (
            *pick(cursor, &KINDS)?,
            cursor.uleb32()?,
            cursor.uleb32()?,
            cursor.uleb32()?,
        );
        let name = match kind {
            Kind::Meta | Kind::Line => 0,
            Kind::Vtable => *pick(cursor, names)?,
            Kind::Target | Kind::Record => decoder.renamed(*pick(cursor, names)?),
        };
        let entry = Entry::new(
            kind,
            depth,
            decoder.location(line, discriminator),
            name,
            cursor.uleb()?,
        );
        let is_in_place = match kind {
            Kind::Meta => entry.as_meta().entry(depth) == Some(entry),
            Kind::Target => {
                matches!(last.kind(), Kind::Line | Kind::Target)
                    && (last.depth(), last.location) == (depth, entry.location)
            }
            _ => true,
        };
        if !is_in_place || !(1..=last.depth() + u32::from(last.is(Kind::Record))).contains(&depth) {
            return Err(Error::malformed("an entry is out of place"));
        }
        decoder.check_depth(depth as usize - usize::from(kind != Kind::Record))?;
        decoder.push(entry);
        last = entry;
    }
    decoder.end_function(head);
    Ok(())
}
