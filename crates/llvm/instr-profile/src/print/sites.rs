//! Value sites, as llvm-profdata's `traverseAllValueSites` and `showValueSitesStats` write them.

use std::collections::BTreeMap;
use std::io::{self, Write};

use crate::model::record::{Record, ValueKind};
use crate::model::symbols::Symbols;

pub(super) fn write_sites(
    out: &mut dyn Write,
    record: &Record,
    kind: ValueKind,
    symbols: &Symbols<'_>,
) -> io::Result<()> {
    let title = match kind {
        ValueKind::CallTarget => "Indirect Target Results",
        ValueKind::MemorySize => "Memory Intrinsic Size Results",
        ValueKind::Vtable => "VTable Results",
    };
    writeln!(out, "    {title}:")?;
    for (index, site) in record.sites(kind).iter().enumerate() {
        let sum = site
            .iter()
            .map(|pair| pair.count)
            .fold(0, u64::saturating_add)
            .max(1);
        for pair in site {
            write!(out, "\t[ {index:2}, ")?;
            match kind {
                ValueKind::MemorySize => write!(out, "{:4}", pair.value)?,
                _ => out.write_all(symbols.name(pair.value).unwrap_or_default())?,
            }
            let percent = pair.count as f64 * 100.0 / sum as f64;
            writeln!(out, ", {:10} ] ({percent:.2}%)", pair.count)?;
        }
    }
    Ok(())
}

pub(super) fn write_statistics(
    out: &mut dyn Write,
    records: &[&Record],
    kind: ValueKind,
) -> io::Result<()> {
    let title = match kind {
        ValueKind::CallTarget => "indirect call sites",
        ValueKind::MemorySize => "memory intrinsic calls sizes",
        ValueKind::Vtable => "vtable",
    };
    let sizes = || {
        records
            .iter()
            .flat_map(|record| record.sites(kind))
            .map(Vec::len)
    };
    let mut sites_by_size = BTreeMap::<usize, usize>::new();
    for size in sizes().filter(|&size| size > 0) {
        *sites_by_size.entry(size).or_default() += 1;
    }
    writeln!(out, "Statistics for {title} profile:")?;
    writeln!(out, "  Total number of sites: {}", sizes().count())?;
    writeln!(
        out,
        "  Total number of sites with values: {}",
        sites_by_size.values().sum::<usize>()
    )?;
    writeln!(
        out,
        "  Total number of profiled values: {}",
        sizes().sum::<usize>()
    )?;
    writeln!(out, "  Value sites histogram:\n\tNumTargets, SiteCount")?;
    for (size, sites) in sites_by_size {
        writeln!(out, "\t{size}, {sites}")?;
    }
    Ok(())
}
