//! Names that the text format would misread. It has no quoting, so a profile with one of them can
//! only be written in a binary format.

use memchr::memmem;

use super::read::number;
use crate::error::{Error, Result};
use crate::model::context::split_frame;
use crate::model::name::Name;
use crate::model::profile::Profile;
use crate::spelling::excerpt;
use crate::storage::entry::{Kind, NameId};
use crate::storage::prefetch::{prefetch, touch_name};

/// Where a name stands in the text.
#[derive(Clone, Copy)]
enum Place {
    /// At the very start of the file, where magic numbers and byte-order marks are looked for.
    FirstHeader,
    Header,
    CallerFrame,
    LeafFrame,
    Inlinee,
    /// A call target or a vtable.
    Target,
}

/// Fails if reading the text of `profile` would not give its names back. `first_slot` holds the
/// function that is written first.
pub(super) fn check_names(profile: &Profile, first_slot: usize) -> Result<()> {
    let chunks = profile.names.chunks(8192).collect();
    let all_plain = pgokit_parallel::map(chunks, |names| {
        names.chunks(64).all(|batch| {
            prefetch(batch.iter().map(|name| touch_name(name)));
            batch
                .iter()
                .all(|name| Name(name).as_bytes().is_none_or(is_plain))
        })
    });
    if !all_plain.contains(&false) {
        return Ok(());
    }
    // By name id, a bit for each place where it was checked, since a long name may be used often.
    let mut checked = vec![0_u8; profile.names.len()];
    let mut check = |id: NameId, place: Place| {
        let bit = 1 << place as u8;
        let is_new = checked[id as usize] & bit == 0;
        checked[id as usize] |= bit;
        match profile.name(id).as_bytes() {
            Some(name) if is_new && !fits(name, place) => Err(Error::unwritable(format!(
                "the text format cannot hold the name {}; use extbinary",
                excerpt(name)
            ))),
            _ => Ok(()),
        }
    };
    let mut leaf_place = Place::LeafFrame;
    if !profile.traits.contexts {
        leaf_place = Place::Header;
        check(profile.store.get(first_slot).leaf(), Place::FirstHeader)?;
    }
    for function in profile.store.iter() {
        for caller in &function.key[..function.key.len() - 1] {
            check(caller.name, Place::CallerFrame)?;
        }
        check(function.leaf(), leaf_place)?;
        for entry in &function.body[1..] {
            match entry.kind() {
                Kind::Record => check(entry.name, Place::Inlinee)?,
                Kind::Target | Kind::Vtable => check(entry.name, Place::Target)?,
                Kind::Meta | Kind::Line => {}
            }
        }
    }
    Ok(())
}

/// Whether `name` fits in every place, as mangled names do.
#[inline]
fn is_plain(name: &[u8]) -> bool {
    // Without an early exit, a block of fixed size takes a few vector instructions.
    let has_odd_byte = |block: &[u8]| {
        let is_odd = |byte: u8| (byte <= b' ') | (byte == b':');
        block
            .iter()
            .fold(false, |found, &byte| found | is_odd(byte))
    };
    if !matches!(name, [b'_' | b'a'..=b'z' | b'A'..=b'Z', ..]) {
        return false;
    }
    let Some(last) = name.last_chunk::<16>() else {
        return !has_odd_byte(name);
    };
    let (blocks, _) = name.as_chunks::<16>();
    !blocks.iter().chain([last]).any(|block| has_odd_byte(block))
}

fn fits(name: &[u8], place: Place) -> bool {
    let starts_with_blank = name.first().is_some_and(u8::is_ascii_whitespace);
    let is_frame =
        || !name.is_empty() && !name.contains(&b'\r') && memmem::find(name, b" @ ").is_none();
    let fits_place = match place {
        Place::FirstHeader => {
            let marks: [&[u8]; 3] = [b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff"];
            !marks.iter().any(|mark| name.starts_with(mark))
                && pgokit_fs::FileKind::detect(name) != Some(pgokit_fs::FileKind::InstrProfile)
        }
        Place::Header => !matches!(name, [b' ' | b'#' | b'[', ..]) && !name.contains(&b'\r'),
        Place::CallerFrame => is_frame() && !name.ends_with(b":"),
        Place::LeafFrame => is_frame() && split_frame(name).1.is_none(),
        // A digit starts a count, unless the whole name is a GUID.
        Place::Inlinee if name.first().is_some_and(u8::is_ascii_digit) => {
            matches!(number(name), Some((_, [])))
        }
        Place::Inlinee => !starts_with_blank && !name.starts_with(b"vtables "),
        Place::Target => {
            let ends_name = |colon| matches!(number(&name[colon + 1..]), Some((_, [b' ', ..])));
            !starts_with_blank && !memchr::memchr_iter(b':', name).any(ends_name)
        }
    };
    fits_place && !name.contains(&b'\n')
}
