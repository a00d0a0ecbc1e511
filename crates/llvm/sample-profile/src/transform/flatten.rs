//! Moving every context and inlinee into the top-level function of its name.

use crate::Profile;
use crate::model::{Own, head_estimates};
use crate::storage::{Entry, Frame, Kind, Meta, Normalizer, Rule, Store, Table, View, records};

impl Profile {
    /// Makes one record of each function.
    ///
    /// Contexts are added up by their leaf. In a flat profile, each inlinee is added to the
    /// function of its name and becomes a call in its caller, and heads are estimated anew.
    pub fn flatten(&mut self) {
        let store = if self.traits.contexts {
            self.by_leaf(|part| part)
                .iter()
                .flat_map(Store::iter)
                .collect()
        } else {
            self.without_inlinees()
        };
        self.traits.contexts = false;
        self.replace_store(store);
    }

    fn without_inlinees(&self) -> Store {
        let (mut sums, mut normalizer) = (Table::default(), Normalizer::default());
        // A function takes its metadata from the first copy met, hottest caller first.
        let mut seen = vec![false; self.names.len()];
        let mut open: Vec<Vec<Entry>> = Vec::new();
        let mut close = |open: &mut Vec<Vec<Entry>>, depth: usize| {
            for mut body in open.drain(depth..).rev() {
                normalizer.normalize(&mut body, 0);
                sums.add(
                    View {
                        key: &[Frame::leaf(body[0].name)],
                        body: &body,
                        head: 0,
                    },
                    Rule::SameSource,
                );
            }
        };
        for function in self.functions() {
            let body = function.view.body;
            for (own, calls) in records(body).map(Own::new).zip(head_estimates(body)) {
                let Entry {
                    name,
                    location,
                    count: total,
                    ..
                } = *own.record;
                close(&mut open, own.record.depth() as usize);
                if let Some(caller) = open.last_mut() {
                    caller[0].count = caller[0].count.saturating_sub(total).saturating_add(calls);
                    caller.extend([
                        Entry::line(1, location, calls),
                        Entry::new(Kind::Target, 1, location, name, calls),
                    ]);
                }
                let meta = if std::mem::replace(&mut seen[name as usize], true) {
                    Meta::default()
                } else {
                    own.meta
                };
                let counts = own
                    .body
                    .iter()
                    .chain(own.vtables)
                    .map(|entry| entry.at_depth(1));
                open.push(
                    [Entry::root(name, total)]
                        .into_iter()
                        .chain(meta.entry(1))
                        .chain(counts)
                        .collect(),
                );
            }
            close(&mut open, 0);
        }
        let mut store = sums.into_store();
        for slot in &mut store.slots {
            slot.head = head_estimates(&store.entries[slot.body.clone()])[0];
        }
        store
    }
}
