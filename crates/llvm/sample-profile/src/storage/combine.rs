//! Adding one function to another. The rules are those of LLVM's `FunctionSamples::merge`.

use std::cmp::Ordering;

use super::entry::{Entry, Kind, Meta, records, subtree};

/// What happens to metadata when two records meet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rule {
    /// Both are parts of one record, as in one file: counts always add, later metadata wins.
    SameSource,
    /// The first keeps its attributes, and a newcomer with another checksum is dropped.
    FirstWins,
}

impl Rule {
    /// The metadata of the sum, or `None` if the new record must be dropped.
    #[inline]
    pub(crate) fn merged_meta(self, old: Meta, new: Meta) -> Option<Meta> {
        match self {
            Self::SameSource => Some(old.updated(new)),
            Self::FirstWins if old.checksum == 0 || old.checksum == new.checksum => Some(Meta {
                checksum: new.checksum,
                attributes: old.attributes,
            }),
            Self::FirstWins => None,
        }
    }
}

/// What was lost in an addition.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Trouble {
    pub(crate) overflow: bool,
    /// The function, or an inlinee of it, was dropped for its checksum.
    pub(crate) mismatch: bool,
    /// The sum of the totals of what was dropped.
    pub(crate) dropped_samples: u64,
}

impl Trouble {
    /// `a + b`, saturating and noting that.
    #[inline]
    pub(crate) fn add(&mut self, a: u64, b: u64) -> u64 {
        self.overflow |= a.checked_add(b).is_none();
        a.saturating_add(b)
    }

    pub(crate) fn note_dropped(&mut self, record: &Entry) {
        self.mismatch = true;
        self.dropped_samples = self.dropped_samples.saturating_add(record.count);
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
        let order = match a.depth() {
            0 => Ordering::Equal,
            _ => a.walk_order(b),
        };
        match order {
            Ordering::Less => out.extend(old.split_off_first()),
            Ordering::Greater => out.extend(new.split_off_first()),
            Ordering::Equal if a.is(Kind::Record) => {
                let old_meta = Meta::of(old);
                let new_meta = Meta::of(new);
                let Some(meta) = rule.merged_meta(old_meta, new_meta) else {
                    trouble.note_dropped(b);
                    out.extend(old.split_off_first());
                    new = &new[subtree(new).len()..];
                    continue;
                };
                let total = trouble.add(a.count, b.count);
                out.push(Entry::inlinee(a.depth(), a.location, a.name, total));
                out.extend(meta.entry(a.depth() + 1));
                old = &old[old_meta.header_len()..];
                new = &new[new_meta.header_len()..];
            }
            Ordering::Equal => {
                let mut sum = *a;
                sum.count = trouble.add(a.count, b.count);
                out.push(sum);
                old = &old[1..];
                new = &new[1..];
            }
        }
    }
    out.extend_from_slice(old);
    out.extend_from_slice(new);
    trouble
}

/// How the checksums of a new function compare with those of an old one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Agreement {
    /// Some record is in both, with different checksums.
    Clashes,
    /// The records that are in both have the same checksums.
    Agrees,
    /// They agree, and the old function has already settled the checksum of every new record.
    Settled,
}

impl Agreement {
    /// For one new record, given the checksum of the old record in its place, if there is one.
    pub(crate) fn of_record(old: Option<u64>, new: u64) -> Self {
        match old {
            Some(old) if old != new => Self::Clashes,
            None | Some(0) => Self::Agrees,
            Some(_) => Self::Settled,
        }
    }

    /// For two canonical functions.
    pub(crate) fn of_functions(old: &[Entry], new: &[Entry]) -> Self {
        if Meta::of(old).checksum != Meta::of(new).checksum {
            return Self::Clashes;
        }
        let mut old_records = records(old).peekable();
        let mut weakest = Self::Settled;
        for record in records(new) {
            let order = |old: &[Entry]| old[0].walk_order(&record[0]);
            while old_records.next_if(|old| order(old).is_lt()).is_some() {}
            let counterpart = old_records.next_if(|old| order(old).is_eq());
            let old_checksum = counterpart.map(|old| Meta::of(old).checksum);
            weakest = weakest.min(Self::of_record(old_checksum, Meta::of(record).checksum));
        }
        weakest
    }
}
