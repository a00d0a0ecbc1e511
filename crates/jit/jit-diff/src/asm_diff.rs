//! The line diff of two listings of one method.

use std::fmt::Write;
use std::ops::Range;

use crate::align::same_lines;
use crate::noise::mask;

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
        let base: Vec<&str> = lines(base).collect();
        let diff: Vec<&str> = lines(diff).collect();
        let masked_base: Vec<_> = base.iter().map(|line| mask(line)).collect();
        let masked_diff: Vec<_> = diff.iter().map(|line| mask(line)).collect();
        let mut result = Self::default();
        let mut base_done = 0;
        let mut diff_done = 0;
        for (in_base, in_diff) in same_lines(&masked_base, &masked_diff) {
            result.add_change(&base[base_done..in_base], &diff[diff_done..in_diff]);
            result.lines.push(DiffLine::Same {
                base: base[in_base].to_owned(),
                diff: diff[in_diff].to_owned(),
            });
            base_done = in_base + 1;
            diff_done = in_diff + 1;
        }
        result.add_change(&base[base_done..], &diff[diff_done..]);
        result
    }

    fn add_change(&mut self, removed: &[&str], added: &[&str]) {
        for &line in removed {
            self.lines.push(DiffLine::Removed(line.to_owned()));
        }
        for &line in added {
            self.lines.push(DiffLine::Added(line.to_owned()));
        }
    }

    /// All lines of both sides; in a changed stretch the removed ones come first.
    pub fn lines(&self) -> &[DiffLine] {
        &self.lines
    }

    /// The hunks in unified format, with `context` unchanged lines of the diff side around
    /// each change. Empty if nothing changed.
    pub fn unified(&self, context: usize) -> String {
        let mut text = String::new();
        let mut rows_done = 0;
        let mut base_done = 0;
        let mut diff_done = 0;
        for hunk in self.hunks(context) {
            // The rows between hunks are on both sides.
            base_done += hunk.start - rows_done;
            diff_done += hunk.start - rows_done;
            rows_done = hunk.end;
            let rows = &self.lines[hunk];
            let base_length = rows.iter().filter_map(DiffLine::base).count();
            let diff_length = rows.iter().filter_map(DiffLine::diff).count();
            // An empty range is numbered by the line before it.
            let base_start = base_done + usize::from(base_length > 0);
            let diff_start = diff_done + usize::from(diff_length > 0);
            let _ = writeln!(
                text,
                "@@ -{base_start},{base_length} +{diff_start},{diff_length} @@"
            );
            for row in rows {
                let _ = match row {
                    DiffLine::Same { diff, .. } => writeln!(text, " {diff}"),
                    DiffLine::Removed(line) => writeln!(text, "-{line}"),
                    DiffLine::Added(line) => writeln!(text, "+{line}"),
                };
            }
            base_done += base_length;
            diff_done += diff_length;
        }
        text
    }

    /// The rows within `context` of a change, with ranges that touch joined.
    fn hunks(&self, context: usize) -> Vec<Range<usize>> {
        let mut hunks: Vec<Range<usize>> = Vec::new();
        for (row, line) in self.lines.iter().enumerate() {
            if matches!(line, DiffLine::Same { .. }) {
                continue;
            }
            let start = row.saturating_sub(context);
            let end = (row + 1).saturating_add(context).min(self.lines.len());
            match hunks.last_mut() {
                Some(last) if last.end >= start => last.end = end,
                _ => hunks.push(start..end),
            }
        }
        hunks
    }
}
