//! `--function` and `--no-function`.

use anyhow::Result;
use pgokit_cli::{note, usage_error};
use regex::bytes::{Regex, RegexBuilder};
use sample_profile::{Function, Name, Profile};

pub(super) struct Filter {
    keep: Option<Pattern>,
    drop: Option<Pattern>,
}

impl Filter {
    pub(super) fn new(keep: Option<&str>, drop: Option<&str>) -> Result<Self> {
        let compile = |flag, pattern: Option<&str>| {
            pattern
                .filter(|pattern| !pattern.is_empty())
                .map(|pattern| Pattern::new(flag, pattern))
                .transpose()
        };
        Ok(Self {
            keep: compile("--function", keep)?,
            drop: compile("--no-function", drop)?,
        })
    }

    pub(super) fn apply(&self, profile: &mut Profile) {
        if self.keep.is_some() || self.drop.is_some() {
            let before = profile.len();
            profile.retain(|function| {
                self.keep.iter().all(|keep| keep.matches(function))
                    && !self.drop.iter().any(|drop| drop.matches(function))
            });
            note(format_args!(
                "filtered out {} of {before} functions",
                before - profile.len()
            ));
        }
    }
}

struct Pattern {
    regex: Regex,
    /// A GUID can only be matched by taking the pattern as one exact name.
    guid: u64,
}

impl Pattern {
    fn new(flag: &str, pattern: &str) -> Result<Self> {
        let regex = RegexBuilder::new(&from_posix(pattern))
            .unicode(false)
            .build();
        let regex = regex.map_err(|error| {
            usage_error(format!(
                "{flag}={pattern} is not a valid expression: {error}"
            ))
        })?;
        Ok(Self {
            regex,
            guid: Name::new(pattern.as_bytes()).guid(),
        })
    }

    fn matches(&self, function: Function<'_>) -> bool {
        let names = || function.frames().map(|(name, _)| name);
        names().any(|name| name.as_bytes().is_none() && name.guid() == self.guid)
            || names().any(|name| name.as_bytes().is_some())
                && self.regex.is_match(&function.context().to_text())
    }
}

/// Respells a POSIX extended expression for the `regex` crate. In POSIX a backslash only ever
/// quotes, and not at all within brackets; `{` is special only before a digit.
fn from_posix(pattern: &str) -> String {
    let literal = |byte: u8| {
        if byte.is_ascii_alphanumeric() {
            char::from(byte).to_string()
        } else {
            format!("\\x{byte:02x}")
        }
    };
    let (mut rest, mut out) = (pattern.as_bytes(), String::new());
    // Within brackets, how many members there have been.
    let mut members: Option<usize> = None;
    while !rest.is_empty() {
        let named_class = rest
            .strip_prefix(b"[:")
            .and_then(|inner| inner.windows(2).position(|pair| pair == b":]"));
        let verbatim = |len: usize| (len, String::from_utf8_lossy(&rest[..len]).into_owned());
        let (len, text) = match (members, rest) {
            (None, [b'[', b'^', ..]) => verbatim(2),
            (None, [b'\\', quoted, ..]) => (2, literal(*quoted)),
            (None, [b'{', b'0'..=b'9', ..]) => verbatim(1),
            (None, [byte @ (b'{' | 0x80..), ..]) => (1, literal(*byte)),
            (None, _) | (Some(1..), [b']', ..] | [b'-', ..=b'\\' | b'^'.., ..]) => verbatim(1),
            (Some(_), _) => {
                named_class.map_or_else(|| (1, literal(rest[0])), |name| verbatim(name + 4))
            }
        };
        members = match (members, rest[0]) {
            (None, b'[') => Some(0),
            (None, _) | (Some(1..), b']') => None,
            (Some(count), _) => Some(count + 1),
        };
        out += &text;
        rest = &rest[len..];
    }
    out
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_mean_what_they_do_in_posix() {
        for (pattern, hit, miss) in [
            (r"^\d\.", "d.", "1."),
            (r"a[\]b", r"a\b", "a]b"),
            ("^[]x-]+$", "]-x", "y"),
            ("^[^[:digit:]a-c]$", "d", "b"),
            ("^{l}x{2}$", "{l}xx", "{l}x"),
            ("[[&&]é", "&é", "aé"),
        ] {
            let regex = Pattern::new("--function", pattern).unwrap().regex;
            assert!(
                regex.is_match(hit.as_bytes()) && !regex.is_match(miss.as_bytes()),
                "{pattern}"
            );
        }
    }
}
