//! Why a rule matched nothing in a shrunk app.

use dex_index::{App, Mapping, Method, MethodOrigin, Usage};
use foldhash::{HashMap, HashSet};

use super::glob;
use super::outcome::Outcome;
use super::patterns::Patterns;
use super::rule::{Rule, split};
use crate::error::Result;

/// Parts of the names that D8 makes up while desugaring. Rules that were recorded on a build
/// without R8 have them, and neither a library's class files nor R8's output do.
const DESUGARED_NAMES: [&str; 6] = [
    "$$ExternalSynthetic",
    "$$InternalSynthetic",
    "$r8$",
    "-$$Nest$",
    "$-CC;",
    "$-EL;",
];

pub(super) fn names_desugared_code(rule: &Rule) -> bool {
    DESUGARED_NAMES
        .iter()
        .any(|part| rule.pattern.contains(part))
}

/// Replaces each stale outcome among `rules` with what the mapping and `usage` tell of its rule.
pub(super) fn explain_stale<'a>(
    rules: &[Rule],
    outcomes: &mut [Outcome<'a>],
    app: &'a App,
    mapping: &'a Mapping,
    usage: Option<&Usage>,
) -> Result<()> {
    let stale = rules
        .iter()
        .zip(&*outcomes)
        .filter(|(_, outcome)| **outcome == Outcome::Stale);
    let patterns = Patterns::new(stale.map(|(rule, _)| rule))?;
    if patterns.len() == 0 {
        return Ok(());
    }
    let mut removed_classes: Vec<&str> = mapping.removed_classes().collect();
    removed_classes.extend(usage.into_iter().flat_map(Usage::classes));
    removed_classes.sort_unstable();
    let explained = explain_patterns(&patterns, mapping, usage, &removed_classes);
    let merge_targets = merge_targets(app, mapping);

    for (rule, outcome) in rules.iter().zip(outcomes) {
        let Some(id) = patterns.id(rule).filter(|_| *outcome == Outcome::Stale) else {
            continue;
        };
        let (class, member) = split(&rule.pattern);
        let is_initializer = member.is_some_and(|member| member.starts_with('<'));
        *outcome = if explained[id] != Outcome::Stale {
            explained[id]
        } else if is_initializer && let Some(target) = merge_targets.get(class) {
            Outcome::Merged(target)
        } else if member.is_some() && any_matches(class, &removed_classes)
            || names_desugared_code(rule)
        {
            Outcome::Removed
        } else {
            Outcome::Stale
        };
    }
    Ok(())
}

/// For each pattern, whether it matches something that was inlined or removed.
fn explain_patterns<'a>(
    patterns: &Patterns<'_>,
    mapping: &'a Mapping,
    usage: Option<&Usage>,
    removed_classes: &[&str],
) -> Vec<Outcome<'a>> {
    let mut outcomes = vec![Outcome::Stale; patterns.len()];
    let mut set_first = |id: usize, outcome| {
        if outcomes[id] == Outcome::Stale {
            outcomes[id] = outcome;
        }
    };
    let mut search = patterns.search();
    for class in removed_classes {
        for &id in search.class(class) {
            set_first(id, Outcome::Removed);
        }
    }
    for inlined in mapping.inlined_methods() {
        let Some(method) = Method::parse(inlined.method) else {
            continue;
        };
        for id in search.method(&method) {
            set_first(id, Outcome::Inlined(inlined.into));
        }
        // A class that is gone, although some of its code lives on.
        for &id in search.class(method.class()) {
            set_first(id, Outcome::Inlined(inlined.into));
        }
    }
    for method in usage
        .into_iter()
        .flat_map(Usage::methods)
        .filter_map(Method::parse)
    {
        for id in search.method(&method) {
            set_first(id, Outcome::Removed);
        }
    }
    outcomes
}

/// The class that now has the constructors of each merged class, by original descriptors. R8 makes
/// one new constructor for all the classes that it merges, the target among them.
fn merge_targets<'a>(app: &'a App, mapping: &'a Mapping) -> HashMap<&'a str, &'a str> {
    let mut targets = HashMap::default();
    let mut seen = HashSet::default();
    for class in app.dexes().iter().flat_map(|file| file.dex().classes()) {
        if !seen.insert(class.descriptor()) {
            continue;
        }
        let target = mapping.original_class(class.descriptor());
        for merged in mapping.classes_merged_into(class.descriptor()) {
            targets.entry(merged).or_insert(target);
        }
        let mut constructors = class
            .methods()
            .map(|method| method.name())
            .filter(|name| name.name() == "<init>");
        if constructors.any(|name| matches!(mapping.origin(name), MethodOrigin::Synthesized(_))) {
            targets.entry(target).or_insert(target);
        }
    }
    targets
}

/// Whether `pattern` matches one of `sorted`.
fn any_matches(pattern: &str, sorted: &[&str]) -> bool {
    /// Bounds the work for a pattern with little literal text at its start.
    const MAX_TRIED: usize = 4096;
    let Some(wildcard) = pattern.find(glob::WILDCARDS) else {
        return sorted.binary_search(&pattern).is_ok();
    };
    let prefix = &pattern[..wildcard];
    let from_prefix = &sorted[sorted.partition_point(|class| *class < prefix)..];
    let candidates = from_prefix
        .iter()
        .take_while(|class| class.starts_with(prefix));
    candidates
        .take(MAX_TRIED)
        .any(|class| glob::matches(pattern, class))
}
