//! `--dump-only`: each entry's indices, or their names.

use std::io::{self, Write};

use dex_index::{decode_name, java_type};

use super::{Classpath, Located};
use crate::{Dex, Flags, InlineCache, Profile, Type};

/// The index that a 015 file would use for `kind`, with descriptors in the order they were read.
fn file_index(entry: Dex<'_>, kind: Type<'_>) -> u64 {
    match kind {
        Type::Index(index) | Type::Foreign(_, index) => index.into(),
        Type::Descriptor(text) => {
            u64::from(entry.fingerprint().type_ids.unwrap_or(0))
                + entry.profile.extra.get_index_of(text).unwrap_or(0) as u64
        }
    }
}

pub(super) fn in_file_order<'a>(
    entry: Dex<'_>,
    types: impl IntoIterator<Item = Type<'a>>,
) -> Vec<Type<'a>> {
    let mut types: Vec<_> = types.into_iter().collect();
    types.sort_by_key(|&kind| file_index(entry, kind));
    types
}

impl Classpath<'_> {
    fn dex_of(&self, entry: Dex<'_>) -> Option<&Located<'_>> {
        self.dexes.iter().find(|dex| dex.is(entry))
    }

    pub(super) fn descriptor(&self, entry: Dex<'_>, kind: Type<'_>) -> Option<String> {
        let (owner, index) = match kind {
            Type::Descriptor(text) => return Some(decode_name(text).into_owned()),
            Type::Index(index) => (entry, index),
            Type::Foreign(key, index) => (entry.profile.dex(key)?, index),
        };
        self.dex_of(owner)?
            .tables
            .type_descriptor(index)
            .map(str::to_owned)
    }

    /// Writes the head of `--dump-only`: each dex's location and checksum.
    pub fn write_dex_list(&self, mut out: impl Write) -> io::Result<()> {
        writeln!(out, "=== Dex files  ===")?;
        self.dexes.iter().try_for_each(|dex| {
            out.write_all(&dex.location)?;
            writeln!(out, " [checksum={:x}]", dex.id.fingerprint.checksum)
        })
    }

    /// Writes what `--dump-only` prints for one profile, below its banner.
    pub fn write_info(&self, profile: &Profile, mut out: impl Write) -> io::Result<()> {
        writeln!(
            out,
            "ProfileInfo [{}]",
            profile.version().map_or("015", |version| version.as_str())
        )?;
        if profile.entries.is_empty() {
            return writeln!(out, "-empty-");
        }
        if !profile.extra.is_empty() {
            writeln!(out, "\nextra descriptors:")?;
            profile
                .extra
                .iter()
                .try_for_each(|text| out.write_all(&[b"\t", &**text, b"\n"].concat()))?;
        }
        for (position, entry) in profile.dexes().enumerate() {
            let fingerprint = entry.fingerprint();
            out.write_all(&[b"\n", entry.key()].concat())?;
            write!(
                out,
                " [index={position}] [checksum={:x}]",
                fingerprint.checksum
            )?;
            for (name, count) in [
                ("type", fingerprint.type_ids),
                ("method", fingerprint.method_ids),
            ] {
                count.map_or(Ok(()), |count| write!(out, " [num_{name}_ids={count}]"))?;
            }
            self.write_entry(entry, &mut out)?;
        }
        writeln!(out)
    }

    fn write_entry(&self, entry: Dex<'_>, out: &mut impl Write) -> io::Result<()> {
        let tables = self.dex_of(entry).map(|dex| dex.tables);
        for (title, flag) in [
            ("hot", Flags::HOT),
            ("startup", Flags::STARTUP),
            ("post startup", Flags::POST_STARTUP),
        ] {
            write!(out, "\n\t{title} methods: ")?;
            for (index, _) in entry.methods().filter(|(_, flags)| flags.contains(flag)) {
                let name = tables.and_then(|tables| tables.method(index));
                match &name {
                    Some(name) => write!(out, "\n\t\t{}", name.to_java())?,
                    None => write!(out, "{index}")?,
                }
                if flag == Flags::HOT {
                    write!(out, "[{}], ", caches_by_pc(entry, index))?;
                } else if name.is_none() {
                    write!(out, ", ")?;
                }
            }
        }
        write!(out, "\n\tclasses: ")?;
        for class in in_file_order(entry, entry.classes()) {
            match tables.and_then(|_| self.descriptor(entry, class)) {
                Some(descriptor) => write!(out, "\n\t\t{}", java_type(&descriptor))?,
                None => write!(out, "{},", file_index(entry, class))?,
            }
        }
        entry
            .class_defs()
            .try_for_each(|position| write!(out, "{position},"))
    }
}

/// `{pc:types}` for each cache of a method. Before 015 a type is `(dex position,index)`.
fn caches_by_pc(entry: Dex<'_>, method: u32) -> String {
    let spell = |kind| {
        let owner = if let Type::Foreign(key, _) = kind {
            key
        } else {
            entry.key()
        };
        match entry
            .profile
            .entries
            .get_index_of(owner)
            .filter(|_| entry.fingerprint().type_ids.is_none())
        {
            Some(position) => format!("({position},{})", file_index(entry, kind)),
            None => file_index(entry, kind).to_string(),
        }
    };
    let site = |(pc, cache)| match cache {
        InlineCache::Missing => format!("{{{pc:x}:MT}}"),
        InlineCache::Megamorphic => format!("{{{pc:x}:MM}}"),
        InlineCache::Types(types) => format!(
            "{{{pc:x}:{}}}",
            in_file_order(entry, types)
                .into_iter()
                .map(spell)
                .collect::<Vec<_>>()
                .join(",")
        ),
    };
    entry.inline_caches(method).map(site).collect()
}
