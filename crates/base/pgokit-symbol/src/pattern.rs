//! Choosing functions by their names.

use std::fmt::Display;
use std::io::{self, Write};

use regex_automata::hybrid::LazyStateID;
use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::nfa::thompson;
use regex_automata::util::{start, syntax};

use crate::error::{Error, ErrorKind};

/// The memory that one compiled expression may take.
const SIZE_LIMIT: usize = 10 << 20;
const NEVER_GIVES_UP: &str = "the automaton has no quit bytes and may always clear its cache";

/// An unanchored search in names. Searching needs `&mut`, because the automaton is built lazily.
#[derive(Clone, Debug)]
pub struct Pattern {
    text: String,
    dfa: DFA,
    cache: Cache,
}

impl Pattern {
    /// A POSIX extended expression, which is what `llvm::Regex` takes.
    pub fn posix(expression: &str) -> Result<Self, Error> {
        Self::compile(expression, &from_posix(expression))
    }

    /// Exactly `text`.
    pub fn literal(text: &str) -> Result<Self, Error> {
        Self::compile(text, &text.bytes().map(literal).collect::<String>())
    }

    fn compile(text: &str, expression: &str) -> Result<Self, Error> {
        fn invalid(cause: impl Display) -> Error {
            ErrorKind::Pattern(cause.to_string()).into()
        }
        let on_bytes = syntax::Config::new().unicode(false).utf8(false);
        let parsed = syntax::parse_with(expression, &on_bytes).map_err(invalid)?;
        let bounded = thompson::Config::new()
            .utf8(false)
            .nfa_size_limit(Some(SIZE_LIMIT));
        let nfa = thompson::Compiler::new()
            .configure(bounded)
            .build_from_hir(&parsed)
            .map_err(invalid)?;
        let dfa = DFA::builder()
            .configure(DFA::config().skip_cache_capacity_check(true))
            .build_from_nfa(nfa)
            .map_err(invalid)?;
        Ok(Self {
            text: text.to_owned(),
            cache: dfa.create_cache(),
            dfa,
        })
    }

    /// The pattern as it was given.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Whether it matches anywhere in `name`.
    pub fn is_in(&mut self, name: &[u8]) -> bool {
        self.is_in_stream(&|out| out.write_all(name))
    }

    /// Whether it matches anywhere in the text that `write` produces, which is never held whole.
    /// Writing fails as soon as the answer is known.
    pub fn is_in_stream(&mut self, write: &dyn Fn(&mut dyn Write) -> io::Result<()>) -> bool {
        let start = self.dfa.start_state(&mut self.cache, &start::Config::new());
        let mut search = Search {
            state: start.expect(NEVER_GIVES_UP),
            pattern: self,
        };
        let is_decided = write(&mut search).is_err();
        let state = search.state;
        if is_decided {
            return state.is_match();
        }
        let at_end = self.dfa.next_eoi_state(&mut self.cache, state);
        at_end.expect(NEVER_GIVES_UP).is_match()
    }
}

/// llvm-profdata's `--function` and `--no-function`. The default keeps everything.
#[derive(Clone, Debug, Default)]
pub struct NameFilter {
    keep: Option<Pattern>,
    drop: Option<Pattern>,
}

impl NameFilter {
    /// Keeps only what `pattern` matches.
    #[must_use]
    pub fn keep(mut self, pattern: Pattern) -> Self {
        self.keep = Some(pattern);
        self
    }

    /// Drops what `pattern` matches, even if the other pattern keeps it.
    #[must_use]
    pub fn drop(mut self, pattern: Pattern) -> Self {
        self.drop = Some(pattern);
        self
    }

    /// Whether it has no pattern.
    pub fn is_empty(&self) -> bool {
        self.keep.is_none() && self.drop.is_none()
    }

    /// Whether a function stays. `matches` tells whether a pattern matches that function.
    pub fn accepts(&mut self, mut matches: impl FnMut(&mut Pattern) -> bool) -> bool {
        self.keep.as_mut().is_none_or(&mut matches) && !self.drop.as_mut().is_some_and(matches)
    }
}

/// Takes text until the answer is known, and then no more.
struct Search<'a> {
    pattern: &'a mut Pattern,
    state: LazyStateID,
}

impl Write for Search<'_> {
    fn write(&mut self, text: &[u8]) -> io::Result<usize> {
        let Pattern { dfa, cache, .. } = self.pattern;
        for &byte in text {
            let next = dfa.next_state(cache, self.state, byte);
            self.state = next.expect(NEVER_GIVES_UP);
            if self.state.is_match() || self.state.is_dead() {
                return Ok(0);
            }
        }
        Ok(text.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Respells a POSIX extended expression in the syntax of `regex-automata`. In POSIX a backslash
/// only ever quotes, and `{` is special only before a digit.
fn from_posix(pattern: &str) -> String {
    let mut out = String::new();
    let mut rest = pattern.as_bytes();
    while let Some(&byte) = rest.split_off_first() {
        match byte {
            b'[' => respell_brackets(&mut rest, &mut out),
            b'\\' if !rest.is_empty() => {
                out += &literal(rest[0]);
                rest = &rest[1..];
            }
            b'{' if !rest.first().is_some_and(u8::is_ascii_digit) => out += &literal(byte),
            0x80.. => out += &literal(byte),
            _ => out.push(byte.into()),
        }
    }
    out
}

/// Respells a bracket expression, whose `[` has been read. There a backslash is an ordinary member,
/// and so are a `]` that comes first and a `-` that comes first or last.
fn respell_brackets(rest: &mut &[u8], out: &mut String) {
    out.push('[');
    if let [b'^', after @ ..] = *rest {
        out.push('^');
        *rest = after;
    }
    let mut is_first = true;
    while !rest.is_empty() {
        let length = named_class_length(rest).unwrap_or(1);
        let (member, after) = rest.split_at(length);
        *rest = after;
        match *member {
            [b']'] if !is_first => return out.push(']'),
            [b'-'] if !is_first && !after.starts_with(b"]") => out.push('-'),
            [byte] => *out += &literal(byte),
            _ => *out += &String::from_utf8_lossy(member),
        }
        is_first = false;
    }
}

/// The length of a class such as `[:digit:]` at the start of `text`.
fn named_class_length(text: &[u8]) -> Option<usize> {
    let name_length = memchr::memmem::find(text.strip_prefix(b"[:")?, b":]")?;
    Some(name_length + "[::]".len())
}

fn literal(byte: u8) -> String {
    if byte.is_ascii_alphanumeric() {
        char::from(byte).to_string()
    } else {
        format!("\\x{byte:02x}")
    }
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
            let mut compiled = Pattern::posix(pattern).unwrap();
            assert!(compiled.is_in(hit.as_bytes()), "{pattern}");
            assert!(!compiled.is_in(miss.as_bytes()), "{pattern}");
        }
        assert!(Pattern::posix("[a").is_err());
    }

    #[test]
    fn a_match_may_span_several_writes() {
        let write = |out: &mut dyn Write| {
            out.write_all(b"a:1 @")?;
            out.write_all(b" z")
        };
        assert!(Pattern::posix("^a:1 @ z$").unwrap().is_in_stream(&write));
        assert!(!Pattern::literal("a.1").unwrap().is_in_stream(&write));
    }
}
