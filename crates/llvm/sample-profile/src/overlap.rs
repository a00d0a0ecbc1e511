//! How alike two profiles are.

use std::cmp::Ordering;

use foldhash::HashMap;

use crate::error::Result;
use crate::storage::{Entry, Frame, Kind, NameId, Table, subtree};
use crate::{Function, Profile};

/// How many things each profile has, and how many they share.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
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
        ratio(self.shared, self.either)
    }

    fn add(&mut self, base: Option<u64>, test: Option<u64>) {
        let (b, t) = (base.unwrap_or(0), test.unwrap_or(0));
        let (base_only, test_only) = (
            if test.is_none() { b } else { 0 },
            if base.is_none() { t } else { 0 },
        );
        self.absorb(Self {
            base: b,
            test: t,
            shared: b.min(t),
            either: b.max(t),
            base_only,
            test_only,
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

fn ratio(part: u64, whole: u64) -> f64 {
    if whole == 0 {
        0.0
    } else {
        part as f64 / whole as f64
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

/// A line, or a whole record that the other side lacks.
#[derive(Clone, Copy, Default)]
struct Item {
    sum: u64,
    max: u64,
    hot_lines: u64,
}

impl Item {
    fn of(entries: &[Entry], hot: u64) -> Self {
        entries
            .iter()
            .filter(|entry| entry.is(Kind::Line))
            .fold(Self::default(), |item, line| Self {
                sum: item.sum.saturating_add(line.count),
                max: item.max.max(line.count),
                hot_lines: item.hot_lines + u64::from(line.count >= hot),
            })
    }
}

impl<'a> Overlap<'a> {
    /// Compares two profiles. A line is hot from `base_hot` or `test_hot` samples up. Where one
    /// has GUIDs for names, functions are matched by GUID.
    pub fn new(base: &'a Profile, test: &'a Profile, base_hot: u64, test_hot: u64) -> Result<Self> {
        test.traits.check_compatible(base.traits)?;
        let (base_ids, test_ids) = common_ids(base, test);
        let base_table = Table::renamed(&base.store, |id| base_ids[id as usize]);
        let test_table = Table::renamed(&test.store, |id| test_ids[id as usize]);
        let mut overlap = Self::default();
        let hot = [base_hot, test_hot];
        let originals: HashMap<_, _> = common_keys(base, &base_ids).collect();
        for (key, index) in common_keys(test, &test_ids) {
            let pair = [base_table.find(&key), test_table.find(&key)]
                .map(|function| function.map(|function| function.body));
            overlap.compare(
                originals.get(&key).map(|&index| base.function_at(index)),
                Some(test.function_at(index)),
                pair,
                hot,
            );
        }
        for (key, index) in
            common_keys(base, &base_ids).filter(|(key, _)| test_table.find(key).is_none())
        {
            overlap.compare(
                Some(base.function_at(index)),
                None,
                [base_table.find(&key).map(|function| function.body), None],
                hot,
            );
        }
        for function in &mut overlap.by_function {
            let shares = (
                ratio(function.samples.base, overlap.samples.base),
                ratio(function.samples.test, overlap.samples.test),
            );
            function.similarity *= 1.0 - (shares.0 - shares.1).abs();
            overlap.similarity += function.similarity * (shares.0 + shares.1) / 2.0;
        }
        Ok(overlap)
    }

    fn compare(
        &mut self,
        base: Option<Function<'a>>,
        test: Option<Function<'a>>,
        bodies: [Option<&[Entry]>; 2],
        hot: [u64; 2],
    ) {
        let wholes = [0, 1].map(|side| bodies[side].map(|body| Item::of(body, hot[side])));
        let sums = wholes.map(|whole| whole.map_or(0, |whole| whole.sum));
        self.functions
            .add(wholes[0].map(|_| 1), wholes[1].map(|_| 1));
        let [base_hot, test_hot] =
            wholes.map(|whole| whole.filter(|whole| whole.hot_lines > 0).map(|_| 1));
        self.hot_functions.add(base_hot, test_hot);

        let (mut samples, mut distance) = (Tally::default(), 0.0);
        pair_up(bodies.map(Option::unwrap_or_default), |pair| {
            let items = [0, 1]
                .map(|side| (!pair[side].is_empty()).then(|| Item::of(pair[side], hot[side])));
            samples.add(items[0].map(|item| item.sum), items[1].map(|item| item.sum));
            let items = items.map(Option::unwrap_or_default);
            distance += (ratio(items[0].sum, sums[0]) - ratio(items[1].sum, sums[1])).abs();
            let is_line = pair
                .iter()
                .any(|side| side.first().is_some_and(|entry| entry.is(Kind::Line)));
            let lines = if is_line {
                1
            } else {
                items[0].hot_lines + items[1].hot_lines
            };
            let [base_hot, test_hot] =
                [0, 1].map(|side| (items[side].max >= hot[side]).then_some(lines));
            self.hot_lines.add(base_hot, test_hot);
        });
        self.samples.absorb(samples);
        let similarity = if base.is_some() && test.is_some() {
            (1.0 - distance / 2.0).max(0.0)
        } else {
            0.0
        };
        self.by_function.push(FunctionOverlap {
            base,
            test,
            samples,
            similarity,
        });
    }
}

/// Walks two functions side by side, and shows `visit` each line and each unmatched record.
fn pair_up(mut sides: [&[Entry]; 2], mut visit: impl FnMut([&[Entry]; 2])) {
    loop {
        for side in &mut sides {
            *side = &side[side
                .iter()
                .take_while(|entry| !entry.is(Kind::Line) && !entry.is(Kind::Record))
                .count()..];
        }
        let order = match sides.map(<[Entry]>::first) {
            [None, None] => return,
            [Some(a), Some(b)] => (b.depth(), a.rank()).cmp(&(a.depth(), b.rank())),
            [Some(_), None] => Ordering::Less,
            [None, Some(_)] => Ordering::Greater,
        };
        let pair = match order {
            Ordering::Less => [subtree(sides[0]), &[]],
            Ordering::Greater => [&[], subtree(sides[1])],
            Ordering::Equal => sides.map(|side| &side[..1]),
        };
        if order != Ordering::Equal || pair[0][0].is(Kind::Line) {
            visit(pair);
        }
        sides = [0, 1].map(|side| &sides[side][pair[side].len()..]);
    }
}

/// For each name of either profile, an id that it shares with the same function in the other.
fn common_ids(base: &Profile, test: &Profile) -> (Vec<NameId>, Vec<NameId>) {
    let mut ids = HashMap::default();
    let mut number = |profile: &Profile| {
        let guids = crate::parallel::map(profile.names().collect(), |name| name.guid());
        let id = |guid| {
            let next = ids.len() as NameId;
            *ids.entry(guid).or_insert(next)
        };
        guids.into_iter().map(id).collect()
    };
    (number(base), number(test))
}

/// Each function's key in common ids, with its slot.
fn common_keys<'a>(
    profile: &'a Profile,
    ids: &'a [NameId],
) -> impl Iterator<Item = (Vec<Frame>, usize)> + 'a {
    profile
        .store
        .iter()
        .map(|function| {
            function
                .key
                .iter()
                .map(|frame| Frame {
                    name: ids[frame.name as usize],
                    ..*frame
                })
                .collect()
        })
        .zip(0..)
}
