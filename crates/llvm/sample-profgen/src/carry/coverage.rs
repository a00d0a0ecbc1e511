//! How much of a profile a build can use.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, Write};

use sample_profile::{Function, Name, Profile, Record};

use super::names::Pairing;

/// How much of a profile a build can use. A compiler ignores the rest in silence, or worse, gives
/// the counts to whatever code is now on those lines.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Coverage {
    /// The sum of the totals of the profile's functions.
    pub samples: u64,
    /// The part of that which reaches the code that it was counted in.
    pub matched_samples: u64,
    /// The functions, inlined or not, that the build lacks, with the samples lost to each, most first.
    pub missing: Vec<(String, u64)>,
    /// The same for the functions whose lines have moved, or whose probes have another checksum.
    pub changed: Vec<(String, u64)>,
}

/// Whether the profile is given to the compiler as it is, or carried first.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Use {
    AsItIs,
    Carried,
}

/// Why counts do not apply, and the function at fault.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Loss<'a> {
    Missing(Name<'a>),
    Changed(Name<'a>),
}

struct Judge<'a> {
    pairing: &'a Pairing,
    way: Use,
}

impl Coverage {
    pub(super) fn new(profile: &Profile, pairing: &Pairing, way: Use) -> Self {
        let judge = Judge { pairing, way };
        let mut losses: BTreeMap<Loss<'_>, f64> = BTreeMap::new();
        for function in profile.functions() {
            for (loss, share) in judge.losses(&function) {
                *losses.entry(loss).or_default() += share * function.record().total() as f64;
            }
        }
        let mut coverage = Self {
            samples: profile.total(),
            matched_samples: profile.total(),
            ..Self::default()
        };
        for (loss, samples) in losses {
            let samples = samples.round() as u64;
            coverage.matched_samples = coverage.matched_samples.saturating_sub(samples);
            match loss {
                Loss::Missing(name) => coverage.missing.push((name.to_string(), samples)),
                Loss::Changed(name) => coverage.changed.push((name.to_string(), samples)),
            }
        }
        coverage
            .missing
            .sort_by_key(|&(_, samples)| Reverse(samples));
        coverage
            .changed
            .sort_by_key(|&(_, samples)| Reverse(samples));
        coverage
    }

    /// The matched samples as a share of all, from 0 to 1. An empty profile has 0.
    pub fn share(&self) -> f64 {
        self.matched_samples as f64 / self.samples.max(1) as f64
    }

    /// Writes the share that applies to the build called `build`, and the hottest of the rest.
    pub fn write_text(&self, mut out: impl Write, build: &str) -> io::Result<()> {
        const SHOWN: usize = 10;
        writeln!(
            out,
            "{:.1}% of the samples apply to {build}.",
            100.0 * self.share()
        )?;
        for (kind, functions) in [("Missing", &self.missing), ("Changed", &self.changed)] {
            if !functions.is_empty() {
                writeln!(out, "{kind} functions: {}. The hottest:", functions.len())?;
            }
            for (function, samples) in functions.iter().take(SHOWN) {
                let percent = 100.0 * *samples as f64 / self.samples.max(1) as f64;
                writeln!(out, "{percent:6.1}% {samples:>12}  {function}")?;
            }
        }
        Ok(())
    }
}

impl Judge<'_> {
    /// The shares of a top-level function's counts that are lost. Its total need not be the sum of
    /// its counts, hence shares.
    fn losses<'p>(&self, function: &Function<'p>) -> Vec<(Loss<'p>, f64)> {
        let top = function.record();
        if let Some(loss) = self.loss_of_record(&top) {
            return vec![(loss, 1.0)];
        }
        let mut all = 0.0;
        let mut losses = Vec::new();
        // The records down to the current one. What loses a record loses all that is inlined in it.
        let mut path: Vec<(Name<'p>, Option<Loss<'p>>)> = Vec::new();
        for record in top.walk() {
            path.truncate(record.depth());
            let inherited = path.last().and_then(|&(caller, loss)| {
                loss.or_else(|| self.loss_of_line(caller, record.call_site().line()))
            });
            let loss = inherited.or_else(|| self.loss_of_record(&record));
            path.push((record.name(), loss));
            for line in record.lines().filter(|line| line.count() > 0) {
                all += line.count() as f64;
                if let Some(loss) =
                    loss.or_else(|| self.loss_of_line(record.name(), line.location().line()))
                {
                    losses.push((loss, line.count() as f64));
                }
            }
        }
        for (_, count) in &mut losses {
            *count /= all;
        }
        losses
    }

    fn loss_of_record<'p>(&self, record: &Record<'p>) -> Option<Loss<'p>> {
        match self.pairing.partner(record.name()) {
            Some(partner) if !partner.is_renamed || self.way == Use::Carried => {
                (!partner.has_checksum(record.checksum())).then_some(Loss::Changed(record.name()))
            }
            _ => Some(Loss::Missing(record.name())),
        }
    }

    fn loss_of_line<'p>(&self, function: Name<'p>, line: u32) -> Option<Loss<'p>> {
        let partner = self.pairing.partner(function)?;
        let is_in_place = self.way == Use::Carried || partner.line(line) == line;
        (!is_in_place || !partner.has_line(line)).then_some(Loss::Changed(function))
    }
}
