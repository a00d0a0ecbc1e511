//! Who calls a function, according to a profile's call targets, inlinees and contexts.

use std::cmp::Reverse;

use foldhash::HashMap;

use crate::model::name::Name;
use crate::model::profile::Profile;

/// The callers of some functions.
#[derive(Debug)]
pub struct Callers<'a>(HashMap<Name<'a>, HashMap<Name<'a>, Caller<'a>>>);

/// One caller of a function, over all its call sites.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Caller<'a> {
    /// The source function that holds the call, which may itself have been inlined.
    pub name: Name<'a>,
    /// The calls that were seen.
    pub calls: u64,
    /// The callee's samples that are kept under this caller: in inlined copies, or in contexts.
    pub samples: u64,
}

impl<'a> Callers<'a> {
    /// Finds the callers of each of `callees`, in one pass over `profile`.
    pub fn new(profile: &'a Profile, callees: impl IntoIterator<Item = Name<'a>>) -> Self {
        let callees = callees.into_iter().map(|name| (name, HashMap::default()));
        let mut callers = Self(callees.collect());
        for function in profile.functions() {
            // The functions above the current record, from the context's last caller down.
            let mut path = vec![function.frames().nth_back(1).map(|(name, _)| name)];
            for record in function.record().walk() {
                path.truncate(record.depth() + 1);
                if let Some(caller) = path[record.depth()] {
                    callers.add(caller, record.name(), 0, record.total());
                }
                path.push(Some(record.name()));
                for (callee, calls) in record.lines().flat_map(|line| line.calls()) {
                    callers.add(record.name(), callee, calls, 0);
                }
            }
        }
        callers
    }

    fn add(&mut self, name: Name<'a>, callee: Name<'a>, calls: u64, samples: u64) {
        if let Some(callers) = self.0.get_mut(&callee) {
            let caller = callers.entry(name).or_insert(Caller {
                name,
                calls: 0,
                samples: 0,
            });
            caller.calls = caller.calls.saturating_add(calls);
            caller.samples = caller.samples.saturating_add(samples);
        }
    }

    /// The callers of `callee`, by calls and then by samples, falling.
    pub fn of(&self, callee: Name<'a>) -> Vec<Caller<'a>> {
        let callers = self.0.get(&callee).into_iter().flat_map(HashMap::values);
        let mut callers: Vec<_> = callers.copied().collect();
        callers.sort_by_key(|caller| (Reverse((caller.calls, caller.samples)), caller.name));
        callers
    }
}
