//! The call sites of one dex, with their inline caches.

use std::collections::BTreeMap;

use super::cache::Cache;

/// A call site and its cache.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Site {
    /// The method in the high half and the dex pc in the low half.
    place: u32,
    pub(crate) cache: Cache,
}

impl Site {
    pub(crate) fn new(method: u16, pc: u16, cache: Cache) -> Self {
        let place = u32::from(method) << 16 | u32::from(pc);
        Self { place, cache }
    }

    pub(crate) fn method(&self) -> u16 {
        (self.place >> 16) as u16
    }

    pub(crate) fn pc(&self) -> u16 {
        self.place as u16
    }
}

/// Call sites, ascending by method and pc.
///
/// A sorted list is the quickest to read and to merge into, but each insertion would move all of
/// it. So new sites wait in a tree until they come to a fixed share of the list, which bounds the
/// average number of moves for each site by a constant.
#[derive(Clone, Debug, Default)]
pub(crate) struct Sites {
    sorted: Vec<Site>,
    /// By place. None of these is in `sorted`.
    recent: BTreeMap<u32, Cache>,
}

/// The list may be this many times as long as the tree before the tree is moved into it.
const SORTED_PER_RECENT: usize = 32;

impl Sites {
    pub(crate) fn len(&self) -> usize {
        self.sorted.len() + self.recent.len()
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = Site> + '_ {
        self.between(0, u32::MAX)
    }

    pub(crate) fn of(&self, method: u16) -> impl Iterator<Item = Site> + '_ {
        let first = u32::from(method) << 16;
        self.between(first, first | 0xffff)
    }

    fn between(&self, first: u32, last: u32) -> impl Iterator<Item = Site> + '_ {
        let start = self.sorted.partition_point(|site| site.place < first);
        let listed = self.sorted[start..].iter().copied();
        let mut listed = listed.take_while(move |site| site.place <= last).peekable();
        let recent = self.recent.range(first..=last);
        let mut recent = recent
            .map(|(&place, &cache)| Site { place, cache })
            .peekable();
        std::iter::from_fn(move || match (listed.peek(), recent.peek()) {
            (Some(old), Some(new)) if new.place < old.place => recent.next(),
            (Some(_), _) => listed.next(),
            (None, _) => recent.next(),
        })
    }

    pub(crate) fn add(&mut self, site: Site) {
        match self
            .sorted
            .binary_search_by_key(&site.place, |site| site.place)
        {
            Ok(at) => self.sorted[at].cache.unite(site.cache),
            Err(_) => self.add_unlisted(vec![site]),
        }
    }

    /// Appends in any order. Call [`settle`](Self::settle) before any other method.
    #[inline]
    pub(crate) fn push(&mut self, site: Site) {
        self.sorted.push(site);
    }

    /// Sorts the list, uniting the caches of a site that is in it twice.
    pub(crate) fn settle(&mut self) {
        if self.sorted.is_sorted_by(|a, b| a.place < b.place) {
            return;
        }
        // The stable sort finds the ascending runs, and merges them in linear time.
        self.sorted.sort_by_key(|site| site.place);
        self.sorted.dedup_by(|later, earlier| {
            let is_same = later.place == earlier.place;
            if is_same {
                earlier.cache.unite(later.cache);
            }
            is_same
        });
    }

    /// Adds the sites of `other`, whose caches `translate` brings into this profile's numbering.
    pub(crate) fn unite(&mut self, other: &Self, mut translate: impl FnMut(Cache) -> Cache) {
        let mut unlisted = Vec::new();
        let mut at = 0;
        for site in &other.sorted {
            at += position_in(&self.sorted[at..], site.place);
            let cache = translate(site.cache);
            match self.sorted.get_mut(at) {
                Some(own) if own.place == site.place => own.cache.unite(cache),
                _ => unlisted.push(Site { cache, ..*site }),
            }
        }
        self.add_unlisted(unlisted);
        for (&place, &cache) in &other.recent {
            self.add(Site {
                place,
                cache: translate(cache),
            });
        }
    }

    /// Adds ascending sites that are not in the list.
    fn add_unlisted(&mut self, sites: Vec<Site>) {
        if (self.recent.len() + sites.len()) * SORTED_PER_RECENT <= self.sorted.len() {
            for site in sites {
                self.recent
                    .entry(site.place)
                    .or_insert(Cache::EMPTY)
                    .unite(site.cache);
            }
        } else {
            self.sorted.extend(sites);
            self.move_recent_into_list();
        }
    }

    fn move_recent_into_list(&mut self) {
        let recent = std::mem::take(&mut self.recent);
        self.sorted.extend(
            recent
                .into_iter()
                .map(|(place, cache)| Site { place, cache }),
        );
        self.settle();
    }

    /// Keeps the sites that `keep` accepts. It may change their caches.
    pub(crate) fn retain(&mut self, keep: impl FnMut(&mut Site) -> bool) {
        self.move_recent_into_list();
        self.sorted.retain_mut(keep);
    }
}

/// How many of `sites` come before `place`. In a merge the answer is usually small, and stepping
/// through blocks from the start is then quicker than a binary search.
#[inline]
fn position_in(sites: &[Site], place: u32) -> usize {
    const BLOCK: usize = 16;
    const BLOCKS_TO_STEP: usize = 32;
    let mut start = 0;
    while sites
        .get(start + BLOCK)
        .is_some_and(|site| site.place <= place)
    {
        start += BLOCK;
        if start == BLOCKS_TO_STEP * BLOCK {
            return sites.partition_point(|site| site.place < place);
        }
    }
    let block = &sites[start..sites.len().min(start + BLOCK)];
    start + block.iter().filter(|site| site.place < place).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Adds 60,000 sites of one method, last first, and returns how many moves that took.
    fn moves(add: impl Fn(&mut Sites, Site)) -> usize {
        let mut sites = Sites::default();
        let mut moves = 0;
        for pc in (0..60_000).rev() {
            let before = sites.sorted.len();
            add(&mut sites, Site::new(7, pc, Cache::MISSING));
            if sites.sorted.len() != before {
                moves += sites.sorted.len();
            }
        }
        assert!(sites.of(7).map(|site| site.pc()).eq(0..60_000));
        moves
    }

    #[test]
    fn adding_or_merging_sites_one_by_one_takes_linear_work() {
        let merge = |sites: &mut Sites, site| {
            let mut one = Sites::default();
            one.push(site);
            sites.unite(&one, |cache| cache);
        };
        for moves in [moves(Sites::add), moves(merge)] {
            assert!(moves <= 60_000 * (SORTED_PER_RECENT + 2), "{moves}");
        }
    }
}
