//! The counts of one function.

use std::sync::Arc;

/// What the values at a site are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ValueKind {
    /// The keys of the functions that an indirect call reached, or 0 for one outside the profile.
    CallTarget,
    /// The sizes of a `memcpy` or the like.
    MemorySize,
    /// The keys of the vtables that a virtual call went through, or 0.
    Vtable,
}

impl ValueKind {
    /// All kinds, by the number that files have for them.
    pub const ALL: [Self; 3] = [Self::CallTarget, Self::MemorySize, Self::Vtable];

    pub(crate) fn of_number(number: u64) -> Option<Self> {
        Self::ALL.get(usize::try_from(number).ok()?).copied()
    }
}

/// How often a value was seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ValueCount {
    /// The value; see [`ValueKind`].
    pub value: u64,
    /// How often.
    pub count: u64,
}

/// The values seen at one place in a function.
pub type Site = Vec<ValueCount>;

/// A verdict that stands in place of a function's counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pseudo {
    /// The first counter is `u64::MAX`.
    Hot,
    /// The first counter is `u64::MAX - 1`.
    Warm,
}

/// The counts of one function. A name may have several records, each with another hash.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    pub(crate) name: Arc<[u8]>,
    pub(crate) key: u64,
    pub(crate) hash: u64,
    pub(crate) counts: Vec<u64>,
    pub(crate) bitmap: Box<[u8]>,
    /// By kind. Most records have no sites, and then this is `None`.
    sites: Option<Box<[Vec<Site>; 3]>>,
}

/// What must agree for two records to be added in full.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Shape {
    pub(crate) counters: usize,
    pub(crate) is_pseudo: bool,
    pub(crate) bitmap_bytes: usize,
    pub(crate) sites: [usize; 3],
}

impl Record {
    /// Counts stop here, since the two values above it are [`Pseudo`] counts.
    pub const MAX_COUNT: u64 = u64::MAX - 2;

    /// A record without bitmap or sites. `hash` is the compiler's checksum of the function.
    pub fn new(name: &[u8], hash: u64, counts: Vec<u64>) -> Self {
        Self::with_key(name.into(), pgokit_symbol::guid(name), hash, counts)
    }

    pub(crate) fn with_key(name: Arc<[u8]>, key: u64, hash: u64, counts: Vec<u64>) -> Self {
        Self {
            name,
            key,
            hash,
            counts,
            bitmap: Box::default(),
            sites: None,
        }
    }

    /// A record of this shape that has counted nothing.
    pub(crate) fn zeroed(name: Arc<[u8]>, key: u64, hash: u64, shape: &Shape) -> Self {
        let mut record = Self::with_key(name, key, hash, vec![0; shape.counters]);
        record.bitmap = vec![0; shape.bitmap_bytes].into();
        for (kind, sites) in ValueKind::ALL.into_iter().zip(shape.sites) {
            if sites > 0 {
                record.set_sites(kind, vec![Site::new(); sites]);
            }
        }
        record
    }

    /// The mangled name. That of a local function starts with its file and `;` or `:`.
    pub fn name(&self) -> &[u8] {
        &self.name
    }

    /// The GUID of the name, by which call targets and traces refer to the function.
    pub fn key(&self) -> u64 {
        self.key
    }

    /// The compiler's checksum of the function's control flow.
    pub fn hash(&self) -> u64 {
        self.hash
    }

    /// The counters.
    pub fn counts(&self) -> &[u64] {
        &self.counts
    }

    /// The counters, to edit them.
    pub fn counts_mut(&mut self) -> &mut [u64] {
        &mut self.counts
    }

    /// Which MC/DC test vectors were seen.
    pub fn bitmap(&self) -> &[u8] {
        &self.bitmap
    }

    /// Replaces the bitmap.
    pub fn set_bitmap(&mut self, bitmap: &[u8]) {
        self.bitmap = bitmap.into();
    }

    /// The value sites of one kind, in the function's order.
    pub fn sites(&self, kind: ValueKind) -> &[Site] {
        match &self.sites {
            Some(sites) => &sites[kind as usize],
            None => &[],
        }
    }

    /// The value sites of one kind, to edit them.
    pub fn sites_mut(&mut self, kind: ValueKind) -> &mut [Site] {
        match &mut self.sites {
            Some(sites) => &mut sites[kind as usize],
            None => &mut [],
        }
    }

    /// Replaces the value sites of one kind.
    pub fn set_sites(&mut self, kind: ValueKind, sites: Vec<Site>) {
        let all = self.sites.get_or_insert_default();
        all[kind as usize] = sites;
        if all.iter().all(Vec::is_empty) {
            self.sites = None;
        }
    }

    pub(crate) fn all_sites_mut(&mut self) -> impl Iterator<Item = &mut Site> {
        self.sites
            .iter_mut()
            .flat_map(|kinds| kinds.iter_mut().flatten())
    }

    /// Gives the record another name.
    pub fn set_name(&mut self, name: &[u8]) {
        self.name = name.into();
        self.key = pgokit_symbol::guid(name);
    }

    /// In an IR profile, whether the function was counted after inlining.
    pub fn is_context_sensitive(&self) -> bool {
        self.hash >> 60 & 1 != 0
    }

    /// The verdict that stands in place of the counts, if there is one.
    pub fn pseudo(&self) -> Option<Pseudo> {
        match self.counts.first() {
            Some(&u64::MAX) => Some(Pseudo::Hot),
            Some(&count) if count > Self::MAX_COUNT => Some(Pseudo::Warm),
            _ => None,
        }
    }

    /// The largest counter.
    pub fn max_count(&self) -> u64 {
        self.counts.iter().copied().max().unwrap_or(0)
    }

    /// The sum of the counters, saturating.
    pub fn total(&self) -> u64 {
        self.counts.iter().copied().fold(0, u64::saturating_add)
    }

    /// Whether any counter or bit is set.
    pub fn is_covered(&self) -> bool {
        self.counts.iter().any(|&count| count > 0) || self.bitmap.iter().any(|&byte| byte > 0)
    }

    pub(crate) fn shape(&self) -> Shape {
        Shape {
            counters: self.counts.len(),
            is_pseudo: self.pseudo().is_some(),
            bitmap_bytes: self.bitmap.len(),
            sites: ValueKind::ALL.map(|kind| self.sites(kind).len()),
        }
    }
}
