//! A list of functions in three flat vectors.

use std::ops::Range;

use super::{Entry, Frame, Kind, NameId, Normalizer, warm};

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

impl View<'_> {
    pub(crate) fn total(&self) -> u64 {
        self.body[0].count
    }

    /// The name of the function itself, whatever its context.
    pub(crate) fn leaf(&self) -> NameId {
        self.key[self.key.len() - 1].name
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
        let (key, body) = (self.frames.len(), self.entries.len());
        self.frames.extend_from_slice(function.key);
        self.entries.extend_from_slice(function.body);
        self.slots.push(Slot {
            key: key..self.frames.len(),
            body: body..self.entries.len(),
            head: function.head,
        });
    }

    /// Makes a function of the frames and entries that follow those of the last slot.
    pub(crate) fn end_function(&mut self, head: u64) {
        let (key, body) = self
            .slots
            .last()
            .map_or((0, 0), |last| (last.key.end, last.body.end));
        self.slots.push(Slot {
            key: key..self.frames.len(),
            body: body..self.entries.len(),
            head,
        });
    }

    /// The functions in these slots, which may lie anywhere in memory.
    pub(crate) fn gather<'a>(
        &'a self,
        slots: &'a [usize],
    ) -> impl Iterator<Item = View<'a>> + Clone {
        slots.chunks(32).flat_map(|batch| {
            warm(batch.iter().map(|&slot| self.slots[slot].head as u32));
            let functions = batch.iter().map(|&slot| self.get(slot));
            let starts = |function: View<'_>| {
                let entry = |index: usize| function.body[index.min(function.body.len() - 1)].name;
                function.key[function.key.len() - 1].name
                    ^ entry(0)
                    ^ entry(3)
                    ^ entry(5)
                    ^ entry(8)
                    ^ entry(11)
            };
            warm(functions.clone().map(starts));
            functions
        })
    }

    pub(crate) fn clear(&mut self) {
        self.slots.clear();
        self.frames.clear();
        self.entries.clear();
    }

    /// A copy with every name replaced. Keys that come to be equal stay apart.
    pub(crate) fn renamed(&self, mut rename: impl FnMut(NameId) -> NameId) -> Self {
        let (mut copy, mut normalizer) = (Self::default(), Normalizer::default());
        let (mut key, mut body) = (Vec::new(), Vec::new());
        for function in self.iter() {
            key.clear();
            key.extend(function.key.iter().map(|frame| Frame {
                name: rename(frame.name),
                ..*frame
            }));
            function.body.clone_into(&mut body);
            body.iter_mut()
                .filter(|entry| entry.has_name())
                .for_each(|entry| entry.name = rename(entry.name));
            normalizer.normalize(&mut body, 0);
            copy.push(View {
                key: &key,
                body: &body,
                ..function
            });
        }
        copy
    }

    /// Multiplies every count, and gives the slots in which one overflowed.
    pub(crate) fn scale(&mut self, weight: u64) -> Vec<usize> {
        let mut overflowed = Vec::new();
        if weight == 1 {
            return overflowed;
        }
        for (index, slot) in self.slots.iter_mut().enumerate() {
            let counts = self.entries[slot.body.clone()]
                .iter_mut()
                .filter(|entry| !entry.is(Kind::Meta));
            let mut overflow = false;
            for count in counts.map(|entry| &mut entry.count).chain([&mut slot.head]) {
                overflow |= count.checked_mul(weight).is_none();
                *count = count.saturating_mul(weight);
            }
            overflowed.extend(overflow.then_some(index));
        }
        overflowed
    }

    /// Every function's entries at once, in the order in which they lie in memory.
    pub(crate) fn bodies_mut(&mut self) -> Vec<&mut [Entry]> {
        let mut ranges: Vec<Range<usize>> =
            self.slots.iter().map(|slot| slot.body.clone()).collect();
        ranges.sort_unstable_by_key(|range| range.start);
        let (mut rest, mut at) = (&mut self.entries[..], 0);
        let split = |range: Range<usize>| {
            let (body, after) =
                std::mem::take(&mut rest)[range.start - at..].split_at_mut(range.len());
            (rest, at) = (after, range.end);
            body
        };
        ranges.into_iter().map(split).collect()
    }
}

impl<'a> FromIterator<View<'a>> for Store {
    fn from_iter<I: IntoIterator<Item = View<'a>>>(functions: I) -> Self {
        let mut store = Self::default();
        functions
            .into_iter()
            .for_each(|function| store.push(function));
        store
    }
}
