//! Folders of GCC's `.gcda` counts, and how much of them a build used. The layouts are those of GCC's `gcov-io.h`.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use pgokit_fs::Walk;
use pgokit_parse::Cursor;

use crate::error::{Error, InFile, Result};

const TAG_FUNCTION: u32 = 0x0100_0000;
const TAG_ARC_COUNTS: u32 = 0x01a1_0000;

/// GCC uses a function's counts if its identifier and its flow graph's checksum are unchanged.
type FunctionKey = (u32, u32);

/// The files below `folder` with this extension.
pub(crate) fn files_in(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let entries = Walk::new(folder)
        .include_hidden(true)
        .follow_links(false)
        .flatten();
    entries
        .map(|entry| entry.path)
        .filter(|path| path.extension().is_some_and(|own| own == extension))
        .collect()
}

/// Removes the counts below `folder`, and nothing else.
pub(crate) fn remove_counts(folder: &Path) -> Result<()> {
    for path in files_in(folder, "gcda") {
        fs::remove_file(&path).in_file(&path)?;
    }
    Ok(())
}

/// Replaces the counts below `to` with those below `from`.
pub(crate) fn copy_folder(from: &Path, to: &Path) -> Result<()> {
    let mut copies = HashSet::new();
    for path in files_in(from, "gcda") {
        let copy = to.join(path.strip_prefix(from).unwrap_or(&path));
        fs::create_dir_all(copy.with_file_name("")).in_file(to)?;
        pgokit_fs::write_atomic(&copy, &fs::read(&path).in_file(&path)?).in_file(&copy)?;
        copies.insert(copy);
    }
    for old in files_in(to, "gcda")
        .into_iter()
        .filter(|path| !copies.contains(path))
    {
        fs::remove_file(&old).in_file(&old)?;
    }
    Ok(())
}

/// The share of the counts in `profile` whose functions are in the notes files below `build`.
pub(crate) fn applied_share(profile: &Path, build: &Path) -> Result<f64> {
    let mut compiled = HashSet::new();
    for path in files_in(build, "gcno") {
        add_noted_functions(&fs::read(&path).in_file(&path)?, &mut compiled);
    }
    let mut total = 0.0;
    let mut applied = 0.0;
    for path in files_in(profile, "gcda") {
        let counts = counts_by_function(&fs::read(&path).in_file(&path)?);
        for (function, count) in counts.map_err(Error::profile).in_file(&path)? {
            total += count;
            if compiled.contains(&function) {
                applied += count;
            }
        }
    }
    Ok(if total > 0.0 { applied / total } else { 0.0 })
}

fn function_key(record: &mut Cursor<'_>) -> Result<FunctionKey, pgokit_parse::Error> {
    let identifier = record.u32()?;
    let _checksum_of_file_and_line = record.u32()?;
    Ok((identifier, record.u32()?))
}

/// The header of a notes file changes from version to version, so this looks for the tag. A match
/// that is no tag only adds a key that no function has.
fn add_noted_functions(notes: &[u8], functions: &mut HashSet<FunctionKey>) {
    const TAG_AND_LENGTH: usize = 8;
    for at in notes.find_iter(&TAG_FUNCTION.to_le_bytes()) {
        let record = notes.get(at + TAG_AND_LENGTH..).unwrap_or_default();
        functions.extend(function_key(&mut Cursor::new(record)));
    }
}

fn counts_by_function(file: &[u8]) -> Result<Vec<(FunctionKey, f64)>, pgokit_parse::Error> {
    let mut cursor = Cursor::new(file);
    let _magic = cursor.u32()?;
    // "B22*" is GCC 12.2. From 12 on there is a checksum, and lengths count bytes, not words.
    let is_since_12 = cursor.u32()? >= u32::from_be_bytes(*b"B2\0\0");
    cursor.bytes(if is_since_12 { 8 } else { 4 })?;
    let mut functions: Vec<(FunctionKey, f64)> = Vec::new();
    // A lone zero may end the file.
    while cursor.rest().len() > 4 {
        let tag = cursor.u32()?;
        // A negative length stands for counters that are all zero, and are left out.
        let length = usize::try_from(cursor.u32()? as i32).unwrap_or(0);
        let mut record = cursor.take(if is_since_12 {
            length
        } else {
            length.saturating_mul(4)
        })?;
        if tag == TAG_FUNCTION && !record.is_empty() {
            functions.push((function_key(&mut record)?, 0.0));
        } else if tag == TAG_ARC_COUNTS
            && let Some((_, sum)) = functions.last_mut()
        {
            while !record.is_empty() {
                *sum += record.u64()? as f64;
            }
        }
    }
    Ok(functions)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn file(version: &[u8; 4], words: &[u32]) -> Vec<u8> {
        let head = [u32::from_be_bytes(*b"gcda"), u32::from_be_bytes(*version)];
        head.iter()
            .chain(words)
            .flat_map(|word| word.to_le_bytes())
            .collect()
    }

    #[test]
    fn both_layouts_are_read_and_damage_is_an_error() {
        let old = file(
            b"B14*",
            &[
                0,
                TAG_FUNCTION,
                3,
                7,
                8,
                9,
                TAG_ARC_COUNTS,
                4,
                5,
                0,
                6,
                0,
                0,
            ],
        );
        let new = file(
            b"B22*",
            &[
                0,
                0,
                TAG_FUNCTION,
                12,
                7,
                8,
                9,
                TAG_ARC_COUNTS,
                16,
                5,
                0,
                6,
                0,
                0,
            ],
        );
        for bytes in [&old, &new] {
            assert_eq!(counts_by_function(bytes).unwrap(), [((7, 9), 11.0)]);
            assert!(counts_by_function(&bytes[..bytes.len() - 12]).is_err());
        }
    }
}
