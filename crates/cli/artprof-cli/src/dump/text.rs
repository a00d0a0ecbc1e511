//! The dump for people.

use std::io::{self, Write};
use std::path::Path;

use compilation_profile::Flags;
use compilation_profile::rules::Rules;

use super::report::{DexReport, MetadataReport, Report};
use crate::text::{Lazy, count, percent, printable};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Detail {
    Counts,
    /// Every method and class as well.
    Items,
}

pub(super) fn write(report: &Report<'_>, detail: Detail, out: &mut dyn Write) -> io::Result<()> {
    let file = printable(&report.file);
    if let (Some(version), Some(limit)) = (report.profile_version, report.size_limit) {
        let size = report.inflated_bytes;
        writeln!(
            out,
            "{file}: profile {version}, {size} of at most {limit} inflated bytes"
        )?;
    } else if report.metadata.is_some() {
        writeln!(out, "{file}: metadata without a profile")?;
    } else {
        writeln!(out, "{file}: no profile, or an empty one")?;
    }
    for section in &report.unknown_sections {
        writeln!(out, "a section of the unknown type {section} is not shown")?;
    }
    for dex in &report.dexes {
        write_counts(dex, out)?;
        if detail == Detail::Items {
            write_items(dex, out)?;
        }
    }
    if let Some(metadata) = &report.metadata {
        write_metadata(metadata, out)?;
    }
    Ok(())
}

fn write_metadata(metadata: &MetadataReport, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "\nmetadata {}", metadata.version)?;
    for dex in &metadata.dexes {
        write!(
            out,
            "  {}: {}",
            dex.key,
            count(dex.class_defs.len(), "class")
        )?;
        if let Some(type_ids) = dex.type_ids {
            write!(out, ", {}", count(type_ids, "type id"))?;
        }
        writeln!(out)?;
    }
    Ok(())
}

fn write_counts(dex: &DexReport<'_>, out: &mut dyn Write) -> io::Result<()> {
    let counts = &dex.counts;
    let share = |part, whole, of: &str| format!(" ({:.1}% of {whole} {of})", percent(part, whole));
    writeln!(out, "\n{} (checksum {})", dex.key, dex.checksum)?;

    write!(out, "  {}", count(counts.methods, "method"))?;
    if let Some(defined) = dex.defined {
        write!(out, "{}", share(counts.methods, defined.methods, "defined"))?;
    } else if let Some(ids) = dex.method_ids {
        write!(out, "{}", share(counts.methods, ids as usize, "ids"))?;
    }
    writeln!(
        out,
        ": {} hot, {} start-up, {} post-start-up; {}",
        counts.hot,
        counts.startup,
        counts.post_startup,
        count(counts.inline_caches, "inline cache")
    )?;

    write!(out, "  {}", count(counts.classes, "class"))?;
    if let Some(defined) = dex.defined {
        write!(out, "{}", share(counts.classes, defined.classes, "defined"))?;
    }
    match dex.no_preload.iter().flat_map(Lazy::iter).count() {
        0 => writeln!(out),
        number => writeln!(out, "; {number} not to preload"),
    }
}

fn write_items(dex: &DexReport<'_>, out: &mut dyn Write) -> io::Result<()> {
    for method in dex.methods.iter() {
        let name = method
            .name
            .unwrap_or_else(|| format!("method {}", method.index));
        write!(
            out,
            "    {:<5} {}",
            method.flags.letters(),
            printable(&name)
        )?;
        if let Some(bits) = method.boot_flags {
            write!(out, " boot={bits:04x}")?;
        }
        writeln!(out)?;
        for cache in method.inline_caches.iter().flat_map(Lazy::iter) {
            write!(out, "            at pc {}: {}", cache.pc, cache.state)?;
            for kind in &cache.types {
                write!(out, " {}", printable(&kind.label()))?;
            }
            writeln!(out)?;
        }
    }
    for class in dex.classes.iter() {
        writeln!(out, "    class {}", printable(&class.label()))?;
    }
    for class in dex.no_preload.iter().flat_map(Lazy::iter) {
        writeln!(out, "    no preload {}", printable(&class.label()))?;
    }
    Ok(())
}

pub(super) fn write_rule_counts(path: &Path, rules: &Rules, out: &mut dyn Write) -> io::Result<()> {
    let united = rules.united();
    let with = |flag| united.values().filter(|flags| flags.contains(flag)).count();
    let for_classes = united.values().filter(|flags| flags.is_empty()).count();
    let with_wildcards = united
        .keys()
        .filter(|pattern| pattern.contains(['*', '?']))
        .count();
    let file = path.display().to_string();
    writeln!(
        out,
        "{}: {}, {with_wildcards} with wildcards",
        printable(&file),
        count(united.len(), "distinct rule")
    )?;
    writeln!(
        out,
        "  {} for methods: {} hot, {} start-up, {} post-start-up",
        united.len() - for_classes,
        with(Flags::HOT),
        with(Flags::STARTUP),
        with(Flags::POST_STARTUP)
    )?;
    writeln!(out, "  {for_classes} for classes")
}
