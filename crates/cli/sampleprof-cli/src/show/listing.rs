//! A function's counts, in llvm-profdata's words.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use sample_profile::{Function, Location, Name, Record};

/// Writes one function. For a missing one, LLVM lists a nameless, empty record.
pub(super) fn write_one(out: &mut dyn Write, function: Option<Function<'_>>) -> io::Result<()> {
    out.write_all(b"Function: ")?;
    let Some(function) = function else {
        return out.write_all(b": 0, 0, 0 sampled lines\nNo samples collected in the function's body\nNo inlined callsites in this function\n");
    };
    function.context().write_text(&mut *out)?;
    // The records whose lists of inlinees are open, each with the vtables still to be written.
    let mut open: Vec<Vtables<'_>> = Vec::new();
    let mut records = function.record().walk().peekable();
    while let Some(record) = records.next() {
        let indent = 4 * record.depth();
        if let Some(caller) = open.last_mut() {
            write_vtables_before(out, indent - 2, caller, Some(record.call_site()))?;
            pad(out, indent - 2)?;
            write!(out, "{}: inlined callee: ", record.call_site())?;
            out.write_all(&record.name().to_text())?;
        }
        let vtables = write_body(
            out,
            record,
            if record.depth() == 0 {
                function.head()
            } else {
                0
            },
        )?;
        pad(out, indent)?;
        let next_depth = records.peek().map_or(0, Record::depth);
        if next_depth > record.depth() {
            writeln!(out, "Samples collected in inlined callsites {{")?;
            open.push(vtables);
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

type Vtables<'a> = BTreeMap<Location, Vec<(Name<'a>, u64)>>;

/// Writes a record's own lines, and gives the vtables that belong with its inlinees.
fn write_body<'a>(out: &mut dyn Write, record: Record<'a>, head: u64) -> io::Result<Vtables<'a>> {
    let (indent, lines) = (4 * record.depth(), record.lines().count());
    out.write_all(b": ")?;
    if record.checksum() != 0 {
        writeln!(out, "CFG checksum {}", record.checksum())?;
    }
    writeln!(out, "{}, {head}, {lines} sampled lines", record.total())?;
    let mut vtables = Vtables::new();
    record.vtables().for_each(|(location, name, count)| {
        vtables.entry(location).or_default().push((name, count))
    });
    let call_sites: BTreeSet<Location> = if vtables.is_empty() {
        BTreeSet::new()
    } else {
        record
            .inlinees()
            .map(|inlinee| inlinee.call_site())
            .collect()
    };
    let with_inlinees = vtables
        .iter()
        .filter(|(location, _)| call_sites.contains(location))
        .map(|(location, counts)| (*location, counts.clone()))
        .collect();
    let own_lines: BTreeSet<Location> = if vtables.is_empty() {
        BTreeSet::new()
    } else {
        record.lines().map(|line| line.location()).collect()
    };
    vtables.retain(|location, _| own_lines.contains(location) || !call_sites.contains(location));

    pad(out, indent)?;
    if lines == 0 && vtables.is_empty() {
        writeln!(out, "No samples collected in the function's body")?;
        return Ok(with_inlinees);
    }
    writeln!(out, "Samples collected in the function's body {{")?;
    for line in record.lines() {
        write_vtables_before(out, indent + 2, &mut vtables, Some(line.location()))?;
        pad(out, indent + 2)?;
        write!(out, "{}: {}", line.location(), line.count())?;
        for (index, (name, count)) in line.calls().enumerate() {
            out.write_all(if index == 0 { b", calls: " } else { b" " })?;
            out.write_all(&name.to_text())?;
            write!(out, ":{count}")?;
        }
        out.write_all(b"\n")?;
    }
    write_vtables_before(out, indent + 2, &mut vtables, None)?;
    pad(out, indent)?;
    writeln!(out, "}}")?;
    Ok(with_inlinees)
}

/// Takes out and writes the vtables that come `before` a location, or all.
fn write_vtables_before(
    out: &mut dyn Write,
    indent: usize,
    vtables: &mut Vtables<'_>,
    before: Option<Location>,
) -> io::Result<()> {
    while let Some(site) = vtables
        .first_entry()
        .filter(|site| before.is_none_or(|before| *site.key() < before))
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

/// Writes `count` spaces. A width in a format string may not pass 65,535.
pub(super) fn pad(out: &mut dyn Write, count: usize) -> io::Result<()> {
    const SPACES: [u8; 256] = [b' '; 256];
    (0..count)
        .step_by(SPACES.len())
        .try_for_each(|done| out.write_all(&SPACES[..SPACES.len().min(count - done)]))
}
