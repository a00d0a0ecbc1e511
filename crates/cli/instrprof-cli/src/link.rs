//! Under the name `llvm-profdata`, telling which kind of profile a command line is about.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, BufRead, Read};
use std::path::Path;

use pgokit_cli::is_standard_stream;
use pgokit_fs::{FileKind, InputList, ListSyntax, ListedInput};

use crate::cli::{Command, parse};

/// What a command line for `llvm-profdata` is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wanted {
    /// Instrumentation profiles, by a flag or by the content of an input.
    Instrumentation,
    /// Sample profiles, by the content of an input.
    Samples,
    /// The flags are not valid for `instrprof`.
    OtherFlags,
}

/// Looks at the flags in `args`, and then at the inputs until one is of a known kind. Nothing is
/// taken from standard input or from a pipe.
pub fn profiles_wanted(args: Vec<OsString>) -> Wanted {
    let Ok(Ok(cli)) = parse(args) else {
        return Wanted::OtherFlags;
    };
    let found = match &cli.command {
        Command::Merge(args) if !args.reading.instr => {
            of_merge(args.named_inputs().ok(), args.input_files.as_deref())
        }
        Command::Show(args) if !args.reading.instr => args.input.as_deref().and_then(of_file),
        Command::Overlap(args) if !args.reading.instr => {
            of_file(&args.base).or_else(|| of_file(&args.test))
        }
        _ => None,
    };
    found.unwrap_or(Wanted::Instrumentation)
}

fn of_merge(named: Option<InputList>, list: Option<&Path>) -> Option<Wanted> {
    let mut inputs = named?;
    match list {
        Some(path) if is_standard_stream(path) => {
            let head = pgokit_parse::text::read_all(&peek_stdin()[..]).ok()?;
            for (_, line) in pgokit_parse::text::lines(&head) {
                let unweighted =
                    |_| ListedInput::new(String::from_utf8_lossy(line.trim_ascii()).as_ref());
                inputs.add(ListedInput::parse_weighted(line).unwrap_or_else(unweighted));
            }
        }
        Some(path) if is_pipe(path) => return of_list(&inputs).or(Some(Wanted::Samples)),
        Some(path) => inputs.add_list(path, ListSyntax::Weighted).ok()?,
        None => {}
    }
    of_list(&inputs)
}

fn of_list(inputs: &InputList) -> Option<Wanted> {
    inputs
        .files()
        .flatten()
        .find_map(|input| of_file(&input.path))
}

fn of_file(path: &Path) -> Option<Wanted> {
    /// Enough to get past the comments atop a text profile.
    const HEAD: u64 = 1 << 16;
    let mut head = Vec::new();
    if is_standard_stream(path) {
        head = peek_stdin();
    } else if is_pipe(path) {
        // It cannot be looked at, and through this link it has always meant a sample profile.
        return Some(Wanted::Samples);
    } else {
        File::open(path)
            .ok()?
            .take(HEAD)
            .read_to_end(&mut head)
            .ok()?;
    }
    if instr_profile::is_instrumentation_profile(&head) {
        return Some(Wanted::Instrumentation);
    }
    let text = pgokit_parse::text::read_all(&head[..]).ok()?;
    (FileKind::detect(&text) == Some(FileKind::SampleProfile)).then_some(Wanted::Samples)
}

fn is_pipe(path: &Path) -> bool {
    path.metadata()
        .is_ok_and(|found| !found.is_file() && !found.is_dir())
}

/// The start of standard input, which stays in its buffer for the command to read.
fn peek_stdin() -> Vec<u8> {
    io::stdin()
        .lock()
        .fill_buf()
        .map(<[u8]>::to_vec)
        .unwrap_or_default()
}
