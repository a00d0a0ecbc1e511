//! Writing a canonical dump.

use std::io::{self, Write};

use foldhash::HashMap;

use crate::file::ProfileFile;
use crate::key::Escaped;
use crate::metadata::Metadata;
use crate::model::cache::{InlineCache, Type};
use crate::model::dex::Dex;
use crate::model::profile::Profile;

/// Writes the dump of a file's profile and then that of its metadata. A file with neither is
/// `profile empty`.
pub fn write_file(file: &ProfileFile, mut out: impl Write) -> io::Result<()> {
    match file.profile() {
        Some(profile) => write_profile(profile, &mut out)?,
        None if file.metadata().is_none() => writeln!(out, "profile empty")?,
        None => {}
    }
    if let Some(metadata) = file.metadata() {
        write_metadata(metadata, out)?;
    }
    Ok(())
}

/// Writes the dump of a profile.
pub fn write_profile(profile: &Profile, mut out: impl Write) -> io::Result<()> {
    writeln!(out, "profile {}", profile.version())?;
    let mut dexes: Vec<_> = profile.dexes().collect();
    dexes.sort_by_key(|dex| dex.key());
    let positions: HashMap<_, _> = dexes
        .iter()
        .enumerate()
        .map(|(position, dex)| (dex.key(), position))
        .collect();
    for dex in dexes {
        writeln!(out, "dex {} {}", Escaped(dex.key()), dex.fingerprint())?;
        for (method, flags) in dex.methods() {
            match flags.boot_bits() {
                0 => writeln!(out, "method {method} {flags}")?,
                boot => writeln!(out, "method {method} {flags} boot={boot:04x}")?,
            }
            for (pc, cache) in dex.inline_caches(method) {
                write!(out, "inline {method} {pc} ")?;
                write_cache(&mut out, dex, &cache, &positions)?;
            }
        }
        for class in dex.classes() {
            writeln!(out, "class {}", spelled(class))?;
        }
        for class in dex.no_preload_classes() {
            writeln!(out, "nopreload {}", spelled(class))?;
        }
        for index in dex.class_defs() {
            writeln!(out, "classdef {index}")?;
        }
    }
    Ok(())
}

/// `positions` has the position of each dex in the dump, by key.
fn write_cache(
    out: &mut impl Write,
    dex: Dex<'_>,
    cache: &InlineCache<'_>,
    positions: &HashMap<&[u8], usize>,
) -> io::Result<()> {
    let types = match cache {
        InlineCache::Missing => return writeln!(out, "missing"),
        InlineCache::Megamorphic => return writeln!(out, "megamorphic"),
        InlineCache::Types(types) => types,
    };
    write!(out, "types")?;
    if dex.profile().version().has_type_ids() {
        for &kind in types {
            write!(out, " {}", spelled(kind))?;
        }
        return writeln!(out);
    }
    let owner = |kind: Type<'_>| match kind {
        Type::Foreign(key, _) => positions[key],
        _ => positions[dex.key()],
    };
    let mut by_owner: Vec<_> = types.iter().map(|&kind| (owner(kind), kind)).collect();
    by_owner.sort_unstable();
    for (owner, kind) in by_owner {
        write!(out, " {owner}:{}", spelled(kind))?;
    }
    writeln!(out)
}

fn spelled(kind: Type<'_>) -> impl std::fmt::Display {
    std::fmt::from_fn(move |f| match kind {
        Type::Descriptor(text) => write!(f, "{}", Escaped(text)),
        Type::Index(index) | Type::Foreign(_, index) => write!(f, "{index}"),
    })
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
        for index in entry.class_defs() {
            writeln!(out, "classdef {index}")?;
        }
    }
    Ok(())
}
