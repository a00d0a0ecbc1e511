//! Reducing a profile to what one version of GCC tells apart. See `get_original_name` and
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
    /// A copy that this major version of GCC reads without loss.
    ///
    /// GCC cuts names at their first dot, and of entries that then look the same it keeps the last.
    /// So each location gets the largest count among the discriminators that GCC cannot tell apart,
    /// and calls, inlinees and clones such as `f.part.0` are added up. The symbol list keeps the
    /// functions that this GCC must be told are cold.
    pub(crate) fn for_gcc(&self, major: u32) -> Self {
        let mask = discriminator_mask(major);
        let mut masked = Store::default();
        let mut normalizer = Normalizer::default();
        for function in self.store.iter() {
            let start = masked.entries.len();
            for own in records(function.body).map(Own::new) {
                push_masked(
                    own,
                    mask,
                    major >= FIRST_WITH_CALL_TARGETS,
                    &mut masked.entries,
                );
            }
            normalizer.normalize(&mut masked.entries, start);
            masked.frames.extend(function.key);
            masked.end_function(function.head);
        }

        let mut stems = IndexSet::<Arc<[u8]>, RandomState>::default();
        let mut stem_ids = Vec::new();
        for name in self.names() {
            stem_ids.push(stems.insert_full(stem(&name.to_text()).into()).0 as NameId);
        }
        let by_stem = Table::renamed(&masked, &mut |id| stem_ids[id as usize]);
        let listed = self.symbols.iter().map(|name| stem(name));
        let idle = listed.filter(|&name| major < FIRST_WITH_COLD_DEFAULT && !stems.contains(name));
        Self {
            symbols: idle.map(Box::from).collect(),
            ..Self::seal(by_stem.into_store(), &Vec::from_iter(stems), self.traits)
        }
    }
}

/// GCC 11 crashes on the targets of an indirect call once their counts are large.
const FIRST_WITH_CALL_TARGETS: u32 = 12;

/// From this version on, GCC takes every function that a profile lacks for cold.
const FIRST_WITH_COLD_DEFAULT: u32 = 16;

fn stem(name: &[u8]) -> &[u8] {
    &name[..memchr::memchr(b'.', name).unwrap_or(name.len())]
}

/// The bits of a discriminator that GCC matches. Up to 12 it ignores them all. From 16 on, the
/// higher ones number the copies of a loop, which do not exist yet when it reads the profile.
fn discriminator_mask(major: u32) -> u32 {
    match major {
        ..=12 => 0,
        13..=15 => 0xffff,
        16.. => 0xff,
    }
}

/// Appends a record's own entries with masked discriminators, and one count for each location.
fn push_masked(own: Own<'_>, mask: u32, keeps_targets: bool, out: &mut Vec<Entry>) {
    let masked = |&(mut entry): &Entry| {
        entry.location =
            Location::new(entry.location.line(), entry.location.discriminator() & mask);
        entry
    };
    out.push(masked(own.record));
    let mut entries: Vec<Entry> = own.body.iter().map(masked).collect();
    entries.sort_by_key(|entry| entry.location);
    for location in entries.chunk_by(|a, b| a.location == b.location) {
        let counts = location.iter().filter(|entry| entry.is(Kind::Line));
        out.extend(counts.max_by_key(|entry| entry.count));
        if keeps_targets {
            out.extend(location.iter().filter(|entry| entry.is(Kind::Target)));
        }
    }
}
