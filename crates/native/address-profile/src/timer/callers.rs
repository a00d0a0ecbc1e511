//! Callers that must have run, though no sample or trace fell in them.
//!
//! A compiler takes a function whose callers never ran for cold, whatever its own counts say.

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};
use pgokit_binary::Binary;

/// How many functions the search from one function may visit.
const MAX_VISITS: usize = 1000;

/// For each of `orphans`, the call sites of the shortest chain of direct calls that leads to it from
/// a function that has run or, failing that, from `main` or another that nothing calls. Functions are
/// given by their first address.
pub(super) fn chains(binary: &Binary<'_>, orphans: &[u64], mut have_run: HashSet<u64>) -> Vec<u64> {
    if orphans.is_empty() {
        return Vec::new();
    }
    let calls = binary.direct_calls();
    let mut sites = Vec::new();
    for &orphan in orphans {
        // For each caller that was reached: its call, and the function that this leads to.
        let mut leads = HashMap::<u64, (u64, u64)>::default();
        let mut queue = VecDeque::from([orphan]);
        let mut root = None;
        let mut start = None;
        while start.is_none()
            && let Some(callee) = queue.pop_front()
        {
            let first = calls.partition_point(|call| call.0 < callee);
            let mut is_called = false;
            for &(_, site) in calls[first..].iter().take_while(|call| call.0 == callee) {
                is_called = true;
                let Some(caller) = binary.symbol_at(site) else {
                    continue;
                };
                if caller.address == orphan || leads.contains_key(&caller.address) {
                    continue;
                }
                if leads.len() >= MAX_VISITS {
                    break;
                }
                leads.insert(caller.address, (site, callee));
                queue.push_back(caller.address);
                if have_run.contains(&caller.address) || caller.name == b"main" {
                    start = Some(caller.address);
                    break;
                }
            }
            if !is_called {
                root = root.or(Some(callee));
            }
        }
        let mut caller = start.or(root).unwrap_or(orphan);
        while let Some(&(site, callee)) = leads.get(&caller) {
            have_run.insert(caller);
            sites.push(site);
            caller = callee;
        }
    }
    sites
}
