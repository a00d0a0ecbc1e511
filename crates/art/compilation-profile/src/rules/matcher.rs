//! Finding the rules that match a class or method without trying them all.
//!
//! A literal rule is found by hashing. Any other is filed under one piece of literal text that every
//! match must contain, the rarest among the rules. An automaton finds those pieces in a name, and
//! only the rules filed under them are tried.

use std::cmp::Reverse;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use foldhash::HashMap;
use indexmap::IndexMap;

use super::glob;
use super::rule::split;
use crate::error::{Error, Result};

/// Literal text that every match of a pattern must contain.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Anchor<'a> {
    /// The whole class.
    Class(&'a str),
    InClass(&'a [u8]),
    InMember(&'a [u8]),
}

fn anchors(pattern: &str) -> impl Iterator<Item = Anchor<'_>> {
    /// Longer pieces would only make the automaton larger.
    const LONGEST: usize = 64;
    fn pieces(text: &str) -> impl Iterator<Item = &[u8]> {
        let pieces = text
            .split(['*', '?', '(', ')'])
            .filter(|piece| !piece.is_empty());
        pieces.map(|piece| &piece.as_bytes()[piece.len().saturating_sub(LONGEST)..])
    }
    let (class, member) = split(pattern);
    let mut anchors = Vec::new();
    if glob::is_literal(class) {
        anchors.push(Anchor::Class(class));
    } else {
        anchors.extend(pieces(class).map(Anchor::InClass));
    }
    anchors.extend(pieces(member.unwrap_or_default()).map(Anchor::InMember));
    anchors.into_iter()
}

/// Patterns filed under pieces of text.
struct Pieces {
    automaton: AhoCorasick,
    filed: Vec<Vec<usize>>,
}

impl Pieces {
    fn new(filed: IndexMap<&[u8], Vec<usize>>) -> Result<Self> {
        let automaton = AhoCorasick::builder()
            .kind(Some(AhoCorasickKind::NoncontiguousNFA))
            .build(filed.keys());
        let automaton =
            automaton.map_err(|error| Error::limit(format!("too many wildcard rules: {error}")))?;
        Ok(Self {
            automaton,
            filed: filed.into_values().collect(),
        })
    }

    fn candidates(&self, text: &str) -> impl Iterator<Item = usize> + use<'_> {
        let mut found = Vec::new();
        if !self.filed.is_empty() {
            found.extend(
                self.automaton
                    .find_overlapping_iter(text)
                    .map(|found| found.pattern().as_usize()),
            );
            found.sort_unstable();
            found.dedup();
        }
        found
            .into_iter()
            .flat_map(|piece| self.filed[piece].iter().copied())
    }
}

#[derive(Default)]
struct ClassBucket<'a> {
    literal_methods: HashMap<&'a str, usize>,
    others: Vec<usize>,
}

/// An index of distinct patterns, which it knows by position.
pub(super) struct Matcher<'a> {
    patterns: Vec<(&'a str, Option<&'a str>)>,
    by_class: HashMap<&'a str, ClassBucket<'a>>,
    in_class: Pieces,
    in_member: Pieces,
    /// Patterns that are all wildcards.
    unanchored: Vec<usize>,
}

/// What is left to try for the methods of one class.
pub(super) struct ClassMatches<'m> {
    matcher: &'m Matcher<'m>,
    class: String,
    /// The class rules that match.
    pub(super) class_rules: Vec<usize>,
    literal_methods: Option<&'m HashMap<&'m str, usize>>,
    /// Method rules whose class part matches.
    method_rules: Vec<usize>,
}

impl<'a> Matcher<'a> {
    pub(super) fn new(patterns: &[&'a str]) -> Result<Self> {
        /// A class piece is looked for once per class, not per method, so it is preferred unless
        /// more rules than this share it.
        const FEW: usize = 8;
        let mut sharers: HashMap<Anchor<'_>, usize> = HashMap::default();
        for anchor in patterns
            .iter()
            .filter(|pattern| !glob::is_literal(pattern))
            .flat_map(|pattern| anchors(pattern))
        {
            *sharers.entry(anchor).or_default() += 1;
        }
        let rank = |anchor: &Anchor<'_>| match *anchor {
            Anchor::Class(_) => (sharers[anchor].max(FEW), Reverse(usize::MAX)),
            Anchor::InClass(piece) => (sharers[anchor].max(FEW), Reverse(piece.len())),
            Anchor::InMember(piece) => (sharers[anchor].max(FEW + 1), Reverse(piece.len())),
        };
        let mut by_class: HashMap<_, ClassBucket<'_>> = HashMap::default();
        let mut in_class = IndexMap::new();
        let mut in_member = IndexMap::new();
        let mut unanchored = Vec::new();
        for (id, pattern) in patterns.iter().enumerate() {
            match (glob::is_literal(pattern), split(pattern)) {
                (true, (class, Some(member))) => {
                    by_class
                        .entry(class)
                        .or_default()
                        .literal_methods
                        .insert(member, id);
                }
                (true, (class, None)) => by_class.entry(class).or_default().others.push(id),
                (false, _) => match anchors(pattern).min_by_key(rank) {
                    Some(Anchor::Class(class)) => {
                        by_class.entry(class).or_default().others.push(id)
                    }
                    Some(Anchor::InClass(piece)) => {
                        in_class.entry(piece).or_insert_with(Vec::new).push(id)
                    }
                    Some(Anchor::InMember(piece)) => {
                        in_member.entry(piece).or_insert_with(Vec::new).push(id)
                    }
                    None => unanchored.push(id),
                },
            }
        }
        let patterns = patterns.iter().map(|pattern| split(pattern)).collect();
        Ok(Self {
            patterns,
            by_class,
            in_class: Pieces::new(in_class)?,
            in_member: Pieces::new(in_member)?,
            unanchored,
        })
    }

    pub(super) fn class(&self, class: &str) -> ClassMatches<'_> {
        let bucket = self.by_class.get(class);
        let listed = bucket
            .into_iter()
            .flat_map(|bucket| &bucket.others)
            .chain(&self.unanchored)
            .copied();
        let matching = listed
            .chain(self.in_class.candidates(class))
            .filter(|&id| glob::matches(self.patterns[id].0, class));
        let (class_rules, method_rules) = matching.partition(|&id| self.patterns[id].1.is_none());
        let literal_methods = bucket.map(|bucket| &bucket.literal_methods);
        ClassMatches {
            matcher: self,
            class: class.to_owned(),
            class_rules,
            literal_methods,
            method_rules,
        }
    }
}

impl ClassMatches<'_> {
    pub(super) fn is_for(&self, class: &str) -> bool {
        self.class == class
    }

    /// The rules that match the method `name(parameters)result` of this class.
    pub(super) fn method_rules<'s>(&'s self, member: &'s str) -> impl Iterator<Item = usize> + 's {
        let patterns = &self.matcher.patterns;
        let by_member = self
            .matcher
            .in_member
            .candidates(member)
            .filter(|&id| glob::matches(patterns[id].0, &self.class));
        let candidates = self.method_rules.iter().copied().chain(by_member);
        let wild = candidates.filter(move |&id| {
            patterns[id]
                .1
                .is_some_and(|pattern| glob::matches_member(pattern, member))
        });
        self.literal_methods
            .and_then(|methods| methods.get(member))
            .copied()
            .into_iter()
            .chain(wild)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn finds_what_trying_every_rule_finds(
            patterns in prop::collection::btree_set(r"(L|\*\*)[ab/*?]{0,3};?(->[ab*?]{1,2}\((I|\*\*)?\)(V|\*))?", 1..60),
            class in "L[ab/]{1,3};",
            member in r"[ab]{1,2}\(I?\)V",
        ) {
            let patterns: Vec<_> = patterns.iter().map(String::as_str).collect();
            let matcher = Matcher::new(&patterns).unwrap();
            let matches = matcher.class(&class);
            let mut found: Vec<_> = matches.class_rules.iter().copied().chain(matches.method_rules(&member)).collect();
            found.sort_unstable();
            let fits = |(own, method): (&str, Option<&str>)| glob::matches(own, &class) && method.is_none_or(|own| glob::matches_member(own, &member));
            let expected: Vec<_> = (0..patterns.len()).filter(|&id| fits(split(patterns[id]))).collect();
            prop_assert_eq!(found, expected);
        }
    }
}
