//! The records of a running merge. The rules are those of LLVM's `InstrProfRecord::merge`.

use std::collections::BTreeSet;
use std::hash::BuildHasher;
use std::sync::{Arc, Weak};

use foldhash::HashMap;
use hashbrown::HashTable;

use super::notice::{Warning, WarningKind};
use super::options::Renames;
use super::sites::{self, Adder};
use crate::format::partial::{History, UnknownTargets};
use crate::format::raw::layout::Layout;
use crate::format::raw::run::Run;
use crate::model::record::{Record, Shape, ValueCount, ValueKind};

/// Whether a sum is the final one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Scope {
    Whole,
    /// Nothing that depends on earlier inputs may be decided. So records of different shapes are kept
    /// apart, and the counts of unknown targets are listed rather than paired up.
    Part,
}

/// Where a new record goes, and which of its parts fit there.
#[derive(Clone, Copy, Debug)]
struct Target {
    index: u32,
    takes_counts: bool,
    takes_bitmap: bool,
    takes_sites: [bool; 3],
}

impl Target {
    fn new(index: u32, old: &Shape, new: &Shape) -> Self {
        let takes_counts = old.counters == new.counters && old.is_pseudo == new.is_pseudo;
        let takes_bitmap = takes_counts && old.bitmap_bytes == new.bitmap_bytes;
        Self {
            index,
            takes_counts,
            takes_bitmap,
            takes_sites: [0, 1, 2].map(|kind| takes_bitmap && old.sites[kind] == new.sites[kind]),
        }
    }

    fn mismatch(&self) -> Option<WarningKind> {
        if !self.takes_counts {
            Some(WarningKind::CounterMismatch)
        } else if !self.takes_bitmap {
            Some(WarningKind::BitmapMismatch)
        } else if self.takes_sites.contains(&false) {
            Some(WarningKind::SiteMismatch)
        } else {
            None
        }
    }
}

/// Where each function of a program goes. It is worked out once for all runs of that program.
#[derive(Debug)]
struct Binding {
    /// This also keeps the layout's address from being used again.
    layout: Weak<Layout>,
    targets: Vec<Target>,
    /// The records that every run has a warning for.
    mismatches: Vec<(u32, WarningKind)>,
    runs: u64,
}

#[derive(Debug)]
pub(super) struct Sum {
    scope: Scope,
    renames: Renames,
    records: Vec<Record>,
    /// One for each record.
    histories: Vec<History>,
    index: HashTable<u32>,
    hasher: foldhash::fast::RandomState,
    /// By the address of the layout.
    bindings: HashMap<usize, Binding>,
    /// By record, kind and site, where in the record's history its latest unknown targets are.
    latest_unknown: HashMap<(u32, ValueKind, usize), usize>,
    /// What went wrong since [`take_warnings`](Self::take_warnings), by record.
    trouble: Vec<(u32, WarningKind)>,
    pub(super) vtable_names: BTreeSet<Arc<[u8]>>,
}

impl Sum {
    pub(super) fn new(scope: Scope, renames: Renames) -> Self {
        Self {
            scope,
            renames,
            records: Vec::new(),
            histories: Vec::new(),
            index: HashTable::new(),
            hasher: Default::default(),
            bindings: HashMap::default(),
            latest_unknown: HashMap::default(),
            trouble: Vec::new(),
            vtable_names: BTreeSet::new(),
        }
    }

    /// Makes room for as many records as one input has. Later inputs mostly repeat those.
    pub(super) fn reserve(&mut self, records: usize) {
        let more = records.saturating_sub(self.records.len());
        self.records.reserve(more);
        self.histories.reserve(more);
        self.index.reserve(more, |&index| {
            let record = &self.records[index as usize];
            self.hasher.hash_one((record.key, record.hash))
        });
    }

    /// Finds the record that a new one is added to, or makes an empty one.
    fn target(&mut self, name: &Arc<[u8]>, key: u64, hash: u64, shape: &Shape) -> Target {
        let (name, key) = match self.renames.get(&key) {
            Some(new_name) => (new_name, pgokit_symbol::guid(new_name)),
            None => (name, key),
        };
        let records = &self.records;
        let is_match = |&index: &u32| {
            let old = &records[index as usize];
            old.hash == hash
                && old.name == *name
                && (self.scope == Scope::Whole || old.shape() == *shape)
        };
        let table_hash = self.hasher.hash_one((key, hash));
        if let Some(&index) = self.index.find(table_hash, is_match) {
            let target = Target::new(index, &records[index as usize].shape(), shape);
            self.mark_as_sum(&target);
            return target;
        }
        let index = records.len() as u32;
        self.index.insert_unique(table_hash, index, |&index| {
            let record = &records[index as usize];
            self.hasher.hash_one((record.key, record.hash))
        });
        self.records
            .push(Record::zeroed(name.clone(), key, hash, shape));
        self.histories.push(History::default());
        Target::new(index, shape, shape)
    }

    /// The sites of a record keep their first input's order until a second is added.
    fn mark_as_sum(&mut self, target: &Target) {
        let history = &mut self.histories[target.index as usize];
        if target.takes_bitmap && !history.is_sum {
            history.is_sum = true;
            for site in self.records[target.index as usize].all_sites_mut() {
                sites::sort_by_value(site);
            }
        }
    }

    #[inline]
    fn add_counts(&mut self, target: &Target, counts: &[u64], adder: &mut Adder) {
        if target.takes_counts {
            for (sum, &count) in self.records[target.index as usize]
                .counts
                .iter_mut()
                .zip(counts)
            {
                *sum = adder.add(*sum, count, Record::MAX_COUNT);
            }
            self.note_overflow(target, adder);
        }
    }

    fn add_bitmap(&mut self, target: &Target, bitmap: &[u8]) {
        if target.takes_bitmap {
            for (sum, byte) in self.records[target.index as usize]
                .bitmap
                .iter_mut()
                .zip(bitmap)
            {
                *sum |= byte;
            }
        }
    }

    #[inline]
    fn add_site(
        &mut self,
        target: &Target,
        kind: ValueKind,
        index: usize,
        values: &[ValueCount],
        adder: &mut Adder,
    ) {
        if !target.takes_sites[kind as usize] {
            return;
        }
        let site = &mut self.records[target.index as usize].sites_mut(kind)[index];
        if self.histories[target.index as usize].is_sum {
            sites::add_known(site, values, adder);
            let unknown = values.iter().filter(|pair| pair.value == 0);
            let counts: Vec<u64> = unknown.map(|pair| pair.count).collect();
            self.add_unknown(
                target,
                UnknownTargets {
                    kind,
                    site: index,
                    counts,
                },
                adder,
            );
        } else {
            site.extend(values.iter().map(|pair| ValueCount {
                count: adder.weigh(pair.count),
                ..*pair
            }));
        }
        self.note_overflow(target, adder);
    }

    #[inline]
    fn add_unknown(&mut self, target: &Target, mut new: UnknownTargets, adder: &mut Adder) {
        if new.counts.is_empty() || !target.takes_sites[new.kind as usize] {
            return;
        }
        if self.scope == Scope::Whole {
            let site = &mut self.records[target.index as usize].sites_mut(new.kind)[new.site];
            return sites::add_unknown(site, &new.counts, adder);
        }
        // Lists that fall pair up in the same way whatever came before, so neighbours can be added.
        let falls = |counts: &[u64]| counts.is_sorted_by(|a, b| a >= b);
        let listed = &mut self.histories[target.index as usize].unknown_targets;
        let place = (target.index, new.kind, new.site);
        if let Some(&latest) = self.latest_unknown.get(&place)
            && falls(&listed[latest].counts)
            && falls(&new.counts)
        {
            let sums = &mut listed[latest].counts;
            sums.resize(sums.len().max(new.counts.len()), 0);
            for (sum, &count) in sums.iter_mut().zip(&new.counts) {
                *sum = adder.add(*sum, count, u64::MAX);
            }
            return;
        }
        for count in &mut new.counts {
            *count = adder.weigh(*count);
        }
        self.latest_unknown.insert(place, listed.len());
        listed.push(new);
    }

    #[inline]
    fn note_overflow(&mut self, target: &Target, adder: &mut Adder) {
        if adder.has_overflowed {
            adder.has_overflowed = false;
            self.trouble.push((target.index, WarningKind::Overflow));
        }
    }

    /// Adds a record. `history` is the default, unless the record is from a partial result.
    pub(super) fn add_record(&mut self, record: &Record, history: History, weight: u64) {
        let adder = &mut Adder::new(weight);
        let records_before = self.records.len();
        let target = self.target(&record.name, record.key, record.hash, &record.shape());
        let is_new = self.records.len() > records_before;
        let sums = &mut self.records[target.index as usize].counts;
        if is_new && (weight == 1 || record.pseudo().is_some()) {
            sums.copy_from_slice(&record.counts);
        } else if record.pseudo().is_some() && target.takes_counts {
            // Hot beats warm, and the rest of such a record means nothing.
            sums[0] = sums[0].max(record.counts[0]);
            return;
        } else {
            self.add_counts(&target, &record.counts, adder);
        }
        self.trouble
            .extend(target.mismatch().map(|kind| (target.index, kind)));
        self.add_bitmap(&target, &record.bitmap);
        for kind in ValueKind::ALL {
            for (index, site) in record.sites(kind).iter().enumerate() {
                self.add_site(&target, kind, index, site, adder);
            }
        }
        if history.is_sum || !history.unknown_targets.is_empty() {
            self.mark_as_sum(&target);
        }
        for unknown in history.unknown_targets {
            self.add_unknown(&target, unknown, adder);
        }
        self.note_overflow(&target, adder);
    }

    pub(super) fn add_run(&mut self, run: &Run, weight: u64) {
        let address = Arc::as_ptr(&run.layout) as usize;
        let mut binding = match self.bindings.remove(&address) {
            Some(binding) => binding,
            None => self.bind(&run.layout),
        };
        binding.runs += 1;
        if binding.runs == 2 {
            for target in &binding.targets {
                self.mark_as_sum(target);
            }
        }
        self.trouble.extend(&binding.mismatches);
        let adder = &mut Adder::new(weight);
        for (function, counts) in run.counts() {
            self.add_counts(&binding.targets[function], counts, adder);
        }
        for (function, bitmap) in run.bitmaps() {
            self.add_bitmap(&binding.targets[function], bitmap);
        }
        for (site, values) in run.sites() {
            let target = &binding.targets[site.function as usize];
            self.add_site(target, site.kind, site.index.into(), values, adder);
        }
        self.bindings.insert(address, binding);
    }

    fn bind(&mut self, layout: &Arc<Layout>) -> Binding {
        self.bindings
            .retain(|_, binding| binding.layout.strong_count() > 0);
        self.vtable_names
            .extend(layout.vtable_names.iter().cloned());
        self.reserve(layout.functions.len());
        let mut targets = Vec::with_capacity(layout.functions.len());
        let mut mismatches = Vec::new();
        for function in &layout.functions {
            let target = self.target(&function.name, function.key, function.hash, &function.shape);
            mismatches.extend(target.mismatch().map(|kind| (target.index, kind)));
            targets.push(target);
        }
        Binding {
            layout: Arc::downgrade(layout),
            targets,
            mismatches,
            runs: 0,
        }
    }

    /// What went wrong since the last call, with one warning of each kind for a record.
    pub(super) fn take_warnings(&mut self) -> Vec<Warning> {
        self.trouble.sort_unstable();
        self.trouble.dedup();
        let warning = |(index, kind): (u32, WarningKind)| Warning {
            function: self.records[index as usize].name.clone(),
            kind,
        };
        self.trouble.drain(..).map(warning).collect()
    }

    /// The records by name and hash, as they are written.
    pub(super) fn into_records(self) -> Vec<Record> {
        let mut records = self.records;
        for site in records.iter_mut().flat_map(Record::all_sites_mut) {
            sites::finish(site);
        }
        let order = |a: &Record, b: &Record| (&a.name, a.hash).cmp(&(&b.name, b.hash));
        /// Fewer than this are sorted before the threads would have started.
        const MIN_PARALLEL: usize = 10_000;
        if records.len() < MIN_PARALLEL {
            records.sort_unstable_by(order);
        } else {
            pgokit_parallel::sort_by(&mut records, order);
        }
        records
    }

    /// The records as they were met, with their histories.
    pub(super) fn into_parts(self) -> (Vec<Record>, Vec<History>) {
        (self.records, self.histories)
    }
}
