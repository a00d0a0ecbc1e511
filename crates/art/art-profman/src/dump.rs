//! `--dump-only`: each entry's indices, or their names, as ART's `DumpInfo` prints them.

use std::io::{self, Write};

use compilation_profile::{Dex, Flags, InlineCache, Profile, Type};
use dex_index::java_type;

use crate::classpath::Classpath;

/// The index that a 015 file would use for `kind`, with descriptors in the order they were read.
fn file_index(entry: Dex<'_>, kind: Type<'_>) -> u64 {
    let type_ids = u64::from(entry.fingerprint().type_ids.unwrap_or(0));
    match kind {
        Type::Index(index) | Type::Foreign(_, index) => index.into(),
        Type::Descriptor(text) => {
            type_ids + entry.profile().extra_descriptor_position(text).unwrap_or(0) as u64
        }
        _ => type_ids,
    }
}

pub(crate) fn in_file_order<'a>(
    entry: Dex<'_>,
    types: impl IntoIterator<Item = Type<'a>>,
) -> Vec<Type<'a>> {
    let mut types: Vec<_> = types.into_iter().collect();
    types.sort_by_key(|&kind| file_index(entry, kind));
    types
}

impl Classpath<'_> {
    /// Writes each dex's location and checksum, then each of `profiles`, then `reference`.
    pub fn write_dump(
        &self,
        profiles: &[Profile],
        reference: Option<&Profile>,
        mut out: impl Write,
    ) -> io::Result<()> {
        writeln!(out, "=== Dex files  ===")?;
        for dex in &self.dexes {
            out.write_all(&dex.location)?;
            writeln!(out, " [checksum={:x}]", dex.id.fingerprint().checksum)?;
        }
        for profile in profiles {
            writeln!(out, "=== profile ===")?;
            self.write_profile(profile, &mut out)?;
        }
        if let Some(reference) = reference {
            writeln!(out, "=== reference profile ===")?;
            self.write_profile(reference, &mut out)?;
        }
        Ok(())
    }

    fn write_profile(&self, profile: &Profile, out: &mut impl Write) -> io::Result<()> {
        writeln!(out, "ProfileInfo [{}]", profile.version())?;
        if profile.dexes().len() == 0 {
            return writeln!(out, "-empty-");
        }
        if profile.extra_descriptors().len() > 0 {
            writeln!(out, "\nextra descriptors:")?;
        }
        for descriptor in profile.extra_descriptors() {
            out.write_all(&[b"\t", descriptor, b"\n"].concat())?;
        }
        for (position, entry) in profile.dexes().enumerate() {
            let fingerprint = entry.fingerprint();
            out.write_all(&[b"\n", entry.key()].concat())?;
            write!(
                out,
                " [index={position}] [checksum={:x}]",
                fingerprint.checksum
            )?;
            if let Some(count) = fingerprint.type_ids {
                write!(out, " [num_type_ids={count}]")?;
            }
            if let Some(count) = fingerprint.method_ids {
                write!(out, " [num_method_ids={count}]")?;
            }
            self.write_entry(entry, out)?;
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
                    write_caches(entry, index, out)?;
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
        for position in entry.class_defs() {
            write!(out, "{position},")?;
        }
        Ok(())
    }
}

/// `[{pc:types}{pc:types}], `. Before 015 a type is `(dex position,index)`.
fn write_caches(entry: Dex<'_>, method: u32, out: &mut impl Write) -> io::Result<()> {
    let profile = entry.profile();
    let spell = |kind| {
        let index = file_index(entry, kind);
        if profile.version().has_type_ids() {
            return index.to_string();
        }
        let owner = if let Type::Foreign(key, _) = kind {
            key
        } else {
            entry.key()
        };
        format!("({},{index})", profile.dex_position(owner).unwrap_or(0))
    };
    write!(out, "[")?;
    for (pc, cache) in entry.inline_caches(method) {
        let seen = match cache {
            InlineCache::Missing => "MT".to_owned(),
            InlineCache::Megamorphic => "MM".to_owned(),
            InlineCache::Types(types) => {
                let types: Vec<_> = in_file_order(entry, types).into_iter().map(spell).collect();
                types.join(",")
            }
        };
        write!(out, "{{{pc:x}:{seen}}}")?;
    }
    write!(out, "], ")
}
