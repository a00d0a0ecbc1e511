//! Telling whether rules and an app use the same names.

use std::fmt;

use dex_index::{App, Method};

use super::glob;
use super::outcome::Outcome;
use super::rule::{Rule, split};

/// A sign that the rules and the app do not use the same names. It displays as advice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Obfuscation {
    /// This many rules use names that a shrinker made up for some other build.
    Rules(usize),
    /// The app has such names, many rules match nothing, and no mapping was given.
    AppWithoutMapping,
}

impl fmt::Display for Obfuscation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Rules(count) => write!(
                f,
                "the rules look recorded from another obfuscated build: {count} of them use names that a \
                 shrinker made up, which change from build to build"
            ),
            Self::AppWithoutMapping => f.write_str(
                "the app looks obfuscated and the rules do not, and there is no mapping",
            ),
        }
    }
}

/// Whether `part` is a fifth of `whole` or more. Ordinary code has a few short names too.
fn is_many(part: usize, whole: usize) -> bool {
    part > 0 && part * 5 >= whole
}

/// Whether `part` is at most a twentieth of `whole`. All rules that R8 rewrote for a build exist in
/// it, and in another build most of their methods have other signatures.
fn is_few(part: usize, whole: usize) -> bool {
    part * 20 <= whole
}

/// Shrinkers name classes `a`, `b0` or `abc`, in packages as short. People start with a capital.
fn looks_made_up(class: &str) -> bool {
    let path = class
        .strip_prefix('L')
        .unwrap_or(class)
        .trim_end_matches(';');
    let (package, name) = path.rsplit_once('/').unwrap_or(("", path));
    let outer = name.split('$').next().unwrap_or(name);
    match outer.len() {
        1..=3 if outer.starts_with(|c: char| c.is_ascii_lowercase()) => true,
        1..=2 => package.len() <= 2 && outer != "R",
        _ => false,
    }
}

/// Whether the dex files define exactly this class or method.
fn is_defined(app: &App, pattern: &str) -> bool {
    let method = Method::parse(pattern);
    app.dexes().iter().any(|file| {
        let dex = file.dex();
        let Some(class) = dex
            .find_type(split(pattern).0)
            .filter(|&index| dex.find_class(index).is_some())
        else {
            return false;
        };
        method.as_ref().is_none_or(|method| {
            dex.find_method(class, method.name(), method.signature())
                .is_some()
        })
    })
}

/// Whether the mapping gives this class or method of the dex files another name.
fn is_renamed(app: &App, pattern: &str) -> bool {
    let (class, _) = split(pattern);
    app.original_type(class) != class
        || Method::parse(pattern)
            .is_some_and(|method| app.original_method(method.clone()).name() != method.name())
}

/// Whether the rules of one file use the names that R8 gave this very build.
pub(super) fn are_rewritten(rules: &[Rule], app: &App) -> bool {
    if app.mapping().is_none() {
        return false;
    }
    let mut undefined = 0;
    let mut has_new_name = false;
    for rule in rules {
        if is_defined(app, &rule.pattern) {
            has_new_name = has_new_name || is_renamed(app, &rule.pattern);
        } else {
            undefined += 1;
            if !is_few(undefined, rules.len()) {
                return false;
            }
        }
    }
    has_new_name
}

pub(super) fn detect(rules: &[Rule], outcomes: &[Outcome<'_>], app: &App) -> Option<Obfuscation> {
    let stale = outcomes
        .iter()
        .filter(|&&outcome| outcome == Outcome::Stale)
        .count();
    if is_few(stale, rules.len()) {
        return None;
    }
    let mut made_up = 0;
    for (rule, &outcome) in rules.iter().zip(outcomes) {
        let (class, _) = split(&rule.pattern);
        // Without a mapping, a made-up name may well match, and mean some other class.
        let is_suspect = outcome == Outcome::Stale || app.mapping().is_none();
        if is_suspect
            && glob::is_literal(class)
            && (looks_made_up(class) || app.original_type(class) != class)
        {
            made_up += 1;
        }
    }
    if is_many(made_up, rules.len()) {
        return Some(Obfuscation::Rules(made_up));
    }
    if app.mapping().is_some() || !is_many(stale, rules.len()) {
        return None;
    }
    let classes = || app.dexes().iter().flat_map(|file| file.dex().classes());
    let short_names = classes()
        .filter(|class| looks_made_up(class.descriptor()))
        .count();
    is_many(short_names, classes().count()).then_some(Obfuscation::AppWithoutMapping)
}
