//! Reducing a profile to what GCC 12 tells apart. See `get_original_name` and
//! `function_instance::read_function_instance` in its `auto-profile.cc`.

use std::sync::Arc;

use foldhash::fast::RandomState;
use indexmap::IndexSet;

use crate::model::location::Location;
use crate::model::profile::Profile;
use crate::model::record::Own;
use crate::storage::entry::{Entry, Kind, NameId, records};
use crate::storage::forest::Normalizer;
use crate::storage::store::Store;
use crate::storage::table::Table;

impl Profile {
    /// A copy that GCC 12 reads without loss.
    ///
    /// GCC 12 ignores discriminators and cuts names at their first dot, and of entries that then
    /// look the same it keeps the last. So each line gets the largest count among its
    /// discriminators, and calls, inlinees and clones such as `f.part.0` are added up.
    pub(crate) fn for_gcc12(&self) -> Self {
        let mut by_line = Store::default();
        let mut normalizer = Normalizer::default();
        for function in self.store.iter() {
            let start = by_line.entries.len();
            for own in records(function.body).map(Own::new) {
                push_by_line(own, &mut by_line.entries);
            }
            normalizer.normalize(&mut by_line.entries, start);
            by_line.frames.extend(function.key);
            by_line.end_function(function.head);
        }

        let mut stems = IndexSet::<Arc<[u8]>, RandomState>::default();
        let mut stem_ids = Vec::new();
        for name in self.names() {
            let name = name.to_text();
            let stem = &name[..memchr::memchr(b'.', &name).unwrap_or(name.len())];
            stem_ids.push(stems.insert_full(stem.into()).0 as NameId);
        }
        let by_stem = Table::renamed(&by_line, &mut |id| stem_ids[id as usize]);
        Self::seal(by_stem.into_store(), &Vec::from_iter(stems), self.traits)
    }
}

/// Appends a record's own entries without discriminators, and one count for each line.
fn push_by_line(own: Own<'_>, out: &mut Vec<Entry>) {
    let without_discriminator = |&(mut entry): &Entry| {
        entry.location = Location::new(entry.location.line(), 0);
        entry
    };
    out.push(without_discriminator(own.record));
    let is_same_line = |a: &Entry, b: &Entry| a.location.line() == b.location.line();
    for line in own.body.chunk_by(is_same_line) {
        let counts = line.iter().filter(|entry| entry.is(Kind::Line));
        let largest = counts.max_by_key(|entry| entry.count);
        let targets = line.iter().filter(|entry| entry.is(Kind::Target));
        out.extend(
            largest
                .into_iter()
                .chain(targets)
                .map(without_discriminator),
        );
    }
}
