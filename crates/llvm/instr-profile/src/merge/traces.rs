//! Keeping a fair sample of temporal traces.
//!
//! LLVM draws random numbers as the traces arrive. We give each trace a priority that depends only
//! on the trace and its file's name, and keep the lowest, so that the sample is the same however
//! the inputs are split into partial results.

use std::path::Path;

use crate::model::profile::Trace;

#[derive(Debug)]
pub(super) struct TraceSample {
    max_traces: usize,
    max_length: usize,
    /// In the order of arrival, each with its priority.
    traces: Vec<(f64, Trace)>,
    pub(super) seen: u64,
}

impl TraceSample {
    pub(super) fn new(max_traces: usize, max_length: usize) -> Self {
        Self {
            max_traces,
            max_length,
            traces: Vec::new(),
            seen: 0,
        }
    }

    /// Adds `traces`, which are a sample of `seen`, each with its priority.
    pub(super) fn add(&mut self, traces: Vec<Trace>, priorities: &[f64], seen: u64) {
        let before = self.traces.len();
        let had_none = traces.is_empty();
        for (&priority, mut trace) in priorities.iter().zip(traces) {
            trace.keys.truncate(self.max_length);
            trace.keys.shrink_to_fit();
            if !trace.keys.is_empty() {
                self.traces.push((priority, trace));
            }
        }
        // As in LLVM, traces that are cut to nothing do not count as seen.
        if self.traces.len() > before || had_none {
            self.seen = self.seen.saturating_add(seen);
        }
        if self.traces.len() > self.max_traces.saturating_mul(2) {
            self.keep_lowest();
        }
    }

    fn keep_lowest(&mut self) {
        let mut order: Vec<usize> = (0..self.traces.len()).collect();
        order.sort_by(|&a, &b| self.traces[a].0.total_cmp(&self.traces[b].0));
        let mut is_kept = vec![false; order.len()];
        for &index in order.iter().take(self.max_traces) {
            is_kept[index] = true;
        }
        let mut is_kept = is_kept.into_iter();
        self.traces.retain(|_| is_kept.next() == Some(true));
    }

    /// The priorities and the traces that are kept.
    pub(super) fn finish(mut self) -> (Vec<f64>, Vec<Trace>) {
        self.keep_lowest();
        self.traces.into_iter().unzip()
    }
}

/// Priorities for the traces of one input, which are a sample of `seen`.
///
/// Each is drawn from an exponential distribution whose rate is the number of traces that it stands
/// for. Keeping the lowest is then weighted sampling without replacement.
pub(super) fn priorities(traces: &[Trace], seen: u64, input: Option<&Path>) -> Vec<f64> {
    let file_name = input.and_then(Path::file_name).unwrap_or_default();
    let rate = (seen as f64 / traces.len() as f64).max(1.0);
    let priority = |(index, trace): (u64, &Trace)| {
        let mut seed = file_name.as_encoded_bytes().to_vec();
        for word in [index].iter().chain(&trace.keys) {
            seed.extend(word.to_le_bytes());
        }
        let uniform = (pgokit_symbol::guid(&seed) as f64 + 1.0) / 2_f64.powi(64);
        -uniform.ln() / rate
    };
    (0..).zip(traces).map(priority).collect()
}
