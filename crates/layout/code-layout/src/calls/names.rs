//! The names of a profile, numbered in order of first appearance.

use crate::error::Error;
use crate::index::Index;
use crate::limits::{self, Limits, NameBytes};

#[derive(Debug, Clone, Default)]
pub(crate) struct Names {
    /// All names, back to back.
    text: Vec<u8>,
    /// Where each starts and ends.
    spans: Vec<(u32, u32)>,
    /// Each id with its span, which saves a lookup a cache miss.
    index: Index<(u32, (u32, u32))>,
    bytes: NameBytes,
}

impl Names {
    pub(crate) fn len(&self) -> usize {
        self.spans.len()
    }

    pub(crate) fn get(&self, id: usize) -> &[u8] {
        self.at(self.spans[id])
    }

    fn at(&self, (start, end): (u32, u32)) -> &[u8] {
        &self.text[start as usize..end as usize]
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &[u8]> {
        (0..self.len()).map(|id| self.get(id))
    }

    pub(super) fn hash(&self, name: &[u8]) -> u32 {
        self.index.hash(name)
    }

    /// Loads what interning the names with these hashes will read.
    pub(super) fn prefetch(&self, hashes: impl Iterator<Item = u32>) {
        // Only a short loop without branches has many loads in flight.
        let hashes: Vec<u32> = hashes.collect();
        for &hash in &hashes {
            self.index.prefetch(hash);
        }
        let found = hashes
            .iter()
            .filter_map(|&hash| self.index.candidates(hash).next());
        let bytes: Vec<u32> = found
            .flat_map(|(_, (start, end))| [start, end.saturating_sub(1)])
            .collect();
        for at in bytes {
            std::hint::black_box(self.text.get(at as usize).map_or(0, |&byte| byte));
        }
    }

    pub(super) fn intern(&mut self, name: &[u8], hash: u32, limits: &Limits) -> Result<u32, Error> {
        if let Some((id, _)) = self
            .index
            .candidates(hash)
            .find(|&(_, span)| self.at(span) == name)
        {
            return Ok(id);
        }
        limits::check(self.len() + 1, "names", limits.profile_names)?;
        self.bytes.add(name, limits)?;
        let id = self.len() as u32;
        let start = self.text.len() as u32;
        let span = (start, start + name.len() as u32);
        self.text.extend_from_slice(name);
        self.spans.push(span);
        self.index.insert(hash, (id, span));
        Ok(id)
    }
}
