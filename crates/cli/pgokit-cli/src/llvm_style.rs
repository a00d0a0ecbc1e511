//! LLVM's spelling of flags, rewritten into clap's: one dash or two, and `@file` for more arguments.

use std::collections::VecDeque;
use std::ffi::{OsStr, OsString};

use bstr::ByteSlice;
use clap::{Arg, ArgAction, Command};

use crate::response_files::{Quoting, ResponseFiles};

/// Lets every switch of `command` and its subcommands also take `=true`, `=false`, `=1` or `=0`,
/// and lets values be negative numbers.
///
/// As in LLVM, the last of repeated flags wins. That does not hold for the subcommands and long
/// flags in `own`, which LLVM lacks: there a second value is refused, so that none is dropped.
pub fn relax(command: Command, own: &[&str]) -> Command {
    let is_own_command = own.contains(&command.get_name());
    let relax_arg = |arg: Arg| {
        let id = arg.get_id().clone();
        let is_own = is_own_command || arg.get_long().is_some_and(|long| own.contains(&long));
        match arg.get_action() {
            ArgAction::SetTrue => switch_with_value(arg).overrides_with(id),
            _ if arg.is_positional() => arg,
            ArgAction::Set if !is_own => arg.allow_negative_numbers(true).overrides_with(id),
            action if action.takes_values() => arg.allow_negative_numbers(true),
            _ => arg,
        }
    };
    command
        .mut_args(relax_arg)
        .mut_subcommands(|subcommand| relax(subcommand, own))
}

fn switch_with_value(mut switch: Arg) -> Arg {
    if switch.get_default_values().is_empty() {
        switch = switch.default_value("false");
    }
    switch
        .action(ArgAction::Set)
        .num_args(0..=1)
        .require_equals(true)
        .default_missing_value("true")
        .value_parser(clap::builder::BoolishValueParser::new())
        .value_name("BOOL")
        .hide_default_value(true)
        .hide_possible_values(true)
}

/// Parses `args` after [`rewrite`]. The outer error is of a response file, and the inner is clap's.
pub fn parse<P: clap::FromArgMatches>(
    command: Command,
    args: Vec<OsString>,
) -> anyhow::Result<Result<P, clap::Error>> {
    let args = rewrite(&command, args)?;
    let matches = command.try_get_matches_from(args);
    Ok(matches.and_then(|matches| P::from_arg_matches(&matches)))
}

/// Expands response files in `args` and gives long flags their second dash. The first argument
/// is the program's name. Nothing after `--`, or from the start of a trailing command, is touched.
pub fn rewrite(command: &Command, args: Vec<OsString>) -> anyhow::Result<Vec<OsString>> {
    let mut built = command.clone();
    built.build();
    let mut command = &built;
    let mut pending = VecDeque::from(args);
    let mut done: Vec<OsString> = pending.pop_front().into_iter().collect();
    let mut response_files = ResponseFiles::new(Quoting::Gnu);
    let mut is_value = false;
    while let Some(arg) = response_files.next_argument(&mut pending)? {
        let bytes = arg.as_encoded_bytes();
        if std::mem::take(&mut is_value) {
            done.push(arg);
        } else if bytes.len() > 1 && bytes[0] == b'-' && bytes != b"--" {
            let (flag, takes_next) = respell(command, &arg);
            done.push(flag);
            is_value = takes_next;
        } else if let Some(subcommand) = command.find_subcommand(&arg) {
            command = subcommand;
            done.push(arg);
        } else {
            let last =
                bytes == b"--" || command.get_positionals().any(Arg::is_trailing_var_arg_set);
            done.push(arg);
            if last {
                done.extend(pending.drain(..));
            }
        }
    }
    Ok(done)
}

/// The flag as clap wants it, and whether the next argument is its value.
fn respell(command: &Command, flag: &OsStr) -> (OsString, bool) {
    let bytes = flag.as_encoded_bytes();
    let dashes = if bytes.starts_with(b"--") { 2 } else { 1 };
    let name = bytes[dashes..]
        .split_str("=")
        .next()
        .unwrap_or_default()
        .to_str_lossy();
    let long = command.get_arguments().find(|arg| {
        arg.get_long() == Some(&name)
            || arg
                .get_all_aliases()
                .is_some_and(|all| all.contains(&&*name))
    });
    let short = command.get_arguments().find(|arg| {
        arg.get_short()
            .is_some_and(|short| name == short.to_string())
    });
    let takes_next = !bytes.contains(&b'=')
        && long
            .or(short)
            .and_then(Arg::get_num_args)
            .is_some_and(|count| count.min_values() > 0);
    let mut respelled = OsString::new();
    // `-j4` is a short flag with its value, though `-output` is not.
    if dashes == 1 && (long.is_some() || name.bytes().skip(1).any(|byte| !byte.is_ascii_digit())) {
        respelled.push("-");
    }
    match flag.to_str() {
        Some(flag) if dashes == 2 && long.is_none() && short.is_some() => {
            respelled.push(&flag[1..])
        }
        _ => respelled.push(flag),
    }
    (respelled, takes_next)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rewritten(line: &str) -> anyhow::Result<String> {
        let output = Arg::new("output").short('o').long("output");
        let merge = Command::new("merge")
            .arg(output.clone())
            .arg(Arg::new("text").long("text").action(ArgAction::SetTrue));
        let record = Command::new("record")
            .arg(output)
            .arg(Arg::new("program").num_args(1..).trailing_var_arg(true));
        let command = relax(
            Command::new("tool").subcommands([merge, record]),
            &["record"],
        );
        let args = rewrite(&command, line.split(' ').map(OsString::from).collect())?;
        Ok(args.join(OsStr::new("|")).into_string().unwrap())
    }

    #[test]
    fn long_flags_gain_a_dash_but_values_do_not() {
        assert_eq!(
            rewritten("t merge -text -output=x -o -odd --o=y -o4 - -- -text").unwrap(),
            "t|merge|--text|--output=x|-o|-odd|-o=y|-o4|-|--|-text"
        );
    }

    #[test]
    fn a_recorded_command_is_left_alone() {
        assert_eq!(
            rewritten("t record -output x cc -text @y").unwrap(),
            "t|record|--output|x|cc|-text|@y"
        );
    }

    #[cfg(unix)]
    #[test]
    fn response_files_expand_within_a_limit() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("args");
        let line = format!("t merge @{} @missing", file.display());
        std::fs::write(&file, "\u{feff}-text 'a b'\r\nc\\ d #e").unwrap();
        assert_eq!(
            rewritten(&line).unwrap(),
            "t|merge|--text|a b|c d|#e|@missing"
        );
        std::fs::write(&file, format!("@{}", file.display())).unwrap();
        assert!(
            rewritten(&line)
                .unwrap_err()
                .to_string()
                .contains("limit of 16384")
        );
    }
}
