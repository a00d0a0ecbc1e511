//! What a rule that matched nothing most likely meant.

use std::collections::BTreeMap;

use dex_index::{App, Method};

use super::{Rule, glob, split};

/// How many neighbours on each side, in each ordering, are compared with a name.
const WINDOW: usize = 12;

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
            moved.into_iter().for_each(|method| {
                by_class
                    .entry(method.class().to_owned())
                    .or_default()
                    .push(method)
            });
        }
        let mut classes: Vec<_> = by_class.into_iter().collect();
        classes
            .iter_mut()
            .for_each(|(_, methods)| methods.sort_by(|a, b| a.name().cmp(b.name())));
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
        let (name, wanted) = (
            member.split('(').next().unwrap_or(member),
            member.replace(glob::WILDCARDS, ""),
        );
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
        let simple = |class: &'_ str| {
            class
                .rfind('/')
                .map_or(1, |slash| slash + 1)
                .min(class.len())
        };
        let cost = |class: &str| {
            let moved = class.get(simple(class)..) == wanted.get(simple(&wanted)..);
            if glob::matches(pattern, class) {
                0
            } else {
                distance(&wanted, class).min(if moved { 2 } else { usize::MAX })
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

fn around<T>(items: &[T], at: usize, reach: usize) -> &[T] {
    &items[at.saturating_sub(reach)..items.len().min(at + reach)]
}

/// The edit distance in bytes. Past the first 64 bytes that differ, it is an upper bound.
fn distance(a: &str, b: &str) -> usize {
    let (a, b) = (a.as_bytes(), b.as_bytes());
    let prefix = a.iter().zip(b).take_while(|(a, b)| a == b).count();
    let (a, b) = (&a[prefix..], &b[prefix..]);
    let suffix = a
        .iter()
        .rev()
        .zip(b.iter().rev())
        .take_while(|(a, b)| a == b)
        .count();
    let (a, b) = (&a[..a.len() - suffix], &b[..b.len() - suffix]);
    let (short, long) = if a.len() < b.len() { (a, b) } else { (b, a) };
    let (short, beyond) = short.split_at(short.len().min(64));
    if short.is_empty() {
        return long.len();
    }
    // Myers's bit-parallel algorithm: one column of the usual table per step, as its rises and falls.
    let mut occurs = [0_u64; 256];
    short
        .iter()
        .enumerate()
        .for_each(|(i, &byte)| occurs[usize::from(byte)] |= 1 << i);
    let (mut rises, mut falls, mut score, last) = (u64::MAX, 0_u64, short.len(), short.len() - 1);
    for &byte in long {
        let equal = occurs[usize::from(byte)] | falls;
        let free = ((equal & rises).wrapping_add(rises) ^ rises) | equal;
        let (up, down) = (falls | !(free | rises), free & rises);
        score = score + (up >> last & 1) as usize - (down >> last & 1) as usize;
        let (up, down) = (up << 1 | 1, down << 1);
        (rises, falls) = (down | !(free | up), up & free);
    }
    score + beyond.len()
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
