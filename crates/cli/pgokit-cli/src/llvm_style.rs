//! LLVM's spelling of flags, rewritten into clap's: one dash or two, and `@file` for more arguments.

use std::collections::{HashSet, VecDeque};
use std::ffi::{OsStr, OsString};
use std::path::Path;

use bstr::ByteSlice;
use clap::{Arg, ArgAction, Command};

use crate::{input_error, read_text};

/// How much more text may be expanded again than once. It stops response files that name
/// themselves, or each other many times over.
const MAX_REPEATED_BYTES: usize = 16 << 10;

/// Lets every switch of `command` and its subcommands also take `=true`, `=false`, `=1` or `=0`,
/// lets values be negative numbers, and lets the last of repeated flags win.
pub fn relax(command: Command) -> Command {
    let relax_arg = |arg: Arg| match arg.get_action() {
        ArgAction::SetTrue => {
            let arg = if arg.get_default_values().is_empty() {
                arg.default_value("false")
            } else {
                arg
            };
            arg.action(ArgAction::Set)
                .num_args(0..=1)
                .require_equals(true)
                .default_missing_value("true")
                .value_parser(clap::builder::BoolishValueParser::new())
                .value_name("BOOL")
                .hide_default_value(true)
                .hide_possible_values(true)
        }
        action if action.takes_values() && !arg.is_positional() => arg.allow_negative_numbers(true),
        _ => arg,
    };
    command
        .args_override_self(true)
        .mut_args(relax_arg)
        .mut_subcommands(relax)
}

/// Expands response files in `args` and gives long flags their second dash. The first argument
/// is the program's name. Nothing after `--`, or from the start of a trailing command, is touched.
pub fn rewrite(command: &Command, args: Vec<OsString>) -> anyhow::Result<Vec<OsString>> {
    let mut built = command.clone();
    built.build();
    let mut command = &built;
    let mut pending = VecDeque::from(args);
    let mut done: Vec<OsString> = pending.pop_front().into_iter().collect();
    let (mut seen, mut allowance, mut is_value) = (HashSet::new(), MAX_REPEATED_BYTES, false);
    while let Some(arg) = pending.pop_front() {
        let bytes = arg.as_encoded_bytes();
        // As in LLVM, `@name` stays an ordinary argument if there is no such file.
        if let Some(path) = arg
            .to_str()
            .and_then(|arg| arg.strip_prefix('@'))
            .map(Path::new)
            && let Ok(text) = read_text(path)
        {
            if seen.insert(text.clone()) {
                allowance += text.len();
            } else {
                allowance = allowance.checked_sub(text.len()).ok_or_else(|| {
                    let cause = format!(
                        "past the limit of {MAX_REPEATED_BYTES} bytes of response files that are read again; does one name itself?"
                    );
                    input_error(path, None, cause)
                })?;
            }
            split_words(&text)
                .into_iter()
                .rev()
                .for_each(|word| pending.push_front(word));
        } else if std::mem::take(&mut is_value) {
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

/// Splits at white space, honouring quotes and backslashes. `#` starts no comment.
fn split_words(text: &[u8]) -> Vec<OsString> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<Vec<u8>>, None);
    let mut bytes = text.iter().copied();
    while let Some(byte) = bytes.next() {
        match (byte, quote) {
            (b'\\', _) if cfg!(not(windows)) => word
                .get_or_insert_default()
                .push(bytes.next().unwrap_or(byte)),
            (b'"' | b'\'', None) => {
                word.get_or_insert_default();
                quote = Some(byte);
            }
            (_, Some(open)) if byte == open => quote = None,
            (_, None) if byte.is_ascii_whitespace() => words.extend(word.take()),
            _ => word.get_or_insert_default().push(byte),
        }
    }
    words
        .into_iter()
        .chain(word)
        .map(|word| word.to_os_str_lossy().into_owned())
        .collect()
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
        let command = relax(Command::new("tool").subcommands([merge, record]));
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
