//! Sections of names, as LLVM's `readAndDecodeStrings` reads them.
//!
//! ```text
//! section: blocks, with any number of zeros between them
//! block:   ULEB plain size, ULEB zlib size or 0 if stored plain, the bytes
//! ```
//!
//! Within a block, byte 1 separates the names.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::sync::Arc;

use pgokit_parse::inflate::Inflater;
use pgokit_parse::{Cursor, leb128};

use super::bytes::Bytes;
use crate::error::{Error, Result};
use crate::limits::Limits;

const SEPARATOR: u8 = 1;

/// Hands each name in `section` to `visit`.
pub(crate) fn for_each_name(
    section: &Bytes<'_>,
    limits: &Limits,
    visit: &mut dyn FnMut(&[u8]),
) -> Result<()> {
    let mut cursor = Cursor::at(section.rest(), section.offset());
    let mut inflater = None;
    let mut inflated = Vec::new();
    let mut allowance = limits.inflated_bytes;
    while !cursor.is_empty() {
        let offset = cursor.offset();
        let plain_len = usize::try_from(cursor.uleb()?).unwrap_or(usize::MAX);
        if plain_len == 0 {
            continue;
        }
        let packed_len = usize::try_from(cursor.uleb()?).unwrap_or(usize::MAX);
        let block = if packed_len == 0 {
            cursor.bytes(plain_len)?
        } else if plain_len <= allowance {
            allowance -= plain_len;
            let inflater = inflater.get_or_insert_with(Inflater::zlib);
            inflater.inflate(&mut cursor.take(packed_len)?, plain_len, &mut inflated)?;
            &inflated
        } else {
            return Err(
                Error::limit(limits.inflated_bytes, "inflated bytes of names").at_offset(offset),
            );
        };
        let mut start = 0;
        for end in memchr::memchr_iter(SEPARATOR, block).chain([block.len()]) {
            if end > start {
                visit(&block[start..end]);
            }
            start = end + 1;
        }
    }
    Ok(())
}

/// The distinct names in `section`.
pub(crate) fn name_set(section: &Bytes<'_>, limits: &Limits) -> Result<BTreeSet<Arc<[u8]>>> {
    let mut names = BTreeSet::new();
    for_each_name(section, limits, &mut |name| {
        names.insert(name.into());
    })?;
    Ok(names)
}

/// A section of one block, or an empty one if there are no names.
pub(crate) fn encode_names(names: &BTreeSet<Arc<[u8]>>) -> io::Result<Vec<u8>> {
    let plain = Vec::from_iter(names.iter().cloned()).join(&SEPARATOR);
    let mut section = Vec::new();
    if plain.is_empty() {
        return Ok(section);
    }
    leb128::push(&mut section, plain.len() as u64);
    if plain.len() > Limits::default().inflated_bytes {
        leb128::push(&mut section, 0);
        section.extend(plain);
        return Ok(section);
    }
    let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::best());
    encoder.write_all(&plain)?;
    let packed = encoder.finish()?;
    leb128::push(&mut section, packed.len() as u64);
    section.extend(packed);
    Ok(section)
}
