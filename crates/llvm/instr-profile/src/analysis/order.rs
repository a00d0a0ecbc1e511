//! An order of functions that makes a program's start touch few pages, as `llvm-profdata order`.
//!
//! Each trace is cut at positions 1, 2, 4, 8 and so on, and each prefix is a group of functions that
//! should lie close together (`TemporalProfTraceTy::createBPFunctionNodes`). `partition` then finds
//! an order that keeps the groups together.

use foldhash::{HashMap, HashSet};

use super::partition::{Node, partition};
use crate::error::{ErrorKind, Result};
use crate::model::profile::{Profile, Trace};
use crate::model::symbols::Symbols;

/// How [`FunctionOrder::new`] uses the traces.
#[derive(Clone, Copy, Debug, Default)]
pub struct OrderOptions {
    test_traces: usize,
}

impl OrderOptions {
    /// Sets this many of the last traces aside, to judge the order by.
    #[must_use]
    pub fn test_traces(self, test_traces: usize) -> Self {
        Self { test_traces }
    }
}

/// The functions that ran, in the order to link them in.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FunctionOrder<'a> {
    /// Their names, as in [`Record::name`](crate::Record::name).
    pub names: Vec<&'a [u8]>,
    /// How many traced functions are left out because the profile has no name for them.
    pub unnamed: usize,
    /// For the test traces, the sum over all steps of the pages touched so far, with 32 functions
    /// to a page. Lower is better.
    pub page_fault_area: Option<u64>,
}

impl<'a> FunctionOrder<'a> {
    /// The order for the temporal traces of `profile`.
    pub fn new(profile: &'a Profile, options: &OrderOptions) -> Result<Self> {
        let traces = profile.traces();
        if options.test_traces > 0 && options.test_traces >= traces.len() {
            return Err(ErrorKind::TooFewTraces(traces.len()).into());
        }
        let (training, test) = traces.split_at(traces.len() - options.test_traces);
        let keys = partition(nodes(training));
        let symbols = Symbols::new(profile);
        let names: Vec<_> = keys.iter().filter_map(|&key| symbols.name(key)).collect();
        Ok(Self {
            unnamed: keys.len() - names.len(),
            names,
            page_fault_area: (!test.is_empty()).then(|| page_fault_area(&keys, test)),
        })
    }
}

/// The traced functions by their earliest position, each with its groups.
fn nodes(traces: &[Trace]) -> Vec<Node> {
    let mut functions: HashMap<u64, (usize, Vec<u32>)> = HashMap::default();
    let mut first_group = 0;
    for trace in traces {
        // Position 0 is in prefix 0, position 1 in prefix 1, 2 and 3 in prefix 2, and so on.
        let prefix_of = |position: usize| usize::BITS - position.leading_zeros();
        let end = first_group + prefix_of(trace.keys.len().saturating_sub(1)) + 1;
        let mut seen = HashSet::default();
        for (position, &key) in trace.keys.iter().enumerate() {
            if seen.insert(key) {
                let (earliest, groups) = functions.entry(key).or_insert((position, Vec::new()));
                *earliest = position.min(*earliest);
                groups.extend(first_group + prefix_of(position)..end);
            }
        }
        first_group = end;
    }
    let mut sizes = vec![0; first_group as usize];
    for &group in functions.values().flat_map(|(_, groups)| groups) {
        sizes[group as usize] += 1;
    }
    let telling_sizes = 2..=functions.len() / 2;
    let mut functions = Vec::from_iter(functions);
    functions.sort_unstable_by_key(|&(key, (earliest, _))| (earliest, key));
    let node = |(rank, (key, (_, mut groups))): (usize, (u64, (usize, Vec<u32>)))| {
        groups.retain(|&group| telling_sizes.contains(&sizes[group as usize]));
        Node { key, rank, groups }
    };
    functions.into_iter().enumerate().map(node).collect()
}

fn page_fault_area(order: &[u64], traces: &[Trace]) -> u64 {
    const FUNCTIONS_PER_PAGE: usize = 32;
    let pages = (0..).map(|position| position / FUNCTIONS_PER_PAGE);
    let page_of: HashMap<u64, usize> = order.iter().copied().zip(pages).collect();
    let mut area = 0;
    for trace in traces {
        let mut touched = HashSet::default();
        for key in &trace.keys {
            // As in LLVM, a function that the order lacks counts as on the first page.
            touched.insert(page_of.get(key).copied().unwrap_or(0));
            area += touched.len() as u64;
        }
    }
    area
}
