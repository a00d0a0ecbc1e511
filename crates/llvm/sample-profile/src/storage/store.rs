//! A list of functions in three flat vectors.

use std::ops::Range;

use super::entry::{Entry, Frame, Kind, NameId};
use super::forest::Normalizer;
use super::prefetch::prefetch;

/// Where one function is in a [`Store`].
#[derive(Clone, Debug)]
pub(crate) struct Slot {
    pub(crate) key: Range<usize>,
    pub(crate) body: Range<usize>,
    pub(crate) head: u64,
}

/// One function, borrowed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct View<'a> {
    pub(crate) key: &'a [Frame],
    pub(crate) body: &'a [Entry],
    pub(crate) head: u64,
}

impl<'a> View<'a> {
    #[inline]
    pub(crate) fn new(key: &'a [Frame], body: &'a [Entry], head: u64) -> Self {
        Self { key, body, head }
    }

    pub(crate) fn total(&self) -> u64 {
        self.body[0].count
    }

    /// The name of the function itself, whatever its context.
    pub(crate) fn leaf(&self) -> NameId {
        self.key[self.key.len() - 1].name
    }

    pub(crate) fn has_inlinees(&self) -> bool {
        self.body[1..].iter().any(|entry| entry.is(Kind::Record))
    }

    /// Reads from its key and from the first cache lines of its body, for [`prefetch`].
    #[inline]
    pub(super) fn touch(&self) -> u32 {
        let entry = |index: usize| self.body[index.min(self.body.len() - 1)].name;
        self.leaf() ^ entry(0) ^ entry(3) ^ entry(5) ^ entry(8) ^ entry(11)
    }
}

/// Functions, each canonical. Keys may repeat, and the vectors may hold runs that no slot uses.
#[derive(Clone, Debug, Default)]
pub(crate) struct Store {
    pub(crate) slots: Vec<Slot>,
    pub(crate) frames: Vec<Frame>,
    pub(crate) entries: Vec<Entry>,
}

impl Store {
    #[inline]
    pub(crate) fn view(&self, slot: &Slot) -> View<'_> {
        View {
            key: &self.frames[slot.key.clone()],
            body: &self.entries[slot.body.clone()],
            head: slot.head,
        }
    }

    #[inline]
    pub(crate) fn get(&self, index: usize) -> View<'_> {
        self.view(&self.slots[index])
    }

    pub(crate) fn iter(&self) -> impl ExactSizeIterator<Item = View<'_>> + Clone {
        self.slots.iter().map(|slot| self.view(slot))
    }

    pub(crate) fn push(&mut self, function: View<'_>) {
        let key_start = self.frames.len();
        let body_start = self.entries.len();
        self.frames.extend_from_slice(function.key);
        self.entries.extend_from_slice(function.body);
        self.slots.push(Slot {
            key: key_start..self.frames.len(),
            body: body_start..self.entries.len(),
            head: function.head,
        });
    }

    /// Makes a function of the frames and entries that follow those of the last slot.
    pub(crate) fn end_function(&mut self, head: u64) {
        let last = self.slots.last();
        let key_start = last.map_or(0, |last| last.key.end);
        let body_start = last.map_or(0, |last| last.body.end);
        self.slots.push(Slot {
            key: key_start..self.frames.len(),
            body: body_start..self.entries.len(),
            head,
        });
    }

    /// The functions in these slots, which may lie anywhere in memory.
    pub(crate) fn gather<'a>(
        &'a self,
        slots: &'a [usize],
    ) -> impl Iterator<Item = View<'a>> + Clone {
        slots.chunks(32).flat_map(|batch| {
            prefetch(batch.iter().map(|&slot| self.slots[slot].head as u32));
            let functions = batch.iter().map(|&slot| self.get(slot));
            prefetch(functions.clone().map(|function| function.touch()));
            functions
        })
    }

    pub(crate) fn clear(&mut self) {
        self.slots.clear();
        self.frames.clear();
        self.entries.clear();
    }

    /// A copy with every name replaced. Keys that come to be equal stay apart.
    pub(crate) fn renamed(&self, rename: &mut dyn FnMut(NameId) -> NameId) -> Self {
        let mut copy = Self::default();
        let mut normalizer = Normalizer::default();
        for function in self.iter() {
            for &(mut frame) in function.key {
                frame.name = rename(frame.name);
                copy.frames.push(frame);
            }
            let start = copy.entries.len();
            for &(mut entry) in function.body {
                if entry.has_name() {
                    entry.name = rename(entry.name);
                }
                copy.entries.push(entry);
            }
            normalizer.normalize(&mut copy.entries, start);
            copy.end_function(function.head);
        }
        copy
    }

    /// Multiplies every count, and gives the slots in which one overflowed.
    pub(crate) fn scale(&mut self, weight: u64) -> Vec<usize> {
        if weight == 1 {
            return Vec::new();
        }
        self.map_counts(|count| count.checked_mul(weight))
    }

    /// Replaces every count. Where `change` gives `None` the count saturates, and the result names
    /// its slot.
    pub(crate) fn map_counts(&mut self, change: impl Fn(u64) -> Option<u64>) -> Vec<usize> {
        let mut overflowed = Vec::new();
        for (index, slot) in self.slots.iter_mut().enumerate() {
            let mut overflow = false;
            let mut apply = |count: &mut u64| {
                let changed = change(*count);
                overflow |= changed.is_none();
                *count = changed.unwrap_or(u64::MAX);
            };
            apply(&mut slot.head);
            for entry in &mut self.entries[slot.body.clone()] {
                if !entry.is(Kind::Meta) {
                    apply(&mut entry.count);
                }
            }
            if overflow {
                overflowed.push(index);
            }
        }
        overflowed
    }

    /// Every function's entries at once, in the order in which they lie in memory.
    pub(crate) fn bodies_mut(&mut self) -> Vec<&mut [Entry]> {
        let mut ranges: Vec<_> = self.slots.iter().map(|slot| slot.body.clone()).collect();
        ranges.sort_unstable_by_key(|range| range.start);
        let mut bodies = Vec::with_capacity(ranges.len());
        let mut rest = &mut self.entries[..];
        let mut rest_start = 0;
        for range in ranges {
            let (body, after) = rest[range.start - rest_start..].split_at_mut(range.len());
            bodies.push(body);
            rest = after;
            rest_start = range.end;
        }
        bodies
    }
}

impl<'a> FromIterator<View<'a>> for Store {
    fn from_iter<I: IntoIterator<Item = View<'a>>>(functions: I) -> Self {
        let mut store = Self::default();
        for function in functions {
            store.push(function);
        }
        store
    }
}
