//! One rule.

use std::fmt;

use crate::model::flags::Flags;

/// One line of a rule file. It displays as its flags and pattern.
#[derive(Clone, Debug)]
pub struct Rule {
    pub(super) source: usize,
    pub(super) line: u64,
    pub(super) flags: Flags,
    pub(super) pattern: Box<str>,
    pub(super) has_inline_caches: bool,
}

impl Rule {
    /// Which file it is from: 0 for the first that was added, and so on.
    pub fn source(&self) -> usize {
        self.source
    }

    /// Its line, counting from 1.
    pub fn line(&self) -> u64 {
        self.line
    }

    /// The flags that it gives. A class rule has none.
    pub fn flags(&self) -> Flags {
        self.flags
    }

    /// The rule without flags and inline caches.
    pub fn pattern(&self) -> &str {
        &self.pattern
    }

    /// Whether it names methods rather than classes.
    pub fn is_for_methods(&self) -> bool {
        !self.flags.is_empty()
    }

    /// Whether it ended in `+` and inline caches, which compiling leaves out.
    pub fn has_inline_caches(&self) -> bool {
        self.has_inline_caches
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.flags.letters(), self.pattern)
    }
}

/// The class of a pattern, and the `name(parameters)result` of a method.
pub(super) fn split(pattern: &str) -> (&str, Option<&str>) {
    match pattern.split_once("->") {
        Some((class, member)) => (class, Some(member)),
        None => (pattern, None),
    }
}
