//! Moving every context and inlinee into the top-level function of its name, as LLVM's
//! `ProfileConverter::flattenProfile` does.

use super::by_leaf::Part;
use crate::model::profile::Profile;
use crate::model::record::{Own, head_estimates};
use crate::storage::combine::Rule;
use crate::storage::entry::{Entry, Frame, records};
use crate::storage::forest::Normalizer;
use crate::storage::store::{Store, View};
use crate::storage::table::Table;

impl Profile {
    /// Makes one record of each function.
    ///
    /// Contexts are added up by their leaf. In a flat profile, each inlinee is added to the
    /// function of its name and becomes a call in its caller, and heads are estimated anew.
    pub fn flatten(&mut self) {
        if self.traits.contexts {
            let parts = self.by_leaf(Part::from);
            self.traits.contexts = false;
            self.replace_with_parts(parts);
            return;
        }
        let mut flattener = Flattener {
            is_seen: vec![false; self.names.len()],
            ..Flattener::default()
        };
        for function in self.functions() {
            flattener.add(function.view.body);
        }
        self.replace_store(flattener.finish(), 0);
    }
}

#[derive(Default)]
struct Flattener {
    sums: Table,
    normalizer: Normalizer,
    /// By name id. A function takes its metadata from the first copy met, hottest caller first.
    is_seen: Vec<bool>,
    /// The records whose inlinees are being turned into calls, each as a top-level function.
    open: Vec<Vec<Entry>>,
}

impl Flattener {
    fn add(&mut self, body: &[Entry]) {
        for (own, calls) in records(body).map(Own::new).zip(head_estimates(body)) {
            let record = own.record;
            self.close_until(record.depth() as usize);
            if let Some(caller) = self.open.last_mut() {
                let total = &mut caller[0].count;
                *total = total.saturating_sub(record.count).saturating_add(calls);
                caller.push(Entry::line(1, record.location, calls));
                caller.push(Entry::target(1, record.location, record.name, calls));
            }
            let mut flat = vec![Entry::root(record.name, record.count)];
            if !self.is_seen[record.name as usize] {
                self.is_seen[record.name as usize] = true;
                flat.extend(own.meta.entry(1));
            }
            let counts = own.body.iter().chain(own.vtables);
            flat.extend(counts.map(|entry| entry.at_depth(1)));
            self.open.push(flat);
        }
        self.close_until(0);
    }

    /// Adds open records to the sums until `depth` of them are left.
    fn close_until(&mut self, depth: usize) {
        for mut body in self.open.drain(depth..).rev() {
            self.normalizer.normalize(&mut body, 0);
            let key = [Frame::leaf(body[0].name)];
            self.sums.add(View::new(&key, &body, 0), Rule::SameSource);
        }
    }

    fn finish(self) -> Store {
        let mut store = self.sums.into_store();
        for slot in &mut store.slots {
            slot.head = head_estimates(&store.entries[slot.body.clone()])[0];
        }
        store
    }
}
