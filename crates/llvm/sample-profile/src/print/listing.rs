//! A function's counts, as `FunctionSamples::print` writes them.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use super::columns::pad;
use crate::model::location::Location;
use crate::model::name::Name;
use crate::model::profile::Function;
use crate::model::record::{Line, Record};

/// Vtable counts that are still to be written.
type Vtables<'a> = BTreeMap<Location, Vec<(Name<'a>, u64)>>;

/// For a function that the profile lacks, LLVM lists a nameless, empty record.
pub(super) fn write_missing_function(out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "Function: : 0, 0, 0 sampled lines")?;
    writeln!(out, "No samples collected in the function's body")?;
    writeln!(out, "No inlined callsites in this function")
}

pub(super) fn write_function(out: &mut dyn Write, function: Function<'_>) -> io::Result<()> {
    out.write_all(b"Function: ")?;
    function.context().write_text(&mut *out)?;
    // The records whose lists of inlinees are open, each with the vtables of its call sites.
    let mut open: Vec<Vtables<'_>> = Vec::new();
    let mut records = function.record().walk().peekable();
    while let Some(record) = records.next() {
        let indent = 4 * record.depth();
        let mut head = function.head();
        if let Some(caller) = open.last_mut() {
            head = 0;
            write_vtables_before(out, indent - 2, caller, Some(record.call_site()))?;
            pad(out, indent - 2)?;
            write!(out, "{}: inlined callee: ", record.call_site())?;
            out.write_all(&record.name().to_text())?;
        }
        let (with_lines, with_inlinees) = split_vtables(record);
        write_body(out, record, head, with_lines)?;
        pad(out, indent)?;
        let next_depth = records.peek().map_or(0, Record::depth);
        if next_depth > record.depth() {
            writeln!(out, "Samples collected in inlined callsites {{")?;
            open.push(with_inlinees);
        } else {
            writeln!(out, "No inlined callsites in this function")?;
        }
        while open.len() > next_depth
            && let Some(mut vtables) = open.pop()
        {
            write_vtables_before(out, 4 * open.len() + 2, &mut vtables, None)?;
            pad(out, 4 * open.len())?;
            writeln!(out, "}}")?;
        }
    }
    Ok(())
}

/// The vtable counts to list among the record's lines, and those to list among its inlinees. A
/// location that has both a line and an inlinee is in both.
fn split_vtables(record: Record<'_>) -> (Vtables<'_>, Vtables<'_>) {
    let mut with_lines = Vtables::new();
    let mut with_inlinees = Vtables::new();
    if record.vtables().next().is_none() {
        return (with_lines, with_inlinees);
    }
    let lines: BTreeSet<_> = record.lines().map(|line| line.location()).collect();
    let call_sites: BTreeSet<_> = record
        .inlinees()
        .map(|inlinee| inlinee.call_site())
        .collect();
    for (location, name, count) in record.vtables() {
        let is_call_site = call_sites.contains(&location);
        if is_call_site {
            with_inlinees
                .entry(location)
                .or_default()
                .push((name, count));
        }
        if !is_call_site || lines.contains(&location) {
            with_lines.entry(location).or_default().push((name, count));
        }
    }
    (with_lines, with_inlinees)
}

/// Writes a record's own lines.
fn write_body(
    out: &mut dyn Write,
    record: Record<'_>,
    head: u64,
    mut vtables: Vtables<'_>,
) -> io::Result<()> {
    let indent = 4 * record.depth();
    let lines = record.lines().count();
    out.write_all(b": ")?;
    if record.checksum() != 0 {
        writeln!(out, "CFG checksum {}", record.checksum())?;
    }
    writeln!(out, "{}, {head}, {lines} sampled lines", record.total())?;
    pad(out, indent)?;
    if lines == 0 && vtables.is_empty() {
        return writeln!(out, "No samples collected in the function's body");
    }
    writeln!(out, "Samples collected in the function's body {{")?;
    for line in record.lines() {
        write_vtables_before(out, indent + 2, &mut vtables, Some(line.location()))?;
        pad(out, indent + 2)?;
        write_line(out, line)?;
    }
    write_vtables_before(out, indent + 2, &mut vtables, None)?;
    pad(out, indent)?;
    writeln!(out, "}}")
}

fn write_line(out: &mut dyn Write, line: Line<'_>) -> io::Result<()> {
    write!(out, "{}: {}", line.location(), line.count())?;
    for (index, (name, count)) in line.calls().enumerate() {
        out.write_all(if index == 0 { b", calls: " } else { b" " })?;
        out.write_all(&name.to_text())?;
        write!(out, ":{count}")?;
    }
    out.write_all(b"\n")
}

/// Takes out and writes the vtables that come `before` a location, or all.
fn write_vtables_before(
    out: &mut dyn Write,
    indent: usize,
    vtables: &mut Vtables<'_>,
    before: Option<Location>,
) -> io::Result<()> {
    while let Some(site) = vtables.first_entry()
        && before.is_none_or(|before| *site.key() < before)
    {
        pad(out, indent)?;
        write!(out, "{}: vtables: ", site.key())?;
        for (name, count) in site.remove() {
            out.write_all(&name.to_text())?;
            write!(out, ":{count} ")?;
        }
        out.write_all(b"\n")?;
    }
    Ok(())
}
