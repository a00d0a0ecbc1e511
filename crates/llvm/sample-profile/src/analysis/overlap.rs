//! How alike two profiles are, by the measures of llvm-profdata's `SampleOverlapAggregator`.
//!
//! With `b` and `t` the counts at one location, `sb` and `st` a function's sums, and `B` and `T`
//! the profiles' sums:
//!
//! ```text
//! sample overlap      = Σ min(b, t) / Σ max(b, t)
//! function similarity = (1 − ½ Σ |b/sb − t/st|) × (1 − |sb/B − st/T|)
//! program similarity  = Σ function similarity × (sb/B + st/T) / 2
//! ```

use std::cmp::Ordering;

use foldhash::HashMap;

use crate::error::Result;
use crate::model::profile::{Function, Profile};
use crate::spelling::fraction;
use crate::storage::entry::{Entry, Frame, Kind, NameId, subtree};
use crate::storage::table::Table;

/// How many things each profile has, and how many they share.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Tally {
    /// In the base profile.
    pub base: u64,
    /// In the test profile.
    pub test: u64,
    /// In both. For samples, the sum of the smaller count at each location.
    pub shared: u64,
    /// In either. For samples, the sum of the larger count at each location.
    pub either: u64,
    /// Where the test profile has nothing.
    pub base_only: u64,
    /// Where the base profile has nothing.
    pub test_only: u64,
}

impl Tally {
    /// `shared / either`, or 0.
    pub fn overlap(&self) -> f64 {
        fraction(self.shared, self.either)
    }

    /// Counts one thing. `None` means that a profile does not have it.
    fn add(&mut self, base: Option<u64>, test: Option<u64>) {
        let in_base = base.unwrap_or(0);
        let in_test = test.unwrap_or(0);
        self.absorb(Self {
            base: in_base,
            test: in_test,
            shared: in_base.min(in_test),
            either: in_base.max(in_test),
            base_only: if test.is_none() { in_base } else { 0 },
            test_only: if base.is_none() { in_test } else { 0 },
        });
    }

    fn absorb(&mut self, other: Self) {
        self.base = self.base.saturating_add(other.base);
        self.test = self.test.saturating_add(other.test);
        self.shared = self.shared.saturating_add(other.shared);
        self.either = self.either.saturating_add(other.either);
        self.base_only = self.base_only.saturating_add(other.base_only);
        self.test_only = self.test_only.saturating_add(other.test_only);
    }
}

/// One function or context of either profile.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct FunctionOverlap<'a> {
    /// The function in the base profile.
    pub base: Option<Function<'a>>,
    /// The function in the test profile.
    pub test: Option<Function<'a>>,
    /// The counts of its lines, inlinees included.
    pub samples: Tally,
    /// From 0 to 1: how alike the counts are spread within it, and how alike its share of each
    /// profile is.
    pub similarity: f64,
}

impl<'a> FunctionOverlap<'a> {
    /// The function in the test profile, or else in the base profile.
    pub fn function(&self) -> Function<'a> {
        let either = self.test.or(self.base);
        either.expect("one of the two profiles has the function")
    }
}

/// A comparison of two profiles, by the measures of `llvm-profdata overlap`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Overlap<'a> {
    /// From 0 to 1: the functions' similarities, weighted by their shares of the samples.
    pub similarity: f64,
    /// The counts of all lines.
    pub samples: Tally,
    /// Functions or contexts.
    pub functions: Tally,
    /// Those that have a hot line.
    pub hot_functions: Tally,
    /// Hot lines.
    pub hot_lines: Tally,
    /// Every function of the test profile, by key, then those of the base profile alone.
    pub by_function: Vec<FunctionOverlap<'a>>,
}

impl<'a> Overlap<'a> {
    /// Compares two profiles. A line is hot from `base_hot` or `test_hot` samples up; see
    /// [`Thresholds::hot_count`](crate::Thresholds::hot_count). Where one has GUIDs for names,
    /// functions are matched by GUID.
    pub fn new(base: &'a Profile, test: &'a Profile, base_hot: u64, test_hot: u64) -> Result<Self> {
        test.traits.check_compatible(base.traits)?;
        let mut ids_by_guid = HashMap::default();
        let base = Side::new(base, base_hot, &mut ids_by_guid);
        let test = Side::new(test, test_hot, &mut ids_by_guid);
        let base_functions: HashMap<_, _> = base.functions().collect();

        let mut overlap = Self::default();
        for (key, function) in test.functions() {
            let in_base = base_functions.get(&key).copied();
            overlap.compare(in_base, Some(function), base.body(&key), test.body(&key));
        }
        for (key, function) in base.functions() {
            let in_test = test.body(&key);
            if in_test.entries.is_empty() {
                overlap.compare(Some(function), None, base.body(&key), in_test);
            }
        }
        for index in 0..overlap.by_function.len() {
            let [base_share, test_share] = overlap.shares(&overlap.by_function[index]);
            let function = &mut overlap.by_function[index];
            function.similarity *= 1.0 - (base_share - test_share).abs();
            overlap.similarity += function.similarity * (base_share + test_share) / 2.0;
        }
        Ok(overlap)
    }

    /// A function's shares of all samples in the base and in the test profile.
    pub fn shares(&self, function: &FunctionOverlap<'_>) -> [f64; 2] {
        [
            fraction(function.samples.base, self.samples.base),
            fraction(function.samples.test, self.samples.test),
        ]
    }

    /// The functions by the sum of their [`shares`](Self::shares), falling.
    pub fn heaviest_first(&self) -> Vec<&FunctionOverlap<'a>> {
        let weight = |function| self.shares(function).iter().sum::<f64>();
        let mut functions: Vec<_> = self.by_function.iter().collect();
        functions.sort_by(|a, b| weight(b).total_cmp(&weight(a)));
        functions
    }

    fn compare(
        &mut self,
        base_function: Option<Function<'a>>,
        test_function: Option<Function<'a>>,
        mut base: Body<'_>,
        mut test: Body<'_>,
    ) {
        let whole_base = base.measure();
        let whole_test = test.measure();
        let one_if = |condition: bool| condition.then_some(1);
        self.functions
            .add(one_if(whole_base.exists), one_if(whole_test.exists));
        self.hot_functions.add(
            one_if(whole_base.hot_lines > 0),
            one_if(whole_test.hot_lines > 0),
        );

        let mut samples = Tally::default();
        let mut distance = 0.0;
        while let Some([in_base, in_test]) = next_pair(&mut base, &mut test) {
            samples.add(
                in_base.exists.then_some(in_base.sum),
                in_test.exists.then_some(in_test.sum),
            );
            let base_share = fraction(in_base.sum, whole_base.sum);
            let test_share = fraction(in_test.sum, whole_test.sum);
            distance += (base_share - test_share).abs();
            // An unmatched record stands for as many lines as it has hot ones.
            let lines = if in_base.is_line || in_test.is_line {
                1
            } else {
                in_base.hot_lines + in_test.hot_lines
            };
            self.hot_lines.add(
                (in_base.max >= base.hot).then_some(lines),
                (in_test.max >= test.hot).then_some(lines),
            );
        }
        self.samples.absorb(samples);
        let similarity = if base_function.is_some() && test_function.is_some() {
            (1.0 - distance / 2.0).max(0.0)
        } else {
            0.0
        };
        self.by_function.push(FunctionOverlap {
            base: base_function,
            test: test_function,
            samples,
            similarity,
        });
    }
}

/// One of the two profiles, with name ids that it shares with the other.
struct Side<'a> {
    profile: &'a Profile,
    hot: u64,
    /// By the profile's own ids.
    common_ids: Vec<NameId>,
    table: Table,
}

impl<'a> Side<'a> {
    fn new(profile: &'a Profile, hot: u64, ids_by_guid: &mut HashMap<u64, NameId>) -> Self {
        let mut common_ids = Vec::new();
        for guid in pgokit_parallel::map(profile.names().collect(), |name| name.guid()) {
            let next = ids_by_guid.len() as NameId;
            common_ids.push(*ids_by_guid.entry(guid).or_insert(next));
        }
        Self {
            profile,
            hot,
            table: Table::renamed(&profile.store, &mut |id| common_ids[id as usize]),
            common_ids,
        }
    }

    /// Each function with its key in common ids.
    fn functions(&self) -> impl Iterator<Item = (Vec<Frame>, Function<'a>)> {
        (0..self.profile.len()).map(|slot| {
            let function = self.profile.function_at(slot);
            let mut key = function.view.key.to_vec();
            for frame in &mut key {
                frame.name = self.common_ids[frame.name as usize];
            }
            (key, function)
        })
    }

    fn body(&self, key: &[Frame]) -> Body<'_> {
        Body {
            entries: self.table.find(key).map_or(&[], |function| function.body),
            hot: self.hot,
        }
    }
}

/// What is left to compare of a function. It is empty if the profile lacks the function.
struct Body<'a> {
    entries: &'a [Entry],
    hot: u64,
}

/// The counts of a line, or of a whole record that the other side lacks.
#[derive(Clone, Copy, Default)]
struct Item {
    exists: bool,
    is_line: bool,
    sum: u64,
    max: u64,
    hot_lines: u64,
}

impl<'a> Body<'a> {
    fn measure(&self) -> Item {
        let mut item = Item {
            exists: !self.entries.is_empty(),
            is_line: self
                .entries
                .first()
                .is_some_and(|first| first.is(Kind::Line)),
            ..Item::default()
        };
        for line in self.entries.iter().filter(|entry| entry.is(Kind::Line)) {
            item.sum = item.sum.saturating_add(line.count);
            item.max = item.max.max(line.count);
            item.hot_lines += u64::from(line.count >= self.hot);
        }
        item
    }

    /// Skips to the next line or record.
    fn peek(&mut self) -> Option<&'a Entry> {
        let is_compared = |entry: &Entry| entry.is(Kind::Line) || entry.is(Kind::Record);
        let next = self.entries.iter().position(is_compared);
        self.entries = &self.entries[next.unwrap_or(self.entries.len())..];
        self.entries.first()
    }

    /// Takes the next line, or the next record with all of its contents.
    fn take(&mut self) -> Item {
        let entries = subtree(self.entries);
        self.entries = &self.entries[entries.len()..];
        Body { entries, ..*self }.measure()
    }
}

/// Walks two functions side by side to their next line or unmatched record.
fn next_pair(base: &mut Body<'_>, test: &mut Body<'_>) -> Option<[Item; 2]> {
    loop {
        let order = match (base.peek(), test.peek()) {
            (None, None) => return None,
            (Some(a), Some(b)) => a.walk_order(b),
            (Some(_), None) => Ordering::Less,
            (None, Some(_)) => Ordering::Greater,
        };
        match order {
            Ordering::Less => return Some([base.take(), Item::default()]),
            Ordering::Greater => return Some([Item::default(), test.take()]),
            Ordering::Equal if base.entries[0].is(Kind::Line) => {
                return Some([base.take(), test.take()]);
            }
            // Both have this record, so go into it.
            Ordering::Equal => {
                base.entries = &base.entries[1..];
                test.entries = &test.entries[1..];
            }
        }
    }
}
