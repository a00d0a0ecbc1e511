//! What a rule that matched nothing most likely meant.

use std::collections::BTreeMap;

use dex_index::{App, Library, Method};

use super::glob;
use super::rule::{Rule, split};

/// How many neighbours on each side, in each ordering, are compared with a name.
const WINDOW: usize = 12;

/// The most edits that a move to another package counts as.
const COST_OF_A_MOVE: usize = 2;

/// Finds the class or method of an app that is most like a rule.
///
/// A misspelt or moved name keeps its start or its end. So only the names that sort next to it,
/// forwards and backwards, are measured, and a search costs little however large the app.
#[derive(Debug)]
pub struct NearestMiss<'a> {
    /// Sorted by descriptor, each with its methods sorted by name.
    classes: Vec<(String, Vec<Method<'a>>)>,
    /// Positions in `classes`, sorted by the descriptor read from its end.
    backwards: Vec<usize>,
}

impl<'a> NearestMiss<'a> {
    /// Indexes the original names of `app`.
    pub fn new(app: &'a App) -> Self {
        let mut by_class: BTreeMap<String, Vec<_>> = BTreeMap::new();
        for class in app.dexes().iter().flat_map(|file| file.dex().classes()) {
            let own = app.original_type(class.descriptor());
            let methods = class
                .methods()
                .map(|method| app.original_method(method.name()));
            let (native, moved): (Vec<_>, Vec<_>) =
                methods.partition(|method| method.class() == own);
            by_class.entry(own.into_owned()).or_default().extend(native);
            for method in moved {
                by_class
                    .entry(method.class().to_owned())
                    .or_default()
                    .push(method);
            }
        }
        Self::index(by_class)
    }

    /// Indexes the names of `library`.
    pub fn of_library(library: &'a Library) -> Self {
        let classes = library.classes().iter();
        Self::index(
            classes
                .map(|class| (class.descriptor().to_owned(), class.methods().collect()))
                .collect(),
        )
    }

    fn index(by_class: BTreeMap<String, Vec<Method<'a>>>) -> Self {
        let mut classes: Vec<_> = by_class.into_iter().collect();
        for (_, methods) in &mut classes {
            methods.sort_by(|a, b| a.name().cmp(b.name()));
        }
        let mut backwards: Vec<_> = (0..classes.len()).collect();
        backwards.sort_by(|&a, &b| classes[a].0.bytes().rev().cmp(classes[b].0.bytes().rev()));
        Self { classes, backwards }
    }

    /// The nearest class, or for a method rule the nearest method of that class. `None` if nothing
    /// in the app is much like it.
    pub fn find(&self, rule: &Rule) -> Option<String> {
        let (class, member) = split(&rule.pattern);
        let (found, methods) = self.class(class)?;
        let Some(member) = member else {
            return Some(found.clone());
        };
        let name = member.split('(').next().unwrap_or(member);
        let wanted = member.replace(glob::WILDCARDS, "");
        let near = around(
            methods,
            methods.partition_point(|method| method.name() < name),
            4 * WINDOW,
        );
        let cost = |method: &&Method<'_>| {
            // The same name with other types is likelier than another name with the same types.
            (
                distance(name, method.name()),
                distance(&wanted, &format!("{}{}", method.name(), method.signature())),
            )
        };
        Some(
            near.iter()
                .min_by_key(cost)
                .map_or_else(|| found.clone(), Method::to_string),
        )
    }

    fn class(&self, pattern: &str) -> Option<&(String, Vec<Method<'a>>)> {
        let wanted = pattern.replace(glob::WILDCARDS, "").replace('.', "/");
        let at = self.classes.partition_point(|(class, _)| *class < wanted);
        if let Some(same) = self.classes.get(at).filter(|(class, _)| *class == wanted) {
            return Some(same);
        }
        let from_end = self
            .backwards
            .partition_point(|&other| self.classes[other].0.bytes().rev().lt(wanted.bytes().rev()));
        let by_end = around(&self.backwards, from_end, WINDOW)
            .iter()
            .map(|&other| &self.classes[other]);
        let cost = |class: &str| {
            if glob::matches(pattern, class) {
                0
            } else if simple_name(class) == simple_name(&wanted) {
                distance(&wanted, class).min(COST_OF_A_MOVE)
            } else {
                distance(&wanted, class)
            }
        };
        let candidates = around(&self.classes, at, WINDOW)
            .iter()
            .chain(by_end)
            .map(|class| (cost(&class.0), class));
        candidates
            .min_by_key(|&(cost, _)| cost)
            .filter(|&(cost, _)| cost <= wanted.len() / 2)
            .map(|(_, class)| class)
    }
}

/// A descriptor without its `L` and its package.
fn simple_name(class: &str) -> &str {
    match class.rsplit_once('/') {
        Some((_, name)) => name,
        None => class.get(1..).unwrap_or_default(),
    }
}

fn around<T>(items: &[T], at: usize, reach: usize) -> &[T] {
    &items[at.saturating_sub(reach)..items.len().min(at + reach)]
}

/// The edit distance in bytes. Past the first 64 bytes that differ, it is an upper bound.
fn distance(a: &str, b: &str) -> usize {
    let prefix = a.bytes().zip(b.bytes()).take_while(|(a, b)| a == b).count();
    let a = &a.as_bytes()[prefix..];
    let b = &b.as_bytes()[prefix..];
    let suffix = a
        .iter()
        .rev()
        .zip(b.iter().rev())
        .take_while(|(a, b)| a == b)
        .count();
    let mut short = &a[..a.len() - suffix];
    let mut long = &b[..b.len() - suffix];
    if short.len() > long.len() {
        std::mem::swap(&mut short, &mut long);
    }
    let (short, beyond) = short.split_at(short.len().min(64));
    if short.is_empty() {
        return long.len();
    }
    myers_distance(short, long) + beyond.len()
}

/// Myers's bit-parallel algorithm, for a `pattern` of 1 to 64 bytes. Each step computes one column of
/// the usual table, held as the rows where it rises and those where it falls.
fn myers_distance(pattern: &[u8], text: &[u8]) -> usize {
    let mut rows_of_byte = [0_u64; 256];
    for (row, &byte) in pattern.iter().enumerate() {
        rows_of_byte[usize::from(byte)] |= 1 << row;
    }
    let last_row = pattern.len() - 1;
    let mut rises = u64::MAX;
    let mut falls = 0_u64;
    let mut score = pattern.len();
    for &byte in text {
        let equal = rows_of_byte[usize::from(byte)] | falls;
        let same_as_diagonal = ((equal & rises).wrapping_add(rises) ^ rises) | equal;
        let mut over_left = falls | !(same_as_diagonal | rises);
        let mut under_left = same_as_diagonal & rises;
        score =
            score + (over_left >> last_row & 1) as usize - (under_left >> last_row & 1) as usize;
        over_left = over_left << 1 | 1;
        under_left <<= 1;
        rises = under_left | !(same_as_diagonal | over_left);
        falls = over_left & same_as_diagonal;
    }
    score
}

#[cfg(test)]
mod tests {
    #[test]
    fn distance_counts_edits() {
        for (a, b, edits) in [
            ("kitten", "sitting", 3),
            ("flaw", "lawn", 2),
            ("", "abc", 3),
            ("same", "same", 0),
            ("intention", "execution", 5),
        ] {
            assert_eq!(
                (super::distance(a, b), super::distance(b, a)),
                (edits, edits),
                "{a} {b}"
            );
        }
    }
}
