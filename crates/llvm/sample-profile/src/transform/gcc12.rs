//! Reducing a profile to what GCC 12 tells apart.

use std::sync::Arc;

use foldhash::fast::RandomState;
use indexmap::IndexSet;

use crate::model::Own;
use crate::storage::{Entry, Kind, NameId, Normalizer, Store, Table, View, records};
use crate::{Location, Profile};

impl Profile {
    /// A copy that GCC 12 reads without loss.
    ///
    /// GCC 12 ignores discriminators and cuts names at their first dot, and of entries that then
    /// look the same it keeps the last. So each line gets the largest count among its
    /// discriminators, and calls, inlinees and clones such as `f.part.0` are added up.
    pub(crate) fn for_gcc12(&self) -> Self {
        let (mut by_line, mut normalizer, mut body) =
            (Store::default(), Normalizer::default(), Vec::new());
        let plain = |entry: &Entry| {
            Entry::new(
                entry.kind(),
                entry.depth(),
                Location::new(entry.location.line(), 0),
                entry.name,
                entry.count,
            )
        };
        for function in self.store.iter() {
            body.clear();
            for own in records(function.body).map(Own::new) {
                body.push(plain(own.record));
                for line in own
                    .body
                    .chunk_by(|a, b| a.location.line() == b.location.line())
                {
                    body.extend(
                        line.iter()
                            .filter(|entry| entry.is(Kind::Line))
                            .max_by_key(|entry| entry.count)
                            .map(plain),
                    );
                    body.extend(
                        line.iter()
                            .filter(|entry| entry.is(Kind::Target))
                            .map(plain),
                    );
                }
            }
            normalizer.normalize(&mut body, 0);
            by_line.push(View {
                body: &body,
                ..function
            });
        }
        let mut names = IndexSet::<Arc<[u8]>, RandomState>::default();
        let stem = |name: &[u8]| Arc::from(name.split(|&byte| byte == b'.').next().unwrap_or(name));
        let ids: Vec<NameId> = self
            .names()
            .map(|name| names.insert_full(stem(&name.to_text())).0 as NameId)
            .collect();
        Self::seal(
            Table::renamed(&by_line, |id| ids[id as usize]).into_store(),
            &Vec::from_iter(names),
            self.traits,
        )
    }
}
