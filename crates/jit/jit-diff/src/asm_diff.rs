//! The line diff of two listings of one method.

use std::fmt::Write;

use foldhash::{HashMap, HashSet};
use imara_diff::{Algorithm, Diff, InternedInput};

use crate::noise::{Masked, mask};

/// One row of an [`AsmDiff`], with the text as the JIT printed it.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum DiffLine {
    /// The same code on both sides; addresses and label numbers may differ.
    #[non_exhaustive]
    Same {
        /// The line in base.
        base: String,
        /// The line in diff.
        diff: String,
    },
    /// Only in base.
    Removed(String),
    /// Only in diff.
    Added(String),
}

impl DiffLine {
    /// The line in base, if base has it.
    pub fn base(&self) -> Option<&str> {
        match self {
            Self::Same { base: text, .. } | Self::Removed(text) => Some(text),
            Self::Added(_) => None,
        }
    }

    /// The line in diff, if diff has it.
    pub fn diff(&self) -> Option<&str> {
        match self {
            Self::Same { diff: text, .. } | Self::Added(text) => Some(text),
            Self::Removed(_) => None,
        }
    }
}

/// A method's assembly in base against that in diff. Addresses, code offsets and the
/// numbering of labels are no differences; a jump to another block is one.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct AsmDiff {
    lines: Vec<DiffLine>,
}

pub(crate) fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines()
        .flat_map(|line| line.split('\r'))
        .map(str::trim_end)
}

impl AsmDiff {
    /// Compares two listings.
    pub fn new(base: &str, diff: &str) -> Self {
        let [base, diff] = [base, diff].map(|text| lines(text).collect::<Vec<_>>());
        let [before, after] =
            [&base, &diff].map(|lines| lines.iter().map(|line| mask(line)).collect::<Vec<_>>());
        let mut lines = Vec::new();
        let (mut x, mut y) = (0, 0);
        for (i, j) in same_lines(&before, &after)
            .into_iter()
            .chain([(base.len(), diff.len())])
        {
            lines.extend(
                base[x..i]
                    .iter()
                    .map(|&line| DiffLine::Removed(line.to_owned())),
            );
            lines.extend(
                diff[y..j]
                    .iter()
                    .map(|&line| DiffLine::Added(line.to_owned())),
            );
            if let (Some(&base), Some(&diff)) = (base.get(i), diff.get(j)) {
                lines.push(DiffLine::Same {
                    base: base.to_owned(),
                    diff: diff.to_owned(),
                });
            }
            (x, y) = (i + 1, j + 1);
        }
        Self { lines }
    }

    /// All lines of both sides; in a changed stretch the removed ones come first.
    pub fn lines(&self) -> &[DiffLine] {
        &self.lines
    }

    /// The hunks in unified format, with `context` unchanged lines of the diff side around
    /// each change. Empty if nothing changed.
    pub fn unified(&self, context: usize) -> String {
        let mut hunks: Vec<std::ops::Range<usize>> = Vec::new();
        for (i, _) in self
            .lines
            .iter()
            .enumerate()
            .filter(|(_, line)| !matches!(line, DiffLine::Same { .. }))
        {
            let around =
                i.saturating_sub(context)..(i + 1).saturating_add(context).min(self.lines.len());
            match hunks.last_mut() {
                Some(last) if last.end >= around.start => last.end = around.end,
                _ => hunks.push(around),
            }
        }
        let mut text = String::new();
        let (mut done, mut x, mut y) = (0, 0, 0);
        for hunk in hunks {
            (x, y) = (x + hunk.start - done, y + hunk.start - done);
            done = hunk.end;
            let lines = &self.lines[hunk];
            let m = lines.iter().filter_map(DiffLine::base).count();
            let n = lines.iter().filter_map(DiffLine::diff).count();
            let _ = writeln!(
                text,
                "@@ -{},{m} +{},{n} @@",
                x + usize::from(m > 0),
                y + usize::from(n > 0)
            );
            for line in lines {
                let _ = match line {
                    DiffLine::Same { diff, .. } => writeln!(text, " {diff}"),
                    DiffLine::Removed(line) => writeln!(text, "-{line}"),
                    DiffLine::Added(line) => writeln!(text, "+{line}"),
                };
            }
            (x, y) = (x + m, y + n);
        }
        text
    }
}

/// The positions of the lines that stayed the same, ascending on both sides.
fn same_lines(before: &[Masked<'_>], after: &[Masked<'_>]) -> Vec<(usize, usize)> {
    let mut input = InternedInput::default();
    input.update_before(before.iter().map(|line| line.key.as_str()));
    input.update_after(after.iter().map(|line| line.key.as_str()));
    let mut diff = Diff::compute(Algorithm::Histogram, &input);
    diff.postprocess_lines(&input);
    let kept = (0..before.len()).filter(|&i| !diff.is_removed(i as u32));
    let mut pairs: Vec<_> = kept
        .zip((0..after.len()).filter(|&j| !diff.is_added(j as u32)))
        .collect();

    // Lines matched with their label numbers hidden. Now that the definitions are matched too,
    // a use is a change if both its targets survive but are not each other's partners.
    let (mut partners, mut survivors) = (HashMap::default(), HashSet::default());
    let mut listing = 0;
    let mut listings = Vec::with_capacity(pairs.len());
    for &(i, j) in &pairs {
        // Each listing of a repeated name numbers its labels anew.
        listing += usize::from(before[i].key.starts_with("; Assembly listing"));
        listings.push(listing);
        if let (true, Some(&old), Some(&new)) = (
            before[i].defines,
            before[i].labels.first(),
            after[j].labels.first(),
        ) {
            partners.insert((listing, old), new);
            survivors.insert((listing, new));
        }
    }
    let mut listings = listings.into_iter();
    pairs.retain(|&(i, j)| {
        let listing = listings.next().unwrap_or_default();
        let retargeted = |(&old, &new): (&&str, &&str)| {
            partners
                .get(&(listing, old))
                .is_some_and(|&partner| partner != new && survivors.contains(&(listing, new)))
        };
        before[i].defines
            || !before[i]
                .labels
                .iter()
                .zip(&after[j].labels)
                .any(retargeted)
    });
    pairs
}
