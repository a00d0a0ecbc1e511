//! Turns the argument forms of .NET's System.CommandLine into those of clap.

use std::ffi::{OsStr, OsString};

use clap::{Arg, ArgAction, Command};

fn boolean(word: &OsStr) -> Option<bool> {
    word.to_str()?.to_ascii_lowercase().parse().ok()
}

/// Accepts `--count:3`, `-c:3`, `-?`, and `true` or `false` after a switch.
pub(crate) fn rewrite(command: &Command, args: Vec<OsString>) -> Vec<OsString> {
    let mut rest = args.into_iter().peekable();
    let program = rest.next();
    let mut switches: Vec<OsString> = Vec::new();
    let mut result = Vec::new();
    while let Some(word) = rest.next() {
        let Some((flags, attached)) = word.to_str().and_then(|word| split(command, word)) else {
            result.push(if word == "-?" { "--help".into() } else { word });
            continue;
        };
        for (index, flag) in flags.iter().enumerate() {
            let name = format!("--{}", flag.get_long().unwrap_or_default());
            // In a bundle such as `-rc3`, only the last flag can have a value.
            let is_last = index + 1 == flags.len();
            let mut value = attached.filter(|_| is_last).map(OsString::from);
            let is_switch = matches!(flag.get_action(), ArgAction::SetTrue);
            if value.is_none() && is_last {
                let takes_value = flag.get_action().takes_values();
                value = rest.next_if(|next| takes_value || is_switch && boolean(next).is_some());
            }
            let setting = value.as_deref().map_or(Some(true), boolean);
            if is_switch && let Some(is_on) = setting {
                // The last setting wins.
                switches.retain(|earlier| *earlier != *name);
                if is_on {
                    switches.push(name.into());
                }
                continue;
            }
            // Joined, so that a value that looks like a flag stays a value.
            let mut joined = OsString::from(name);
            if let Some(value) = value {
                joined.push("=");
                joined.push(value);
            }
            result.push(joined);
        }
    }
    program.into_iter().chain(switches).chain(result).collect()
}

/// The known flags in `word`, and the value attached to the last.
fn split<'c, 'w>(command: &'c Command, word: &'w str) -> Option<(Vec<&'c Arg>, Option<&'w str>)> {
    if let Some(long) = word.strip_prefix("--") {
        let (name, value) = long
            .split_once(['=', ':'])
            .map_or((long, None), |(name, value)| (name, Some(value)));
        let is_named = |flag: &&Arg| {
            flag.get_long() == Some(name)
                || flag
                    .get_all_aliases()
                    .is_some_and(|all| all.contains(&name))
        };
        return Some((vec![command.get_arguments().find(is_named)?], value));
    }
    let mut letters = word.strip_prefix('-')?.chars();
    let mut flags = Vec::new();
    loop {
        let letter = letters.next()?;
        let flag = command
            .get_arguments()
            .find(|flag| flag.get_short() == Some(letter))?;
        flags.push(flag);
        let rest = letters.as_str();
        if rest.is_empty() || rest.starts_with(['=', ':']) || flag.get_action().takes_values() {
            return Some((
                flags,
                (!rest.is_empty()).then(|| rest.strip_prefix(['=', ':']).unwrap_or(rest)),
            ));
        }
    }
}

#[cfg(test)]
mod tests {
    fn rewritten(line: &str) -> String {
        let words = super::rewrite(&crate::command(), line.split(' ').map(Into::into).collect());
        words.join(" ".as_ref()).into_string().unwrap()
    }

    #[test]
    fn dotnet_forms_become_claps() {
        assert_eq!(
            rewritten("x -c:3 --base:C:\\a -rw False"),
            "x --recursive --count=3 --base=C:\\a"
        );
        assert_eq!(
            rewritten("x --note -r --warn=true -w -rc3"),
            "x --warn --recursive --note=-r --count=3"
        );
        assert_eq!(
            rewritten("x --noreconcile false --warn=maybe -? -z"),
            "x --warn=maybe --help -z"
        );
    }
}
