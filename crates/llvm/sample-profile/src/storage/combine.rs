//! Adding one function to another.

use std::cmp::Ordering;

use super::{Entry, Kind, Meta, subtree};

/// What happens to metadata when two records meet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rule {
    /// Both are parts of one record, as in one file: counts always add, later metadata wins.
    SameSource,
    /// The first keeps its attributes, and a newcomer with another checksum is dropped.
    FirstWins,
}

/// What went wrong in an addition.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Trouble {
    pub(crate) overflow: bool,
    /// The function, or an inlinee of it, was dropped for its checksum.
    pub(crate) mismatch: bool,
}

impl Trouble {
    #[inline]
    pub(crate) fn add(&mut self, a: u64, b: u64) -> u64 {
        self.overflow |= a.checked_add(b).is_none();
        a.saturating_add(b)
    }
}

/// Appends the sum of two canonical functions to `out`. Their top records count as the same
/// whatever their names.
pub(crate) fn combine(
    mut old: &[Entry],
    mut new: &[Entry],
    rule: Rule,
    out: &mut Vec<Entry>,
) -> Trouble {
    let mut trouble = Trouble::default();
    while let ([a, ..], [b, ..]) = (old, new) {
        // The deeper entry belongs to a record that the other side lacks or has finished.
        let order = if a.depth() == 0 {
            Ordering::Equal
        } else {
            (b.depth(), a.rank()).cmp(&(a.depth(), b.rank()))
        };
        match order {
            Ordering::Less => out.extend(old.split_off_first()),
            Ordering::Greater => out.extend(new.split_off_first()),
            Ordering::Equal if a.is(Kind::Record) => {
                let (ours, theirs) = (Meta::of(old), Meta::of(new));
                let meta = match rule {
                    Rule::SameSource => ours.updated(theirs),
                    Rule::FirstWins if ours.checksum == 0 || ours.checksum == theirs.checksum => {
                        Meta {
                            checksum: theirs.checksum,
                            ..ours
                        }
                    }
                    Rule::FirstWins => {
                        trouble.mismatch = true;
                        out.extend(old.split_off_first());
                        new = &new[subtree(new).len()..];
                        continue;
                    }
                };
                out.push(Entry::new(
                    Kind::Record,
                    a.depth(),
                    a.location,
                    a.name,
                    trouble.add(a.count, b.count),
                ));
                out.extend(meta.entry(a.depth() + 1));
                old = &old[1 + usize::from(ours != Meta::default())..];
                new = &new[1 + usize::from(theirs != Meta::default())..];
            }
            Ordering::Equal => {
                let mut sum = *a;
                sum.count = trouble.add(a.count, b.count);
                out.push(sum);
                (old, new) = (&old[1..], &new[1..]);
            }
        }
    }
    out.extend_from_slice(old);
    out.extend_from_slice(new);
    trouble
}
