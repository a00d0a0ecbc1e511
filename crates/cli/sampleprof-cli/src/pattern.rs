//! Searching the text of a context as it streams by, since it can be far larger than the profile.

use std::io::{self, Write};

use anyhow::Result;
use regex_automata::hybrid::LazyStateID;
use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::nfa::thompson;
use regex_automata::util::{start, syntax};
use sample_profile::Context;

/// The memory that one compiled expression may take.
const SIZE_LIMIT: usize = 10 << 20;
const NEVER_GIVES_UP: &str = "the automaton has no quit bytes and may always clear its cache";

pub(crate) struct Pattern {
    dfa: DFA,
    cache: Cache,
}

impl Pattern {
    /// A POSIX extended expression.
    pub(crate) fn posix(expression: &str) -> Result<Self> {
        Self::new(&from_posix(expression))
    }

    /// Exactly `text`.
    pub(crate) fn literal(text: &str) -> Result<Self> {
        Self::new(&text.bytes().map(literal).collect::<String>())
    }

    fn new(expression: &str) -> Result<Self> {
        let parsed = syntax::parse_with(
            expression,
            &syntax::Config::new().unicode(false).utf8(false),
        )?;
        let config = thompson::Config::new()
            .utf8(false)
            .nfa_size_limit(Some(SIZE_LIMIT));
        let nfa = thompson::Compiler::new()
            .configure(config)
            .build_from_hir(&parsed)?;
        let dfa = DFA::builder()
            .configure(DFA::config().skip_cache_capacity_check(true))
            .build_from_nfa(nfa)?;
        Ok(Self {
            cache: dfa.create_cache(),
            dfa,
        })
    }

    /// Whether it matches anywhere in the text of `context`.
    pub(crate) fn is_in(&mut self, context: &Context) -> bool {
        let state = self
            .dfa
            .start_state(&mut self.cache, &start::Config::new())
            .expect(NEVER_GIVES_UP);
        let mut search = Search {
            pattern: self,
            state,
        };
        let is_undecided = context.write_text(&mut search).is_ok();
        let mut state = search.state;
        if is_undecided {
            state = self
                .dfa
                .next_eoi_state(&mut self.cache, state)
                .expect(NEVER_GIVES_UP);
        }
        state.is_match()
    }
}

/// Takes text until the answer is known, and then no more.
struct Search<'a> {
    pattern: &'a mut Pattern,
    state: LazyStateID,
}

impl Write for Search<'_> {
    fn write(&mut self, text: &[u8]) -> io::Result<usize> {
        let Pattern { dfa, cache } = self.pattern;
        for &byte in text {
            self.state = dfa
                .next_state(cache, self.state, byte)
                .expect(NEVER_GIVES_UP);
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

/// Respells a POSIX extended expression in the syntax of `regex-automata`. In POSIX a backslash only ever
/// quotes, and not at all within brackets; `{` is special only before a digit.
fn from_posix(pattern: &str) -> String {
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

fn literal(byte: u8) -> String {
    if byte.is_ascii_alphanumeric() {
        char::from(byte).to_string()
    } else {
        format!("\\x{byte:02x}")
    }
}

#[cfg(test)]
mod tests {
    use sample_profile::Name;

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
            let mut finds =
                |name: &str| compiled.is_in(&Context::new([], Name::new(name.as_bytes())));
            assert!(finds(hit) && !finds(miss), "{pattern}");
        }
    }

    #[test]
    fn a_match_may_span_the_pieces_of_a_long_context() {
        let context = format!("a:1 @ {}z", "b:2 @ ".repeat(30_000))
            .parse()
            .unwrap();
        assert!(
            Pattern::posix("^a:1 @ (b:2 @ )+z$")
                .unwrap()
                .is_in(&context)
        );
        assert!(Pattern::literal("@ z").unwrap().is_in(&context));
        assert!(!Pattern::literal("b.2").unwrap().is_in(&context));
    }
}
