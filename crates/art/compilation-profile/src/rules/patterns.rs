//! The distinct patterns of some rules, and finding those that match a name.

use dex_index::Method;
use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::glob;
use super::matcher::{ClassMatches, Matcher};
use super::rule::Rule;
use crate::error::Result;
use crate::model::flags::Flags;

/// Distinct patterns with their united flags. A pattern's id is its position.
pub(super) struct Patterns<'r> {
    flags: IndexMap<&'r str, Flags, RandomState>,
    matcher: Matcher<'r>,
}

impl<'r> Patterns<'r> {
    pub(super) fn new(rules: impl Iterator<Item = &'r Rule>) -> Result<Self> {
        let mut flags: IndexMap<&str, Flags, RandomState> = IndexMap::default();
        for rule in rules {
            *flags.entry(&rule.pattern).or_default() |= rule.flags;
        }
        let matcher = Matcher::new(&flags.keys().copied().collect::<Vec<_>>())?;
        Ok(Self { flags, matcher })
    }

    pub(super) fn len(&self) -> usize {
        self.flags.len()
    }

    pub(super) fn id(&self, rule: &Rule) -> Option<usize> {
        self.flags.get_index_of(&*rule.pattern)
    }

    pub(super) fn flags(&self, id: usize) -> Flags {
        self.flags[id]
    }

    pub(super) fn is_literal(&self, id: usize) -> bool {
        self.flags
            .get_index(id)
            .is_some_and(|(pattern, _)| glob::is_literal(pattern))
    }

    pub(super) fn search(&self) -> Search<'_> {
        Search {
            matcher: &self.matcher,
            last_class: self.matcher.class(""),
            member: String::new(),
        }
    }
}

/// Looks up names one after another, which is quickest when those of a class come together.
pub(super) struct Search<'p> {
    matcher: &'p Matcher<'p>,
    last_class: ClassMatches<'p>,
    member: String,
}

impl Search<'_> {
    fn enter(&mut self, class: &str) {
        if !self.last_class.is_for(class) {
            self.last_class = self.matcher.class(class);
        }
    }

    /// The class rules that match a descriptor.
    pub(super) fn class(&mut self, class: &str) -> &[usize] {
        self.enter(class);
        &self.last_class.class_rules
    }

    /// The method rules that match a method.
    pub(super) fn method(&mut self, method: &Method<'_>) -> impl Iterator<Item = usize> {
        self.enter(method.class());
        self.member.clear();
        self.member.extend([method.name(), method.signature()]);
        self.last_class.method_rules(&self.member)
    }
}
