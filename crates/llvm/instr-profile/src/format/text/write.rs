//! Writing text, as LLVM's `InstrProfWriter::writeText` does.

use std::io::{self, BufWriter, Write};

use super::read::{UNKNOWN_NAME, decimal};
use crate::error::{Error, ErrorKind, Result};
use crate::model::kind::Kind;
use crate::model::profile::Profile;
use crate::model::record::{Record, ValueKind};
use crate::model::symbols::Symbols;

pub(crate) fn write(profile: &Profile, out: &mut dyn Write) -> Result<()> {
    let symbols = Symbols::new(profile);
    check_spellable(profile, &symbols)?;
    let mut out = BufWriter::with_capacity(1 << 16, out);
    write_header(&mut out, profile.kind)?;
    if profile.kind.contains(Kind::TEMPORAL) {
        write_traces(&mut out, profile, &symbols)?;
    }
    for record in &profile.records {
        write_record(&mut out, record, &symbols)?;
    }
    Ok(out.flush()?)
}

/// The format has no quoting, so some names would read back as something else.
fn check_spellable(profile: &Profile, symbols: &Symbols<'_>) -> Result<()> {
    let refuse = |name: &[u8]| {
        let name = String::from_utf8_lossy(&name[..name.len().min(60)]);
        let cause = format!(
            "the text format cannot hold the record or name {name:?}; write an indexed file"
        );
        Err(Error::from(ErrorKind::Unwritable(cause)))
    };
    let fits_a_line = |name: &[u8]| {
        !matches!(name, [] | [b'#', ..]) && memchr::memchr3(b'\n', b'\r', 0, name).is_none()
    };
    for record in &profile.records {
        let name = record.name();
        let is_like_another_item = matches!(
            name,
            [b':' | 0xef | 0xfe | 0xff, ..] | [b'$', b'0'..=b'9' | b' ' | b'\t', ..]
        ) || name.trim_ascii_end() != name
            || decimal(name).is_some();
        if !fits_a_line(name) || is_like_another_item || record.counts.is_empty() {
            return refuse(name);
        }
    }
    if let Some(name) = profile.vtable_names().find(|name| !fits_a_line(name)) {
        return refuse(name);
    }
    let traced = profile.traces.iter().flat_map(|trace| &trace.keys);
    match traced
        .filter_map(|&key| symbols.name(key))
        .find(|name| name.contains(&b','))
    {
        Some(name) => refuse(name),
        None => Ok(()),
    }
}

fn write_header(out: &mut dyn Write, kind: Kind) -> io::Result<()> {
    if kind.contains(Kind::CONTEXT_SENSITIVE) {
        writeln!(out, "# CSIR level Instrumentation Flag\n:csir")?;
    } else if kind.contains(Kind::IR) {
        writeln!(out, "# IR level Instrumentation Flag\n:ir")?;
    }
    for (mark, comment, word) in [
        (
            Kind::ENTRY_FIRST,
            "Always instrument the function entry block",
            "entry_first",
        ),
        (
            Kind::LOOP_ENTRIES,
            "Always instrument the loop entry blocks",
            "instrument_loop_entries",
        ),
        (
            Kind::SINGLE_BYTE,
            "Instrument block coverage",
            "single_byte_coverage",
        ),
    ] {
        if kind.contains(mark) {
            writeln!(out, "# {comment}\n:{word}")?;
        }
    }
    Ok(())
}

fn write_traces(out: &mut dyn Write, profile: &Profile, symbols: &Symbols<'_>) -> io::Result<()> {
    writeln!(out, ":temporal_prof_traces")?;
    writeln!(
        out,
        "# Num Temporal Profile Traces:\n{}",
        profile.traces.len()
    )?;
    writeln!(
        out,
        "# Temporal Profile Trace Stream Size:\n{}",
        profile.traces_seen
    )?;
    for trace in &profile.traces {
        writeln!(out, "# Weight:\n{}", trace.weight)?;
        for &key in &trace.keys {
            out.write_all(symbols.name(key).unwrap_or_default())?;
            out.write_all(b",")?;
        }
        // A blank line would be skipped.
        writeln!(out, "{}", if trace.keys.is_empty() { "," } else { "" })?;
    }
    writeln!(out)
}

pub(crate) fn write_record(
    out: &mut dyn Write,
    record: &Record,
    symbols: &Symbols<'_>,
) -> io::Result<()> {
    out.write_all(record.name())?;
    write!(out, "\n# Func Hash:\n{}\n", record.hash)?;
    write!(
        out,
        "# Num Counters:\n{}\n# Counter Values:\n",
        record.counts.len()
    )?;
    let mut digits = itoa::Buffer::new();
    for &count in &record.counts {
        out.write_all(digits.format(count).as_bytes())?;
        out.write_all(b"\n")?;
    }
    if !record.bitmap.is_empty() {
        writeln!(
            out,
            "# Num Bitmap Bytes:\n${}\n# Bitmap Byte Values:",
            record.bitmap.len()
        )?;
        for byte in &record.bitmap {
            writeln!(out, "{byte:#x}")?;
        }
        writeln!(out)?;
    }
    let kinds = ValueKind::ALL
        .into_iter()
        .filter(|&kind| !record.sites(kind).is_empty());
    if kinds.clone().count() > 0 {
        writeln!(out, "# Num Value Kinds:\n{}", kinds.clone().count())?;
    }
    for kind in kinds {
        write_sites(out, record, kind, symbols)?;
    }
    writeln!(out)
}

fn write_sites(
    out: &mut dyn Write,
    record: &Record,
    kind: ValueKind,
    symbols: &Symbols<'_>,
) -> io::Result<()> {
    let kind_name = match kind {
        ValueKind::CallTarget => "IPVK_IndirectCallTarget",
        ValueKind::MemorySize => "IPVK_MemOPSize",
        ValueKind::Vtable => "IPVK_VTableTarget",
    };
    writeln!(out, "# ValueKind = {kind_name}:\n{}", kind as u8)?;
    writeln!(out, "# NumValueSites:\n{}", record.sites(kind).len())?;
    for site in record.sites(kind) {
        writeln!(out, "{}", site.len())?;
        for pair in site {
            match kind {
                ValueKind::MemorySize => write!(out, "{}", pair.value)?,
                _ => out.write_all(symbols.name(pair.value).unwrap_or(UNKNOWN_NAME))?,
            }
            writeln!(out, ":{}", pair.count)?;
        }
    }
    Ok(())
}
