//! A whole profile.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::HashMap;
use pgokit_symbol::NameFilter;

use super::kind::Kind;
use super::record::{Record, ValueKind};
use super::version::IndexVersion;

/// The functions of one run, in the order of their first calls.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trace {
    /// The weight of the input that it came from.
    pub weight: u64,
    /// The functions' [keys](Record::key).
    pub keys: Vec<u64>,
}

/// An instrumentation profile.
///
/// One that was read has its records as the file has them, perhaps with repeats. One that was merged
/// has each name and hash once, in order.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Profile {
    pub(crate) kind: Kind,
    pub(crate) records: Vec<Record>,
    pub(crate) binary_ids: Vec<Vec<u8>>,
    pub(crate) vtable_names: BTreeSet<Arc<[u8]>>,
    /// Names that a text profile mentions without having records for them.
    pub(crate) other_names: BTreeSet<Arc<[u8]>>,
    pub(crate) traces: Vec<Trace>,
    pub(crate) traces_seen: u64,
    /// What `show --profile-version` prints.
    pub(crate) version_word: u64,
    /// The newest version that a source was in or stands for. Text stands for none.
    pub(crate) source_version: Option<IndexVersion>,
}

impl Profile {
    /// A profile of these records.
    pub fn new(kind: Kind, records: Vec<Record>) -> Self {
        Self {
            kind,
            records,
            ..Self::default()
        }
    }

    /// How the program was instrumented.
    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// The records.
    pub fn records(&self) -> &[Record] {
        &self.records
    }

    /// The records, to edit, add or remove some.
    pub fn records_mut(&mut self) -> &mut Vec<Record> {
        &mut self.records
    }

    /// The records with this mangled name. This looks at every record.
    pub fn records_named(&self, name: impl AsRef<[u8]>) -> impl Iterator<Item = &Record> {
        self.records
            .iter()
            .filter(move |record| record.name() == name.as_ref())
    }

    /// The records that a compiler uses in one pass: in an IR profile either the context-sensitive
    /// ones or the others, and in a front-end profile all.
    pub fn records_of_pass(
        &self,
        context_sensitive: bool,
    ) -> impl Iterator<Item = &Record> + Clone {
        let is_ir = self.kind.contains(Kind::IR);
        let is_in_pass =
            move |record: &&Record| !is_ir || record.is_context_sensitive() == context_sensitive;
        self.records.iter().filter(is_in_pass)
    }

    /// The build ids of the programs that ran.
    pub fn binary_ids(&self) -> &[Vec<u8>] {
        &self.binary_ids
    }

    /// The names of the vtables, sorted.
    pub fn vtable_names(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        self.vtable_names.iter().map(|name| &**name)
    }

    /// The temporal traces, which may be a sample of those [seen](Self::traces_seen).
    pub fn traces(&self) -> &[Trace] {
        &self.traces
    }

    /// How many traces went into the profile.
    pub fn traces_seen(&self) -> u64 {
        self.traces_seen
    }

    /// Keeps only the records whose name `filter` accepts.
    pub fn retain_matching(&mut self, mut filter: NameFilter) {
        self.records
            .retain(|record| filter.accepts(|pattern| pattern.is_in(record.name())));
    }

    /// Drops each name under which nothing was counted, whatever the hash.
    pub fn drop_uncovered(&mut self) {
        let covered = self.records.iter().filter(|record| record.is_covered());
        let covered: foldhash::HashSet<u64> = covered.map(Record::key).collect();
        self.records.retain(|record| covered.contains(&record.key));
    }

    /// Replaces each record with a copy under each of the names that `new_names` gives for it. Call
    /// targets and traces follow a function to the first of its new names. Records that come to
    /// share a name and a hash add up when the profile is merged or written.
    pub fn rename(&mut self, mut new_names: impl FnMut(&Record) -> Vec<Vec<u8>>) {
        let mut new_keys = HashMap::default();
        for record in std::mem::take(&mut self.records) {
            for name in new_names(&record) {
                let mut copy = record.clone();
                copy.set_name(&name);
                new_keys.entry(record.key).or_insert(copy.key);
                self.records.push(copy);
            }
        }
        let follow = |key: &mut u64| *key = new_keys.get(key).copied().unwrap_or(*key);
        for record in &mut self.records {
            for target in record.sites_mut(ValueKind::CallTarget).iter_mut().flatten() {
                follow(&mut target.value);
            }
        }
        for key in self.traces.iter_mut().flat_map(|trace| &mut trace.keys) {
            follow(key);
        }
    }

    /// Whether each name and hash is there once, in order.
    pub(crate) fn is_canonical(&self) -> bool {
        self.records
            .is_sorted_by(|a, b| (&a.name, a.hash) < (&b.name, b.hash))
    }
}
