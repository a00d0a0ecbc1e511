//! The flags that `llvm-profdata merge` has for every kind of profile.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::Result;
use pgokit_fs::{FailureMode, InputList, ListSyntax, ListedInput};
use pgokit_symbol::{NameFilter, Pattern};

use crate::diagnostics::usage_error;
use crate::guard::{file_error, note_passed_over};
use crate::output::write_stdout;

/// The values of `--failure-mode`.
#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum Failure {
    /// If any is unreadable
    Any,
    /// If all are; others are skipped with a warning
    All,
    /// Never
    Warn,
}

impl From<Failure> for FailureMode {
    fn from(flag: Failure) -> Self {
        match flag {
            Failure::Any => Self::Any,
            Failure::All => Self::All,
            Failure::Warn => Self::Warn,
        }
    }
}

/// The plain inputs, and then those of `--weighted-input`.
pub fn named_inputs(plain: &[PathBuf], weighted: &[OsString]) -> Result<InputList> {
    let mut list = InputList::new();
    for path in plain {
        list.add(ListedInput::new(path));
    }
    for value in weighted {
        let input = ListedInput::parse_weighted(value.as_encoded_bytes());
        list.add(input.map_err(|error| {
            usage_error(format!("--weighted-input={}: {error}", value.display()))
        })?);
    }
    Ok(list)
}

/// The `named` inputs, and then those that `--input-files` lists.
pub fn all_inputs(mut named: InputList, input_files: Option<&Path>) -> Result<InputList> {
    if let Some(path) = input_files {
        named
            .add_list(path, ListSyntax::Weighted)
            .map_err(file_error)?;
    }
    Ok(named)
}

/// `--function` and `--no-function`. As in LLVM, an empty pattern is none.
pub fn name_filter(function: &Option<String>, no_function: &Option<String>) -> Result<NameFilter> {
    let compile = |flag: &str, text: &str| {
        Pattern::posix(text).map_err(|error| usage_error(format!("--{flag}={text} is {error}")))
    };
    let mut filter = NameFilter::default();
    if let Some(text) = function.as_deref().filter(|text| !text.is_empty()) {
        filter = filter.keep(compile("function", text)?);
    }
    if let Some(text) = no_function.as_deref().filter(|text| !text.is_empty()) {
        filter = filter.drop(compile("no-function", text)?);
    }
    Ok(filter)
}

/// `--dump-input-file-list`. Nothing is printed unless the whole list can be read.
pub fn dump_inputs(list: &InputList) -> Result<()> {
    let inputs = list
        .files()
        .collect::<Result<Vec<_>, _>>()
        .map_err(file_error)?;
    note_passed_over(list);
    write_stdout(|out| {
        for input in inputs {
            write!(out, "{},", input.weight)?;
            out.write_all(input.path.as_os_str().as_encoded_bytes())?;
            writeln!(out)?;
        }
        Ok(())
    })
}
