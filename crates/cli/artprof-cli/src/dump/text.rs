//! The dump for people.

use std::io::{self, Write};

use super::report::{DexReport, Report};
use crate::text::{Lazy, count, percent, printable};

pub(super) fn write(report: &Report<'_>, with_items: bool, out: &mut dyn Write) -> io::Result<()> {
    let file = printable(&report.file);
    match (
        report.profile_version.zip(report.size_limit),
        &report.metadata,
    ) {
        (Some((version, limit)), _) => writeln!(
            out,
            "{file}: profile {version}, {} of at most {limit} inflated bytes",
            report.inflated_bytes
        )?,
        (None, None) => writeln!(out, "{file}: no profile, or an empty one")?,
        (None, Some(_)) => writeln!(out, "{file}: metadata without a profile")?,
    }
    for dex in &report.dexes {
        write_summary(dex, out)?;
        if with_items {
            write_items(dex, out)?;
        }
    }
    if let Some(metadata) = &report.metadata {
        writeln!(out, "\nmetadata {}", metadata.version)?;
        for dex in &metadata.dexes {
            let type_ids = dex
                .type_ids
                .map(|ids| format!(", {}", count(ids, "type id")))
                .unwrap_or_default();
            writeln!(
                out,
                "  {}: {}{type_ids}",
                dex.key,
                count(dex.class_defs.len(), "class")
            )?;
        }
    }
    Ok(())
}

fn write_summary(dex: &DexReport<'_>, out: &mut dyn Write) -> io::Result<()> {
    let counts = &dex.counts;
    writeln!(out, "\n{} (checksum {})", dex.key, dex.checksum)?;
    let share = |part, whole: Option<usize>, of: &str| {
        whole
            .map(|whole| format!(" ({:.1}% of {whole} {of})", percent(part, whole)))
            .unwrap_or_default()
    };
    let methods = match dex.defined {
        Some(defined) => share(counts.methods, Some(defined.methods), "defined"),
        None => share(
            counts.methods,
            dex.method_ids.map(|ids| ids as usize),
            "ids",
        ),
    };
    write!(
        out,
        "  {}{methods}: {} hot, {} start-up, ",
        count(counts.methods, "method"),
        counts.hot,
        counts.startup
    )?;
    writeln!(
        out,
        "{} post-start-up; {}",
        counts.post_startup,
        count(counts.inline_caches, "inline cache")
    )?;
    writeln!(
        out,
        "  {}{}",
        count(counts.classes, "class"),
        share(
            counts.classes,
            dex.defined.map(|defined| defined.classes),
            "defined"
        )
    )
}

fn write_items(dex: &DexReport<'_>, out: &mut dyn Write) -> io::Result<()> {
    for method in dex.methods.iter() {
        let name = method
            .name
            .unwrap_or_else(|| format!("method {}", method.index));
        let boot = method
            .boot_flags
            .map(|bits| format!(" boot={bits:04x}"))
            .unwrap_or_default();
        writeln!(
            out,
            "    {:<5} {}{boot}",
            method.flags.letters(),
            printable(&name)
        )?;
        for cache in method.inline_caches.iter().flat_map(Lazy::iter) {
            let types: String = cache
                .types
                .iter()
                .map(|kind| format!(" {}", kind.label()))
                .collect();
            writeln!(
                out,
                "            at pc {}: {}{}",
                cache.pc,
                cache.state,
                printable(&types)
            )?;
        }
    }
    dex.classes
        .iter()
        .try_for_each(|class| writeln!(out, "    class {}", printable(&class.label())))
}
