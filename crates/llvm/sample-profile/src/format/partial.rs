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

use super::binary::read::{count, pick};
use super::binary::write::push_location;
use super::decoder::Decoder;
use crate::error::{Error, Result};
use crate::model::location::Location;
use crate::model::profile::Profile;
use crate::model::traits::Traits;
use crate::storage::entry::{Entry, Frame, Kind, NameId};
use crate::storage::store::View;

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
    let mut bytes = MAGIC.to_vec();
    push(&mut bytes, VERSION);
    push(&mut bytes, traits.map_or(0, pack_traits));
    push_strings(&mut bytes, symbols.iter().map(|symbol| &**symbol));
    push(&mut bytes, layers.len() as u64);
    for layer in layers {
        push_strings(&mut bytes, layer.names.iter().map(|name| &**name));
        push(&mut bytes, layer.len() as u64);
        for function in layer.store.iter() {
            push_function(&mut bytes, function);
        }
    }
    Ok(out.write_all(&bytes)?)
}

fn pack_traits(traits: Traits) -> u64 {
    1 | u64::from(traits.contexts) << 1
        | u64::from(traits.probes) << 2
        | u64::from(traits.flow_sensitive) << 3
        | u64::from(traits.preinlined) << 4
        | u64::from(traits.hidden_uniq) << 5
}

fn unpack_traits(bits: u64) -> Option<Traits> {
    let is_set = |bit: u32| bits >> bit & 1 != 0;
    is_set(0).then(|| Traits {
        contexts: is_set(1),
        probes: is_set(2),
        flow_sensitive: is_set(3),
        preinlined: is_set(4),
        hidden_uniq: is_set(5),
    })
}

fn push_strings<'a>(out: &mut Vec<u8>, strings: impl ExactSizeIterator<Item = &'a [u8]>) {
    push(out, strings.len() as u64);
    for string in strings {
        push(out, string.len() as u64);
        out.extend_from_slice(string);
    }
}

fn push_function(out: &mut Vec<u8>, function: View<'_>) {
    push(out, function.head);
    push(out, function.total());
    push(out, function.key.len() as u64);
    for frame in function.key {
        push(out, frame.name.into());
        push_location(out, frame.location);
    }
    let contents = &function.body[1..];
    push(out, contents.len() as u64);
    for entry in contents {
        let kind = KINDS.iter().take_while(|&&kind| !entry.is(kind)).count();
        push(out, kind as u64);
        push(out, entry.depth().into());
        push_location(out, entry.location);
        if entry.has_name() {
            push(out, entry.name.into());
        }
        push(out, entry.count);
    }
}

pub(super) fn read(file: &[u8], decoder: &mut Decoder<'_>) -> Result<()> {
    let mut cursor = Cursor::new(file);
    cursor.bytes(MAGIC.len())?;
    let version = cursor.uleb()?;
    if version != VERSION {
        return Err(Error::malformed_at(
            MAGIC.len() as u64,
            format!("this partial result has format version {version}; a newer pgokit wrote it"),
        ));
    }
    if let Some(traits) = unpack_traits(cursor.uleb()?) {
        decoder.set_traits(traits);
    }
    decoder.piece.has_versions = true;
    for _ in 0..count(&mut cursor, 1)? {
        let symbol = string(&mut cursor, false)?;
        decoder.piece.symbols.push(symbol.into());
    }
    for _ in 0..count(&mut cursor, 2)? {
        layer(&mut cursor, decoder)?;
    }
    if !cursor.is_empty() {
        let cause = "bytes are left over after the last layer";
        return Err(Error::malformed_at(cursor.offset(), cause));
    }
    Ok(())
}

fn layer(cursor: &mut Cursor<'_>, decoder: &mut Decoder<'_>) -> Result<()> {
    let mut names = Vec::new();
    for _ in 0..count(cursor, 1)? {
        let name = string(cursor, true)?;
        decoder.piece.has_guids |= name.starts_with(&[0]);
        names.push(decoder.names.intern(name));
    }
    for _ in 0..count(cursor, 7)? {
        function(cursor, decoder, &names)?;
    }
    Ok(())
}

fn string<'a>(cursor: &mut Cursor<'a>, may_be_guid: bool) -> Result<&'a [u8]> {
    let offset = cursor.offset();
    let len = count(cursor, 1)?;
    match cursor.bytes(len)? {
        guid @ [0, ..] if may_be_guid && len == 9 => Ok(guid),
        name if name.contains(&0) => Err(Error::malformed_at(offset, "a name holds a NUL byte")),
        name => Ok(name),
    }
}

fn function(cursor: &mut Cursor<'_>, decoder: &mut Decoder<'_>, names: &[NameId]) -> Result<()> {
    let head = cursor.uleb()?;
    let total = cursor.uleb()?;
    let frames = count(cursor, 3)?;
    let fits = |traits: Traits| frames == 1 || frames > 1 && traits.contexts;
    if !decoder.piece.traits.is_some_and(fits) {
        let cause = "a function's key does not fit the kind of profile";
        return Err(Error::malformed_at(cursor.offset(), cause));
    }
    decoder.check_depth_at(frames, cursor.offset())?;
    for number in 1..=frames {
        let name = decoder.renamed(*pick(cursor, names)?);
        let location = Location::new(cursor.uleb32()?, cursor.uleb32()?);
        if number < frames {
            decoder.piece.store.frames.push(Frame { name, location });
        } else {
            decoder.start_function(name, total);
        }
    }
    let mut last = Entry::root(0, 0);
    for _ in 0..count(cursor, 5)? {
        last = entry(cursor, decoder, names, &last)?;
        decoder.push(last);
    }
    decoder.end_function(head);
    Ok(())
}

/// Reads an entry, and checks that it may follow `last`.
fn entry(
    cursor: &mut Cursor<'_>,
    decoder: &Decoder<'_>,
    names: &[NameId],
    last: &Entry,
) -> Result<Entry> {
    let kind = *pick(cursor, &KINDS)?;
    let depth = cursor.uleb32()?;
    let location = decoder.location(cursor.uleb32()?, cursor.uleb32()?);
    let name = match kind {
        Kind::Meta | Kind::Line => 0,
        Kind::Vtable => *pick(cursor, names)?,
        Kind::Target | Kind::Record => decoder.renamed(*pick(cursor, names)?),
    };
    let entry = Entry::new(kind, depth, location, name, cursor.uleb()?);
    let is_in_place = match kind {
        Kind::Meta => entry.as_meta().entry(depth) == Some(entry),
        Kind::Target => {
            matches!(last.kind(), Kind::Line | Kind::Target)
                && last.depth() == depth
                && last.location == location
        }
        _ => true,
    };
    let max_depth = last.depth() + u32::from(last.is(Kind::Record));
    if !is_in_place || !(1..=max_depth).contains(&depth) {
        return Err(Error::malformed_at(
            cursor.offset(),
            "an entry is out of place",
        ));
    }
    if kind == Kind::Record {
        decoder.check_depth_at(depth as usize, cursor.offset())?;
    }
    Ok(entry)
}
