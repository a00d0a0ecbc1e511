//! The call graph that a profile implies.

use foldhash::fast::RandomState;
use indexmap::IndexMap;

use crate::model::name::Name;
use crate::model::profile::Profile;
use crate::storage::entry::Kind;

/// Calls from one function to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CallEdge<'a> {
    /// The top-level function that holds the call, perhaps inside an inlinee.
    pub caller: Name<'a>,
    /// The function called.
    pub callee: Name<'a>,
    /// The sum over all call sites and contexts.
    pub count: u64,
}

impl Profile {
    /// The call targets summed by caller and callee. Callers come in the order of
    /// [`functions`](Self::functions); the caller of a context is its leaf.
    pub fn call_edges(&self) -> Vec<CallEdge<'_>> {
        let mut counts = IndexMap::<_, u64, RandomState>::default();
        for function in self.functions() {
            let caller = function.view.leaf();
            let entries = function.view.body.iter();
            for target in entries.filter(|entry| entry.is(Kind::Target)) {
                let count = counts.entry((caller, target.name)).or_default();
                *count = count.saturating_add(target.count);
            }
        }
        counts
            .into_iter()
            .map(|((caller, callee), count)| CallEdge {
                caller: self.name(caller),
                callee: self.name(callee),
                count,
            })
            .collect()
    }
}
