//! Traces, matched with the functions of a program.

mod footprint;
mod matching;

use std::collections::BTreeMap;

use foldhash::HashSet;

pub use self::footprint::Footprint;
use self::matching::Matches;
use crate::error::{Error, ErrorKind};
use crate::limits;
use crate::symbols::{SymbolId, Symbols};
use crate::traces::{MAX_TRACES, Trace, Traces};

/// With less of a trace in the program, what matches is the start-up code that all programs share.
const MIN_MATCHED_SHARE: f64 = 0.25;

/// The functions that one run of the program called.
#[derive(Debug, Clone)]
pub struct Run {
    label: String,
    pub(crate) weight: u64,
    functions: Vec<SymbolId>,
}

impl Run {
    /// What [`Startup::add`] was told to call it, and a number if there were several.
    pub fn label(&self) -> &str {
        &self.label
    }

    /// The functions, in the order of their first calls.
    pub fn functions(&self) -> &[SymbolId] {
        &self.functions
    }
}

/// How a program starts: the runs of any number of traces, as functions of that program.
#[derive(Debug, Clone)]
pub struct Startup<'s> {
    symbols: &'s Symbols,
    runs: Vec<Run>,
    traced: usize,
    unmatched: usize,
}

/// The traces of one file, and how many distinct functions they have.
#[derive(Default)]
struct TracedFile<'t> {
    traces: Vec<&'t Trace>,
    functions: HashSet<u32>,
    matched: usize,
}

impl<'s> Startup<'s> {
    /// No runs yet.
    pub fn new(symbols: &'s Symbols) -> Self {
        Self {
            symbols,
            runs: Vec::new(),
            traced: 0,
            unmatched: 0,
        }
    }

    /// Adds the runs of the one program or library in `traces` that is most like this program.
    ///
    /// The traces may be of an earlier build. Names match exactly, or else without Rust's hashes
    /// and the compiler's numbered suffixes; namesakes are told apart by size and place.
    pub fn add(&mut self, label: &str, traces: &Traces) -> Result<(), Error> {
        let matches = Matches::new(self.symbols, &traces.functions.iter().collect::<Vec<_>>());
        let mut files = BTreeMap::<&str, TracedFile<'_>>::new();
        for trace in &traces.list {
            let file = files.entry(&trace.file).or_default();
            file.traces.push(trace);
            for &function in &trace.first_calls {
                if file.functions.insert(function) && !matches.range(function as usize).is_empty() {
                    file.matched += 1;
                }
            }
        }
        let share =
            |file: &TracedFile<'_>| file.matched as f64 / file.functions.len().max(1) as f64;
        // The count alone would prefer a large program that has the same standard library.
        let likeness = |file: &TracedFile<'_>| file.matched as f64 * share(file).powi(2);
        let best = files
            .values()
            .max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
        let Some(file) = best.filter(|file| !file.functions.is_empty()) else {
            return Err(Error::malformed("there is no traced function in it"));
        };
        if share(file) < MIN_MATCHED_SHARE {
            return Err(ErrorKind::ForeignTrace {
                matched: file.matched,
                total: file.functions.len(),
            }
            .into());
        }
        limits::check(self.runs.len() + file.traces.len(), "traces", MAX_TRACES)?;
        self.traced += file.functions.len();
        self.unmatched += file.functions.len() - file.matched;
        for (number, trace) in (1..).zip(&file.traces) {
            self.runs.push(Run {
                label: match file.traces.len() {
                    1 => label.to_owned(),
                    _ => format!("{label} #{number}"),
                },
                weight: trace.weight,
                functions: functions_of(trace, &matches),
            });
        }
        Ok(())
    }

    /// The program.
    pub fn symbols(&self) -> &'s Symbols {
        self.symbols
    }

    /// The runs, in the order in which they were added.
    pub fn runs(&self) -> &[Run] {
        &self.runs
    }

    /// The share of the traced functions that the program lacks, from 0 to 1.
    pub fn unmatched_share(&self) -> f64 {
        self.unmatched as f64 / self.traced.max(1) as f64
    }
}

fn functions_of(trace: &Trace, matches: &Matches) -> Vec<SymbolId> {
    let mut seen_ranges = HashSet::default();
    let mut seen = HashSet::default();
    let mut functions = Vec::new();
    for &traced in &trace.first_calls {
        let range = matches.range(traced as usize);
        if seen_ranges.insert(range.clone()) {
            functions.extend(
                matches
                    .functions(range)
                    .iter()
                    .filter(|&&id| seen.insert(id)),
            );
        }
    }
    functions
}
