//! Writing AutoFDO, for GCC's `read_profile` in `auto-profile.cc`.

use std::io::Write;

use super::layout::{CALL_TARGETS, FUNCTIONS_TAG, MAGIC, MODULES_TAG, NAMES_TAG, SUMMARY_TAG};
use crate::Name;
use crate::error::{Error, Result};
use crate::format::binary::write::InlineeCounts;
use crate::format::write_options::GccVersion;
use crate::model::location::Location;
use crate::model::profile::{Function, Profile};
use crate::model::record::{Own, by_count};
use crate::storage::entry::{NameId, records};

/// Writes what `profile` has, as far as the format has a place for it.
pub(crate) fn write(profile: &Profile, out: &mut dyn Write, version: GccVersion) -> Result<()> {
    write_file(profile, out, version, 0, &[])
}

/// Writes what this major version of GCC needs.
pub(crate) fn write_for_gcc(profile: &Profile, out: &mut dyn Write, major: u32) -> Result<()> {
    let profile = profile.for_gcc(major);
    let idle = Vec::from_iter(profile.symbols());
    // GCC drops the counts of a function that was never entered.
    write_file(&profile, out, GccVersion::of_gcc(major), 1, &idle)
}

/// A function that has counts gets at least `least_head` entries, and each of `idle` an empty record.
fn write_file(
    profile: &Profile,
    out: &mut dyn Write,
    version: GccVersion,
    least_head: u64,
    idle: &[Name<'_>],
) -> Result<()> {
    const NO_SOURCE_FILE: u32 = u32::MAX;
    let is_v3 = version == GccVersion::V3;
    let mut names = Vec::new();
    if is_v3 {
        let source_files = 0;
        push_word(&mut names, source_files);
    }
    // GCC takes index 0 to mean no name, so the table starts with an empty one.
    push_word(&mut names, (1 + profile.names.len() + idle.len()) as u32);
    let all_names = profile.names().chain(idle.iter().copied());
    for name in std::iter::once(b"".into()).chain(all_names.map(|name| name.to_text())) {
        push_string(&mut names, &name, version);
        if is_v3 {
            push_word(&mut names, NO_SOURCE_FILE);
        }
    }

    let mut functions = Vec::new();
    let mut inlinee_counts = InlineeCounts::default();
    push_word(&mut functions, (profile.len() + idle.len()) as u32);
    for function in profile.functions() {
        let head = function
            .head()
            .max(least_head.min(function.record().total()));
        push_head(&mut functions, head, version);
        push_records(
            &mut functions,
            function,
            inlinee_counts.of(function.view.body),
        )?;
    }
    for id in (profile.names.len() as NameId..).take(idle.len()) {
        let (lines, inlinees) = (0, 0);
        push_head(&mut functions, 0, version);
        for word in [name_index(id), lines, inlinees] {
            push_word(&mut functions, word);
        }
    }

    out.write_all(MAGIC)?;
    out.write_all(&version.word().to_le_bytes())?;
    out.write_all(&[0; 4])?;
    if is_v3 {
        out.write_all(&summary_section(profile))?;
    }
    write_section(out, NAMES_TAG, &names)?;
    write_section(out, FUNCTIONS_TAG, &functions)?;
    write_section(out, MODULES_TAG, &[0; 4])
}

/// GCC takes its threshold for hot code from this.
fn summary_section(profile: &Profile) -> Vec<u8> {
    let summary = profile.summary();
    let mut out = Vec::new();
    push_word(&mut out, SUMMARY_TAG);
    for number in [
        summary.total,
        summary.max_count,
        summary.max_head,
        summary.lines,
        summary.functions,
        summary.cutoffs.len() as u64,
    ] {
        out.extend(number.to_le_bytes());
    }
    for cutoff in summary.cutoffs {
        push_word(&mut out, cutoff.share);
        out.extend(cutoff.min_count.to_le_bytes());
        out.extend(cutoff.lines.to_le_bytes());
    }
    out
}

fn write_section(out: &mut dyn Write, tag: u32, contents: &[u8]) -> Result<()> {
    let words = contents.len().div_ceil(4) as u32;
    out.write_all(&tag.to_le_bytes())?;
    out.write_all(&words.to_le_bytes())?;
    Ok(out.write_all(contents)?)
}

fn push_word(out: &mut Vec<u8>, word: u32) {
    out.extend(word.to_le_bytes());
}

fn push_head(out: &mut Vec<u8>, head: u64, version: GccVersion) {
    out.extend(head.to_le_bytes());
    if version == GccVersion::V3 {
        let time_stamp = 0_u64;
        out.extend(time_stamp.to_le_bytes());
    }
}

fn push_string(out: &mut Vec<u8>, text: &[u8], version: GccVersion) {
    let units = (text.len() + 1).div_ceil(version.string_unit());
    push_word(out, units as u32);
    let end = out.len() + units * version.string_unit();
    out.extend_from_slice(text);
    out.resize(end, 0);
}

/// A name's index in the table, which starts with the empty name.
fn name_index(id: NameId) -> u32 {
    id + 1
}

fn push_records(out: &mut Vec<u8>, function: Function<'_>, inlinee_counts: &[u32]) -> Result<()> {
    for (own, &inlinees) in records(function.view.body)
        .map(Own::new)
        .zip(inlinee_counts)
    {
        if own.record.depth() > 0 {
            push_word(out, pack(own.record.location, function)?);
        }
        push_word(out, name_index(own.record.name));
        push_word(out, own.lines().count() as u32);
        push_word(out, inlinees);
        for (line, targets) in own.lines() {
            push_word(out, pack(line.location, function)?);
            push_word(out, targets.len() as u32);
            out.extend(line.count.to_le_bytes());
            for target in by_count(targets) {
                push_word(out, CALL_TARGETS);
                out.extend(u64::from(name_index(target.name)).to_le_bytes());
                out.extend(target.count.to_le_bytes());
            }
        }
    }
    Ok(())
}

fn pack(location: Location, function: Function<'_>) -> Result<u32> {
    if location.line() > 0xffff || location.discriminator() > 0xffff {
        return Err(Error::unwritable(format!(
            "the GCC format has 16 bits each for a line and a discriminator, too few for {location} in {}",
            function.context()
        )));
    }
    Ok(location.line() << 16 | location.discriminator())
}
