//! What `compile` reports.

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::OnceLock;

use compilation_profile::Flags;
use compilation_profile::rules::{Compiled, NearestMiss, Obfuscation, Rule, Rules};
use dex_index::App;
use serde::Serialize;

use crate::text::{Lazy, count, percent, printable};

#[derive(Serialize)]
pub(super) struct Report<'a> {
    pub(super) rules: usize,
    pub(super) matched_rules: usize,
    pub(super) match_percent: f64,
    pub(super) methods: usize,
    pub(super) hot_methods: usize,
    pub(super) classes: usize,
    pub(super) warnings: Vec<String>,
    pub(super) sources: Vec<Source>,
    pub(super) unmatched: Lazy<'a, Unmatched<'a>>,
    /// Every rule, on request.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) counts: Option<Lazy<'a, Count<'a>>>,
}

#[derive(Serialize)]
pub(super) struct Source {
    pub(super) file: String,
    pub(super) rules: usize,
    pub(super) matched_rules: usize,
}

#[derive(Serialize)]
pub(super) struct Unmatched<'a> {
    pub(super) file: &'a str,
    pub(super) line: u64,
    pub(super) rule: String,
    pub(super) nearest: Option<String>,
}

#[derive(Serialize)]
pub(super) struct Count<'a> {
    pub(super) file: &'a str,
    pub(super) line: u64,
    pub(super) rule: String,
    pub(super) matches: u64,
}

/// What a report is made from.
pub(super) struct Facts<'a> {
    pub(super) rules: &'a Rules,
    pub(super) compiled: &'a Compiled,
    pub(super) app: &'a App,
    files: Vec<String>,
    nearest: OnceLock<NearestMiss<'a>>,
}

impl<'a> Facts<'a> {
    pub(super) fn new(
        paths: &[PathBuf],
        rules: &'a Rules,
        compiled: &'a Compiled,
        app: &'a App,
    ) -> Self {
        Self {
            rules,
            compiled,
            app,
            files: paths
                .iter()
                .map(|path| path.display().to_string())
                .collect(),
            nearest: OnceLock::new(),
        }
    }

    fn outcomes(&self) -> impl Iterator<Item = (&Rule, u64)> {
        self.rules
            .all()
            .iter()
            .zip(self.compiled.matches.iter().copied())
    }

    pub(super) fn report(&self, with_counts: bool) -> Report<'_> {
        let mut sources: Vec<_> = self
            .files
            .iter()
            .map(|file| Source {
                file: file.clone(),
                rules: 0,
                matched_rules: 0,
            })
            .collect();
        for (rule, matches) in self.outcomes() {
            sources[rule.source()].rules += 1;
            sources[rule.source()].matched_rules += usize::from(matches > 0);
        }
        let (rules, matched_rules) = (
            self.rules.all().len(),
            sources.iter().map(|source| source.matched_rules).sum(),
        );
        let unmatched = |(rule, _): (&Rule, u64)| Unmatched {
            file: &self.files[rule.source()],
            line: rule.line(),
            rule: rule.to_string(),
            nearest: self
                .nearest
                .get_or_init(|| NearestMiss::new(self.app))
                .find(rule),
        };
        let counted = |(rule, matches): (&Rule, u64)| Count {
            file: &self.files[rule.source()],
            line: rule.line(),
            rule: rule.to_string(),
            matches,
        };
        let profile = &self.compiled.profile;
        Report {
            rules,
            matched_rules,
            match_percent: percent(matched_rules, rules),
            methods: profile
                .dexes()
                .map(|dex| dex.count_methods(Flags::ALL))
                .sum(),
            hot_methods: profile.count_hot_methods(),
            classes: profile.count_classes(),
            warnings: self.warnings(),
            sources,
            unmatched: Lazy::new(move || {
                self.outcomes()
                    .filter(|&(_, matches)| matches == 0)
                    .map(unmatched)
            }),
            counts: with_counts.then(|| Lazy::new(move || self.outcomes().map(counted))),
        }
    }

    fn warnings(&self) -> Vec<String> {
        let obfuscation = self.compiled.obfuscation.map(|sign| match sign {
            Obfuscation::Rules(number) => format!(
                "the rules look recorded from an obfuscated build: {number} of them use names that a shrinker made up, which \
                 change from build to build; record them without obfuscation and compile with --map"
            ),
            _ => "the app looks obfuscated and the rules do not: give its mapping with --map".to_owned(),
        });
        obfuscation
            .into_iter()
            .chain(
                self.rules
                    .all()
                    .is_empty()
                    .then(|| "there are no rules".to_owned()),
            )
            .collect()
    }
}

impl Report<'_> {
    /// Rounded down, since rounding up would call a set with one stale rule a perfect match.
    pub(super) fn rounded_percent(&self) -> f64 {
        (self.match_percent * 10.0).floor() / 10.0
    }

    pub(super) fn write_text(&self, shown: usize, out: &mut dyn Write) -> io::Result<()> {
        for Count {
            file,
            line,
            rule,
            matches,
        } in self.counts.iter().flat_map(Lazy::iter)
        {
            writeln!(out, "{matches:>7}  {}:{line}: {rule}", printable(file))?;
        }
        for Unmatched {
            file,
            line,
            rule,
            nearest,
        } in self.unmatched.iter().take(shown)
        {
            writeln!(out, "{}:{line}: unmatched: {rule}", printable(file))?;
            nearest.map_or(Ok(()), |nearest| {
                writeln!(out, "    nearest: {}", printable(&nearest))
            })?;
        }
        if let hidden @ 1.. = (self.rules - self.matched_rules).saturating_sub(shown) {
            writeln!(out, "... and {hidden} more; --all-unmatched lists them")?;
        }
        for source in self.sources.iter().filter(|_| self.sources.len() > 1) {
            writeln!(
                out,
                "{}: {} of {} matched",
                printable(&source.file),
                source.matched_rules,
                count(source.rules, "rule")
            )?;
        }
        let rate = self.rounded_percent();
        write!(
            out,
            "matched {} of {} ({rate:.1}%): ",
            self.matched_rules,
            count(self.rules, "rule")
        )?;
        writeln!(
            out,
            "{} ({} hot), {}",
            count(self.methods, "method"),
            self.hot_methods,
            count(self.classes, "class")
        )
    }
}
