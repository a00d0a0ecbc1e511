//! Proving that no flag is accepted and ignored.
//!
//! A tool's test gives one [`Case`] for each flag of each subcommand. [`check`] runs them, and fails
//! if the tool's definition has a flag without one.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// A command line, and a flag with its value to add to it. If the line has the flag already, the
/// value is replaced. Words are split at spaces; further flags may follow the one under test.
#[derive(Clone, Copy, Debug)]
#[allow(dead_code, reason = "not every tool has a flag of each kind")]
pub(crate) enum Case<'a> {
    /// The flag changes standard output, a file or the exit code, and is no usage error.
    Changes(&'a str, &'a str),
    /// The flag changes only what is said on standard error, which is its purpose.
    Says(&'a str, &'a str),
    /// The command fails with a message that names the flag.
    Refused(&'a str, &'a str),
    /// By its contract the flag leaves the result as it is; the third field says why.
    Neutral(&'a str, &'a str, &'a str),
    /// The flag needs more than this harness gives; the third field names the test that has it.
    TestedIn(&'a str, &'a str, &'a str),
}

#[derive(Clone, PartialEq)]
struct Outcome {
    code: Option<i32>,
    stdout: Vec<u8>,
    files: BTreeMap<PathBuf, Vec<u8>>,
}

/// Runs `cases` with `program`, each in a new folder that `prepare` fills with inputs.
pub(crate) fn check(
    program: &str,
    mut definition: clap::Command,
    prepare: impl Fn(&Path),
    cases: &[Case<'_>],
) {
    definition.build();
    let mut untested = BTreeSet::new();
    collect_flags(&definition, "", &mut untested);
    let mut failures = Vec::new();
    let mut plain_runs = HashMap::new();
    for case in cases {
        let (Case::Changes(line, flag)
        | Case::Says(line, flag)
        | Case::Refused(line, flag)
        | Case::Neutral(line, flag, _)
        | Case::TestedIn(line, flag, _)) = *case;
        let name = flag.split([' ', '=']).next().unwrap();
        untested.remove(&flag_key(&definition, line, name));
        if matches!(case, Case::TestedIn(..)) {
            continue;
        }
        let (plain, plain_said) = plain_runs.entry(line).or_insert_with(|| {
            let words: Vec<&str> = line.split_whitespace().collect();
            let first = run(program, &prepare, &words);
            let second = run(program, &prepare, &words);
            assert!(first.0 == second.0, "`{line}` differs from run to run");
            first
        });
        let (flagged, said) = run(program, &prepare, &with_flag(line, flag));
        let is_usage_error = said.contains("Usage:") || said.contains("try '--help'");
        let holds = match case {
            Case::Changes(..) => flagged != *plain && !is_usage_error,
            Case::Says(..) => flagged == *plain && said != *plain_said,
            Case::Refused(..) => {
                flagged.code != Some(0) && said.contains(name.trim_start_matches('-'))
            }
            _ => flagged == *plain,
        };
        if !holds {
            failures.push(format!("{case:?} does not hold; it said: {said}"));
        }
    }
    failures.extend(untested.iter().map(|flag| format!("no case for {flag}")));
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

/// Adds the key of each flag of `command` and its subcommands.
fn collect_flags(command: &clap::Command, path: &str, keys: &mut BTreeSet<String>) {
    for arg in command.get_arguments() {
        if !arg.is_positional() && !matches!(arg.get_id().as_str(), "help" | "version") {
            keys.insert(key(path, arg));
        }
    }
    for subcommand in command.get_subcommands() {
        if subcommand.get_name() != "help" {
            collect_flags(subcommand, subcommand.get_name(), keys);
        }
    }
}

/// A global flag needs one case, not one for each subcommand.
fn key(subcommand: &str, arg: &clap::Arg) -> String {
    let subcommand = if arg.is_global_set() { "" } else { subcommand };
    let name = arg.get_long().unwrap_or(arg.get_id().as_str());
    format!("{subcommand} --{name}")
}

fn flag_key(definition: &clap::Command, line: &str, flag: &str) -> String {
    let first_word = line.split(' ').next().unwrap();
    let (path, command) = match definition.find_subcommand(first_word) {
        Some(subcommand) => (subcommand.get_name(), subcommand),
        None => ("", definition),
    };
    let name = flag.trim_start_matches('-');
    let arg = command.get_arguments().find(|arg| {
        arg.get_long() == Some(name) || arg.get_short().is_some_and(|c| name == c.to_string())
    });
    key(
        path,
        arg.unwrap_or_else(|| panic!("`{line}` has no {flag}")),
    )
}

fn with_flag<'a>(line: &'a str, flag: &'a str) -> Vec<&'a str> {
    let mut words: Vec<&str> = line.split_whitespace().collect();
    let added: Vec<&str> = flag.split_whitespace().collect();
    let end = words.iter().position(|&word| word == "--");
    let end = end.unwrap_or(words.len());
    let replaced = match words[..end].iter().position(|&word| word == added[0]) {
        Some(start) => start..start + 2,
        None => end..end,
    };
    words.splice(replaced, added);
    words
}

/// What a run leaves behind, and what it said on standard error.
fn run(program: &str, prepare: impl Fn(&Path), words: &[&str]) -> (Outcome, String) {
    let folder = tempfile::tempdir().unwrap();
    prepare(folder.path());
    let output = Command::new(program)
        .current_dir(&folder)
        .args(words)
        .stdin(Stdio::null())
        .output()
        .unwrap();
    let mut files = BTreeMap::new();
    for path in pgokit_fs::files_below(folder.path()) {
        let path = path.unwrap();
        let name = path.strip_prefix(&folder).unwrap().to_owned();
        files.insert(name, fs::read(path).unwrap());
    }
    // Some tools print absolute paths, and each run has a folder of its own.
    let own_folder = folder.path().to_str().unwrap();
    let stdout = bstr::ByteSlice::replace(&output.stdout[..], own_folder, ".");
    let outcome = Outcome {
        code: output.status.code(),
        stdout,
        files,
    };
    let said = String::from_utf8_lossy(&output.stderr).replace(own_folder, ".");
    (outcome, said)
}
