//! The inputs of a merge, listed lazily so that millions take no more memory than one.

use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use anyhow::Result;
use bstr::ByteSlice;
use pgokit_cli::{input_error, open_input, usage_error};
use pgokit_parse::Position;

use super::Args;

/// Far more than any path; a list whose lines end in CR alone counts as one line.
const MAX_LINE: u64 = 16 << 20;

/// A path and its weight.
type Weighted = (PathBuf, u64);

/// Every input file: the plain ones, the weighted ones, and then those of the list.
pub(super) fn list(args: &Args) -> Result<impl Iterator<Item = Result<Weighted>> + Send> {
    if args.inputs.is_empty() && args.weighted_input.is_empty() && args.input_files.is_none() {
        return Err(usage_error(
            "name at least one input; see `sampleprof merge --help`",
        ));
    }
    let from_flag = |value: &std::ffi::OsString| {
        weighted(value.as_encoded_bytes())
            .map_err(|cause| usage_error(format!("--weighted-input={}: {cause}", value.display())))
    };
    let weighted: Vec<Weighted> = args
        .weighted_input
        .iter()
        .map(from_flag)
        .collect::<Result<_>>()?;
    let listed = args
        .input_files
        .as_deref()
        .map(read_list)
        .transpose()?
        .into_iter()
        .flatten();
    let named = args
        .inputs
        .iter()
        .map(|path| (path.clone(), 1))
        .chain(weighted)
        .map(Ok)
        .chain(listed);
    Ok(named.flat_map(expand_folder))
}

fn expand_folder(input: Result<Weighted>) -> Box<dyn Iterator<Item = Result<Weighted>> + Send> {
    match input {
        Ok((folder, weight)) if folder.is_dir() => {
            let files = pgokit_fs::files_below(&folder);
            Box::new(files.map(move |file| {
                Ok((
                    file.map_err(|error| input_error(&folder, None, error))?,
                    weight,
                ))
            }))
        }
        other => Box::new(std::iter::once(other)),
    }
}

fn read_list(path: &Path) -> Result<impl Iterator<Item = Result<Weighted>> + Send> {
    let mut reader = BufReader::new(pgokit_parse::text::decode(open_input(path)?));
    let lines = std::iter::from_fn(move || {
        let mut line = Vec::new();
        match reader.by_ref().take(MAX_LINE).read_until(b'\n', &mut line) {
            Ok(0) => None,
            Ok(_) if line.contains(&0) => Some(Err("the line holds a NUL byte; this is no list of files, or is UTF-16 without a byte-order mark".into())),
            Ok(len) if len as u64 == MAX_LINE => Some(Err(format!("past the limit of {MAX_LINE} bytes in a line"))),
            Ok(_) => Some(Ok(line)),
            Err(error) => Some(Err(error.to_string())),
        }
    });
    Ok((1..).zip(lines).flat_map(move |(number, line)| {
        let entries: Vec<_> = match line {
            Ok(line) => line
                .split_str("\r")
                .filter_map(|entry| list_entry(entry.trim_ascii()).transpose())
                .collect(),
            Err(cause) => vec![Err(cause)],
        };
        entries.into_iter().map(move |entry| {
            entry.map_err(|cause| input_error(path, Some(Position::Line(number)), cause))
        })
    }))
}

fn list_entry(line: &[u8]) -> Result<Option<Weighted>, String> {
    match line {
        [] | [b'#', ..] => Ok(None),
        // A comma may also be part of a file's name.
        _ if line.contains(&b',') && !to_path(line).exists() => weighted(line).map(Some),
        _ => Ok(Some((to_path(line), 1))),
    }
}

fn weighted(text: &[u8]) -> Result<Weighted, String> {
    let (weight, path) = text.split_once_str(",").ok_or("expected WEIGHT,FILE")?;
    match weight.trim_ascii().to_str_lossy().parse() {
        Ok(weight @ 1..) => Ok((to_path(path.trim_ascii_start()), weight)),
        _ => Err(format!(
            "the weight {:?} is not a whole number of at least 1",
            weight.as_bstr()
        )),
    }
}

fn to_path(bytes: &[u8]) -> PathBuf {
    bytes.to_path_lossy().into_owned()
}
