//! Reports for people and for scripts. [`ProfileReport`] and [`OverlapReport`] serialise to the JSON
//! that `instrprof` writes.

use std::cmp::Reverse;
use std::io::{self, Write};

use serde::{Serialize, Serializer};

use crate::analysis::overlap::{Overlap, Scores, Sums};
use crate::model::kind::Kind;
use crate::model::profile::Profile;
use crate::model::record::Record;
use crate::model::summary::Summary;
use crate::print::show::hex;

/// A function's name without its file, demangled.
pub fn readable_name(name: &[u8]) -> String {
    let symbol = without_file(name);
    let is_mangled = symbol.starts_with(b"_Z") || symbol.starts_with(b"_R");
    pgokit_symbol::demangle(if is_mangled { symbol } else { name })
}

/// A record's name without the file that precedes a local function's. That ends at a semicolon, or
/// before LLVM 18 and in a front-end profile at a colon.
pub fn without_file(name: &[u8]) -> &[u8] {
    let after_file = memchr::memrchr2(b';', b':', name).map_or(0, |end| end + 1);
    &name[after_file..]
}

/// The fields of the schema `pgokit.instr.profile`, version 1.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct ProfileReport<'a> {
    /// `front-end` or `IR`.
    pub level: &'static str,
    /// Whether these are the context-sensitive records of an IR profile.
    pub context_sensitive: bool,
    /// The sum of all counters.
    pub total: u64,
    /// How many counters there are.
    pub counters: u64,
    /// How many of those are not 0.
    pub covered_counters: u64,
    /// How many functions ran.
    pub covered_functions: u64,
    /// Counts from this one up are hot.
    pub hot_threshold: u64,
    /// The build ids, in hexadecimal.
    pub binary_ids: Vec<String>,
    /// How many temporal traces there are.
    pub traces: usize,
    /// By total, falling. Those with pseudo counts are left out.
    #[serde(serialize_with = "serialize_functions")]
    pub functions: Vec<&'a Record>,
}

impl<'a> ProfileReport<'a> {
    /// The report on one pass of `profile`; see [`Profile::records_of_pass`].
    pub fn new(profile: &'a Profile, context_sensitive: bool) -> Self {
        let is_ir = profile.kind().contains(Kind::IR);
        let records = profile.records_of_pass(context_sensitive);
        let mut functions: Vec<_> = records.filter(|record| record.pseudo().is_none()).collect();
        functions.sort_by_cached_key(|record| Reverse(record.total()));
        let summary = Summary::new(functions.iter().copied(), &[Summary::HOT_SHARE]);
        Self {
            level: if is_ir { "IR" } else { "front-end" },
            context_sensitive: is_ir && context_sensitive,
            total: summary.total,
            counters: summary.counters,
            covered_counters: functions
                .iter()
                .map(|record| covered_counters(record))
                .sum(),
            covered_functions: functions
                .iter()
                .filter(|record| record.max_count() > 0)
                .count() as u64,
            hot_threshold: summary.threshold(Summary::HOT_SHARE).unwrap_or(0),
            binary_ids: profile.binary_ids().iter().map(|id| hex(id)).collect(),
            traces: profile.traces().len(),
            functions,
        }
    }

    /// A function's share of all counts, from 0 to 1.
    pub fn share(&self, record: &Record) -> f64 {
        record.total() as f64 / self.total.max(1) as f64
    }

    /// Writes what kind of profile it is, and its ten hottest functions.
    pub fn write_overview(&self, mut out: impl Write) -> io::Result<()> {
        const SHOWN: u64 = 10;
        let Self {
            level,
            total,
            covered_functions,
            ..
        } = self;
        writeln!(
            out,
            "An instrumentation profile ({level}) of {} functions, of which {covered_functions} ran, and {total} counts. The hottest:",
            self.functions.len()
        )?;
        for record in &self.functions[..SHOWN.min(*covered_functions) as usize] {
            let name = readable_name(record.name());
            writeln!(
                out,
                "{:6.1}% {:>14}  {name}",
                100.0 * self.share(record),
                record.total()
            )?;
        }
        Ok(())
    }
}

/// How many of a function's counters are not 0.
pub fn covered_counters(record: &Record) -> u64 {
    record.counts().iter().filter(|&&count| count > 0).count() as u64
}

/// Rows are made one at a time, since together they are much larger than the profile.
fn serialize_functions<S: Serializer>(
    records: &[&Record],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    #[derive(Serialize)]
    struct Row<'a> {
        name: std::borrow::Cow<'a, str>,
        demangled: String,
        hash: String,
        total: u64,
        max_count: u64,
        counts: &'a [u64],
    }
    serializer.collect_seq(records.iter().map(|record| Row {
        name: String::from_utf8_lossy(record.name()),
        demangled: readable_name(record.name()),
        hash: format!("{:#018x}", record.hash()),
        total: record.total(),
        max_count: record.max_count(),
        counts: record.counts(),
    }))
}

/// The fields of the schema `pgokit.instr.overlap`, version 1.
#[derive(Debug, Serialize)]
pub struct OverlapReport<'a> {
    #[serde(flatten)]
    scores: Scores,
    matched: u64,
    mismatched: u64,
    mismatched_share: Sums,
    unique: u64,
    unique_share: Sums,
    by_function: Vec<OverlapRow<'a>>,
}

#[derive(Debug, Serialize)]
struct OverlapRow<'a> {
    name: std::borrow::Cow<'a, str>,
    #[serde(flatten)]
    scores: Scores,
}

impl<'a> OverlapReport<'a> {
    /// The report on `overlap`.
    pub fn new(overlap: &Overlap<'a>) -> Self {
        let rows = overlap.by_function.iter().map(|function| OverlapRow {
            name: String::from_utf8_lossy(function.test.name()),
            scores: function.scores,
        });
        Self {
            scores: overlap.scores,
            matched: overlap.matched,
            mismatched: overlap.mismatched,
            mismatched_share: overlap.mismatched_share,
            unique: overlap.unique,
            unique_share: overlap.unique_share,
            by_function: rows.collect(),
        }
    }
}
