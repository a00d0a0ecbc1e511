//! Sets of method and type indices.

/// Up to this many members are kept in a list, so that a few high indices cost no bitmap.
const LISTED: usize = 128;

/// A set of indices: a short sorted list that turns into a bitmap as it grows.
#[derive(Clone, Debug, Default)]
pub(crate) struct Bits {
    /// Empty whenever `words` is not.
    listed: Vec<u32>,
    words: Vec<u64>,
}

fn locate(index: u32) -> (usize, u64) {
    (index as usize / 64, 1 << (index % 64))
}

impl Bits {
    /// Reads `count` bits of `bytes`, lowest first, from bit `start`. Bits past the end are clear.
    pub(crate) fn from_bitmap(bytes: &[u8], start: usize, count: usize) -> Self {
        let bytes = bytes.get(start / 8..).unwrap_or_default();
        let (whole, tail) =
            bytes[..bytes.len().min((start % 8 + count).div_ceil(8))].as_chunks::<8>();
        let mut last = [0; 8];
        last[..tail.len()].copy_from_slice(tail);
        let mut words = Vec::with_capacity(whole.len() + 1);
        words.extend(whole.iter().map(|&word| u64::from_le_bytes(word)));
        words.push(u64::from_le_bytes(last));
        let shift = start % 8;
        if shift != 0 {
            for i in 0..whole.len() {
                words[i] = words[i] >> shift | words[i + 1] << (64 - shift);
            }
            words[whole.len()] >>= shift;
        }
        words.truncate(count.div_ceil(64));
        if let Some(word) = words.get_mut(count / 64) {
            *word &= (1 << (count % 64)) - 1;
        }
        if words.iter().all(|&word| word == 0) {
            return Self::default();
        }
        Self {
            listed: Vec::new(),
            words,
        }
    }

    pub(crate) fn from_list(indices: &[u16]) -> Self {
        if indices.len() <= LISTED {
            return indices.iter().map(|&index| u32::from(index)).collect();
        }
        let highest = indices.iter().copied().fold(0, u16::max);
        let mut words = vec![0; usize::from(highest) / 64 + 1];
        for &index in indices {
            let (word, bit) = locate(index.into());
            words[word] |= bit;
        }
        Self {
            listed: Vec::new(),
            words,
        }
    }

    pub(crate) fn contains(&self, index: u32) -> bool {
        let (word, bit) = locate(index);
        match self.words.get(word) {
            Some(word) => word & bit != 0,
            None => self.listed.binary_search(&index).is_ok(),
        }
    }

    pub(crate) fn insert(&mut self, index: u32) {
        if self.words.is_empty() && self.listed.len() < LISTED {
            if let Err(at) = self.listed.binary_search(&index) {
                self.listed.insert(at, index);
            }
        } else {
            let (word, bit) = locate(index);
            self.bitmap(word + 1)[word] |= bit;
        }
    }

    fn remove(&mut self, index: u32) {
        let (word, bit) = locate(index);
        match self.words.get_mut(word) {
            Some(word) => *word &= !bit,
            None => self.listed.retain(|&member| member != index),
        }
    }

    /// Switches to a bitmap of at least `length` words.
    fn bitmap(&mut self, length: usize) -> &mut [u64] {
        let length = self
            .listed
            .last()
            .map_or(length, |&last| length.max(locate(last).0 + 1));
        if self.words.len() < length {
            self.words.resize(length, 0);
        }
        for (word, bit) in std::mem::take(&mut self.listed).into_iter().map(locate) {
            self.words[word] |= bit;
        }
        &mut self.words
    }

    pub(crate) fn unite(&mut self, other: &Self) {
        for &index in &other.listed {
            self.insert(index);
        }
        if !other.words.is_empty() {
            for (word, other) in self.bitmap(other.words.len()).iter_mut().zip(&other.words) {
                *word |= other;
            }
        }
    }

    /// Adds `carry` to this set as one binary digit of a counter per index, and leaves in `carry`
    /// the indices that overflowed.
    pub(crate) fn half_add(&mut self, carry: &mut Self) {
        carry.listed.retain(|&index| {
            let overflows = self.contains(index);
            if overflows {
                self.remove(index)
            } else {
                self.insert(index)
            }
            overflows
        });
        if !carry.words.is_empty() {
            for (digit, carry) in self
                .bitmap(carry.words.len())
                .iter_mut()
                .zip(&mut carry.words)
            {
                let sum = *digit ^ *carry;
                *carry &= *digit;
                *digit = sum;
            }
        }
    }

    pub(crate) fn retain(&mut self, mut keep: impl FnMut(u32) -> bool) {
        *self = self.iter().filter(|&index| keep(index)).collect();
    }

    pub(crate) fn len(&self) -> usize {
        self.listed.len()
            + self
                .words
                .iter()
                .map(|word| word.count_ones() as usize)
                .sum::<usize>()
    }

    /// The memory that it holds.
    pub(crate) fn bytes(&self) -> usize {
        size_of_val(self.listed.as_slice()) + size_of_val(self.words.as_slice())
    }

    /// The most memory that it can hold once read back from a list of 16-bit indices.
    pub(crate) fn bytes_when_read(&self) -> usize {
        match self.len() {
            count @ ..=LISTED => count * size_of::<u32>(),
            _ => (1 << 16) / 8,
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.listed.is_empty() && self.words.iter().all(|&word| word == 0)
    }

    pub(crate) fn last(&self) -> Option<u32> {
        let in_bitmap = self.words.iter().rposition(|&word| word != 0);
        in_bitmap
            .map(|at| at as u32 * 64 + self.words[at].ilog2())
            .or(self.listed.last().copied())
    }

    /// The members, ascending.
    pub(crate) fn iter(&self) -> impl Iterator<Item = u32> + '_ {
        let words = self.words.iter().enumerate();
        self.listed
            .iter()
            .copied()
            .chain(words.flat_map(|(at, &word)| ones(at, word)))
    }

    /// Like [`iter`](Self::iter), for a set that was computed on the spot.
    pub(crate) fn into_members(self) -> impl Iterator<Item = u32> {
        let words = self.words.into_iter().enumerate();
        self.listed
            .into_iter()
            .chain(words.flat_map(|(at, word)| ones(at, word)))
    }
}

fn ones(at: usize, mut word: u64) -> impl Iterator<Item = u32> {
    std::iter::from_fn(move || {
        let bit = (word != 0).then(|| word.trailing_zeros())?;
        word &= word - 1;
        Some(at as u32 * 64 + bit)
    })
}

impl FromIterator<u32> for Bits {
    fn from_iter<I: IntoIterator<Item = u32>>(indices: I) -> Self {
        let mut set = Self::default();
        for index in indices {
            set.insert(index);
        }
        set
    }
}

impl PartialEq for Bits {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other.iter())
    }
}

impl Eq for Bits {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bitmap_may_start_and_end_at_any_bit() {
        let bytes: Vec<u8> = (0..40u32).map(|i| (i * 151 + 7) as u8).collect();
        for start in 0..20 {
            for count in 0..300 {
                let set = |bit: usize| bytes[bit / 8] >> (bit % 8) & 1 == 1;
                let expected = (0..count).filter(|i| set(start + i)).map(|i| i as u32);
                assert!(
                    Bits::from_bitmap(&bytes, start, count).iter().eq(expected),
                    "{start}+{count}"
                );
            }
        }
    }
}
