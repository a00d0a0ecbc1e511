//! What became of some rules, as text and JSON.

use std::cell::LazyCell;
use std::fmt;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use compilation_profile::Flags;
use compilation_profile::rules::{Compiled, NearestMiss, Outcome, OutcomeCounts, Rule, Rules};
use serde::Serialize;

use crate::text::{Lazy, count, percent, percent_down, printable};

/// Where rules came from.
#[derive(Clone, Copy)]
pub(crate) enum Sources<'a> {
    Files(&'a [PathBuf]),
    /// They were made from this profile, and so have no lines.
    Profile(&'a Path),
}

/// How many unmatched rules the text lists.
#[derive(Clone, Copy)]
pub(crate) enum Listing {
    FirstFew,
    All,
}

#[derive(Serialize)]
pub(crate) struct Report<'a> {
    pub(super) rules: usize,
    pub(super) matched_rules: usize,
    match_percent: f64,
    pub(super) stale_rules: usize,
    pub(super) removed_rules: usize,
    pub(super) inlined_rules: usize,
    pub(super) merged_rules: usize,
    #[serde(flatten)]
    pub(super) profile: Option<ProfileCounts>,
    pub(super) warnings: Vec<String>,
    pub(super) sources: Vec<Source>,
    /// The stale rules, then the others.
    pub(super) unmatched: Lazy<'a, Unmatched<'a>>,
    /// Every rule, on request.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) counts: Option<Lazy<'a, Count<'a>>>,
}

#[derive(Serialize)]
pub(super) struct ProfileCounts {
    pub(super) methods: usize,
    hot_methods: usize,
    pub(super) classes: usize,
    /// Whether there was a mapping to sort unmatched rules by.
    #[serde(skip)]
    has_mapping: bool,
}

#[derive(Serialize)]
pub(super) struct Source {
    pub(super) file: String,
    pub(super) rules: usize,
    pub(super) matched_rules: usize,
}

/// A rule and its place, as which it displays.
#[derive(Serialize)]
pub(super) struct PlacedRule<'a> {
    pub(super) file: &'a str,
    pub(super) line: Option<u64>,
    pub(super) rule: String,
}

impl fmt::Display for PlacedRule<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "{}:{line}", printable(self.file)),
            None => write!(f, "{}", printable(self.file)),
        }
    }
}

#[derive(Serialize)]
pub(super) struct Unmatched<'a> {
    #[serde(flatten)]
    pub(super) rule: PlacedRule<'a>,
    status: &'static str,
    /// The class that it was merged into, or the method that it was inlined into.
    into: Option<&'a str>,
    pub(super) nearest: Option<String>,
    #[serde(skip)]
    pub(super) outcome: Outcome<'a>,
}

#[derive(Serialize)]
pub(super) struct Count<'a> {
    #[serde(flatten)]
    pub(super) rule: PlacedRule<'a>,
    pub(super) matches: u64,
}

/// What a report is made from.
pub(crate) struct RuleResults<'a> {
    rules: &'a Rules,
    outcomes: &'a [Outcome<'a>],
    files: Vec<String>,
    has_lines: bool,
    /// Indexing the app takes time, so it waits for the first stale rule.
    nearest: LazyCell<NearestMiss<'a>, Box<dyn FnOnce() -> NearestMiss<'a> + 'a>>,
}

impl<'a> RuleResults<'a> {
    pub(crate) fn new(
        sources: Sources<'_>,
        rules: &'a Rules,
        outcomes: &'a [Outcome<'a>],
        index: impl FnOnce() -> NearestMiss<'a> + 'a,
    ) -> Self {
        let files = match sources {
            Sources::Files(paths) => paths
                .iter()
                .map(|path| path.display().to_string())
                .collect(),
            Sources::Profile(path) => vec![path.display().to_string()],
        };
        let has_lines = matches!(sources, Sources::Files(_));
        Self {
            rules,
            outcomes,
            files,
            has_lines,
            nearest: LazyCell::new(Box::new(index)),
        }
    }

    fn each(&self) -> impl Iterator<Item = (&Rule, Outcome<'_>)> {
        self.rules.all().iter().zip(self.outcomes.iter().copied())
    }

    fn placed(&self, rule: &Rule) -> PlacedRule<'_> {
        PlacedRule {
            file: &self.files[rule.source()],
            line: self.has_lines.then_some(rule.line()),
            rule: rule.to_string(),
        }
    }

    fn unmatched(&self) -> impl Iterator<Item = Unmatched<'_>> {
        let stale = self
            .each()
            .filter(|(_, outcome)| *outcome == Outcome::Stale);
        let explained = self
            .each()
            .filter(|(_, outcome)| !matches!(outcome, Outcome::Stale | Outcome::Matched(_)));
        stale.chain(explained).map(|(rule, outcome)| Unmatched {
            rule: self.placed(rule),
            status: outcome.as_str(),
            into: match outcome {
                Outcome::Merged(target) | Outcome::Inlined(target) => Some(target),
                _ => None,
            },
            nearest: if outcome == Outcome::Stale {
                self.nearest.find(rule)
            } else {
                None
            },
            outcome,
        })
    }

    pub(crate) fn report(&self, with_counts: bool) -> Report<'_> {
        let no_rules = |file: &String| Source {
            file: file.clone(),
            rules: 0,
            matched_rules: 0,
        };
        let mut sources: Vec<_> = self.files.iter().map(no_rules).collect();
        for (rule, outcome) in self.each() {
            sources[rule.source()].rules += 1;
            sources[rule.source()].matched_rules += usize::from(outcome.matches() > 0);
        }
        let counts = OutcomeCounts::of(self.outcomes);
        let all_counts = || {
            self.each().map(|(rule, outcome)| Count {
                rule: self.placed(rule),
                matches: outcome.matches(),
            })
        };
        Report {
            rules: counts.total(),
            matched_rules: counts.matched,
            match_percent: percent(counts.matched, counts.total()),
            stale_rules: counts.stale,
            removed_rules: counts.removed,
            inlined_rules: counts.inlined,
            merged_rules: counts.merged,
            profile: None,
            warnings: Vec::new(),
            sources,
            unmatched: Lazy::new(|| self.unmatched()),
            counts: with_counts.then(|| Lazy::new(all_counts)),
        }
    }
}

impl Report<'_> {
    pub(super) fn with_profile(self, compiled: &Compiled<'_>) -> Self {
        let profile = &compiled.profile;
        let counts = ProfileCounts {
            methods: profile
                .dexes()
                .map(|dex| dex.count_methods(Flags::ALL))
                .sum(),
            hot_methods: profile.count_hot_methods(),
            classes: profile.count_classes(),
            has_mapping: compiled.app.mapping().is_some(),
        };
        Self {
            profile: Some(counts),
            ..self
        }
    }

    /// A gate's refusal, with the place of the first stale rule.
    pub(crate) fn explain_refusal(&self, error: &compilation_profile::Error) -> anyhow::Error {
        match self.unmatched.iter().next() {
            Some(first) if first.outcome == Outcome::Stale && first.rule.line.is_some() => {
                anyhow::anyhow!("{error}; the first stale rule is at {}", first.rule)
            }
            _ => anyhow::anyhow!("{error}"),
        }
    }

    pub(crate) fn write_text(&self, listing: Listing, out: &mut dyn Write) -> io::Result<()> {
        for Count { rule, matches } in self.counts.iter().flat_map(Lazy::iter) {
            writeln!(out, "{matches:>7}  {rule}: {}", rule.rule)?;
        }
        self.write_unmatched(listing, out)?;
        if self.sources.len() > 1 {
            for source in &self.sources {
                let rules = count(source.rules, "rule");
                writeln!(
                    out,
                    "{}: {} of {rules} matched",
                    printable(&source.file),
                    source.matched_rules
                )?;
            }
        }
        let rate = percent_down(self.matched_rules, self.rules);
        write!(
            out,
            "matched {} of {} ({rate})",
            self.matched_rules,
            count(self.rules, "rule")
        )?;
        if let Some(profile) = &self.profile {
            let methods = count(profile.methods, "method");
            write!(
                out,
                ": {methods} ({} hot), {}",
                profile.hot_methods,
                count(profile.classes, "class")
            )?;
        }
        writeln!(out)?;
        if self.are_sorted() && self.matched_rules < self.rules {
            writeln!(
                out,
                "of the others: {} stale, {} removed, {} inlined, {} merged",
                self.stale_rules, self.removed_rules, self.inlined_rules, self.merged_rules
            )?;
        }
        Ok(())
    }

    /// Whether anything could tell one kind of unmatched rule from another.
    fn are_sorted(&self) -> bool {
        self.profile
            .as_ref()
            .is_none_or(|profile| profile.has_mapping)
    }

    fn write_unmatched(&self, listing: Listing, out: &mut dyn Write) -> io::Result<()> {
        const STALE_SHOWN: usize = 50;
        /// Fewer of these, since they call for nothing.
        const OTHERS_SHOWN: usize = 5;
        let shown = match listing {
            Listing::All => usize::MAX,
            Listing::FirstFew => STALE_SHOWN.min(self.stale_rules + OTHERS_SHOWN),
        };
        for Unmatched {
            rule,
            outcome,
            nearest,
            ..
        } in self.unmatched.iter().take(shown)
        {
            let what = if self.are_sorted() {
                outcome.to_string()
            } else {
                "unmatched".to_owned()
            };
            writeln!(out, "{rule}: {}: {}", printable(&what), rule.rule)?;
            if let Some(nearest) = nearest {
                writeln!(out, "    nearest: {}", printable(&nearest))?;
            }
        }
        let hidden = (self.rules - self.matched_rules).saturating_sub(shown);
        if hidden > 0 {
            writeln!(out, "... and {hidden} more; --all-unmatched lists them")?;
        }
        Ok(())
    }
}
