//! Turns the argument forms of .NET's System.CommandLine into those of clap.

use std::ffi::OsString;

use clap::{Arg, ArgAction, Command};

fn boolean(word: &str) -> Option<bool> {
    word.to_ascii_lowercase().parse().ok()
}

/// Accepts `--count:3`, `-c:3`, `-?`, and `true` or `false` after a switch.
pub(crate) fn rewrite(command: &Command, args: Vec<OsString>) -> Vec<OsString> {
    let mut rest = args.into_iter().peekable();
    let mut result: Vec<OsString> = rest.next().into_iter().collect();
    let mut switches = Vec::new();
    while let Some(word) = rest.next() {
        let Some((flags, attached)) = word.to_str().and_then(|word| split(command, word)) else {
            result.push(if word == "-?" { "--help".into() } else { word });
            continue;
        };
        for (i, flag) in flags.iter().enumerate() {
            let name = format!("--{}", flag.get_long().unwrap_or_default());
            let attached = attached.filter(|_| i + 1 == flags.len());
            if matches!(flag.get_action(), ArgAction::SetTrue)
                && attached.is_none_or(|value| boolean(value).is_some())
            {
                let is_value = |next: &OsString| {
                    i + 1 == flags.len() && next.to_str().and_then(boolean).is_some()
                };
                let value = attached
                    .map(OsString::from)
                    .or_else(|| rest.next_if(is_value));
                switches.retain(|earlier| *earlier != name);
                if value.is_none_or(|value| value.eq_ignore_ascii_case("true")) {
                    switches.push(name);
                }
                continue;
            }
            // Joined, so that a value that looks like a flag stays a value.
            let value = attached
                .map(OsString::from)
                .or_else(|| rest.next_if(|_| flag.get_action().takes_values()));
            let mut joined = OsString::from(name);
            joined.extend(value.into_iter().flat_map(|value| ["=".into(), value]));
            result.push(joined);
        }
    }
    result.splice(
        result.len().min(1)..result.len().min(1),
        switches.into_iter().map(OsString::from),
    );
    result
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
    let (mut letters, mut flags) = (word.strip_prefix('-')?.chars(), Vec::new());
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
