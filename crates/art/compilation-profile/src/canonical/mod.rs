//! The canonical dump: one ASCII line per fact, sorted, so that equal content gives equal text.
//!
//! ```text
//! profile 015
//! dex base.apk checksum=0a1b2c3d types=417 methods=1112
//! method 18 HSP
//! inline 18 4 types 7 31 La/B;
//! class 10
//! ```

use std::io::{self, Write};

use foldhash::HashMap;

use crate::{Escaped, InlineCache, Metadata, Profile, Type};

mod parse;

pub use parse::Parser;

/// Writes the dump of a profile.
pub fn write_profile(profile: &Profile, mut out: impl Write) -> io::Result<()> {
    writeln!(
        out,
        "profile {}",
        profile
            .version()
            .map_or("empty", |version| version.as_str())
    )?;
    let mut dexes: Vec<_> = profile.dexes().collect();
    dexes.sort_by_key(|dex| dex.key());
    let places: HashMap<_, _> = dexes
        .iter()
        .enumerate()
        .map(|(place, dex)| (dex.key(), place))
        .collect();
    let names_owners = profile
        .version()
        .is_some_and(|version| !version.has_type_ids());
    for (own_place, dex) in dexes.iter().enumerate() {
        writeln!(out, "dex {} {}", Escaped(dex.key()), dex.fingerprint())?;
        for (method, flags) in dex.methods() {
            match flags.bits() & !7 {
                0 => writeln!(out, "method {method} {flags}")?,
                boot => writeln!(out, "method {method} {flags} boot={boot:04x}")?,
            }
            for (pc, cache) in dex.inline_caches(method) {
                write!(out, "inline {method} {pc} ")?;
                match cache {
                    InlineCache::Missing => write!(out, "missing")?,
                    InlineCache::Megamorphic => write!(out, "megamorphic")?,
                    InlineCache::Types(types) => {
                        write!(out, "types")?;
                        let place = |kind: &Type<'_>| match kind {
                            Type::Foreign(key, _) => places[key],
                            _ => own_place,
                        };
                        let mut types: Vec<_> =
                            types.iter().map(|kind| (place(kind), kind)).collect();
                        types.sort_unstable();
                        for (place, kind) in types {
                            write_type(&mut out, names_owners.then_some(place), *kind)?;
                        }
                    }
                }
                writeln!(out)?;
            }
        }
        for class in dex.classes() {
            write!(out, "class")?;
            write_type(&mut out, None, class)?;
            writeln!(out)?;
        }
        dex.class_defs()
            .try_for_each(|index| writeln!(out, "classdef {index}"))?;
    }
    Ok(())
}

fn write_type(out: &mut impl Write, place: Option<usize>, kind: Type<'_>) -> io::Result<()> {
    match (kind, place) {
        (Type::Descriptor(text), _) => write!(out, " {}", Escaped(text)),
        (Type::Index(index) | Type::Foreign(_, index), Some(place)) => {
            write!(out, " {place}:{index}")
        }
        (Type::Index(index) | Type::Foreign(_, index), None) => write!(out, " {index}"),
    }
}

/// Writes the dump of a profile's metadata.
pub fn write_metadata(metadata: &Metadata, mut out: impl Write) -> io::Result<()> {
    writeln!(out, "metadata {}", metadata.version())?;
    let mut entries: Vec<_> = metadata.entries().iter().collect();
    entries.sort_by_key(|entry| entry.key());
    for entry in entries {
        let types = entry
            .type_ids()
            .map_or("-".to_owned(), |count| count.to_string());
        writeln!(
            out,
            "dex {} checksum=- types={types} methods=-",
            Escaped(entry.key())
        )?;
        entry
            .class_defs()
            .try_for_each(|index| writeln!(out, "classdef {index}"))?;
    }
    Ok(())
}
