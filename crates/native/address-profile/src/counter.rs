//! Counting the samples of one binary.

use foldhash::HashMap;
use pgokit_binary::Binary;
use pgokit_perf::{Branch, Sample};

use crate::code::{is_frameless, is_misaligned, prefetch_with_callees};
use crate::counts::{Accumulate, EXTERNAL, Pairs};
use crate::placement::Placement;
use crate::processes::Processes;
use crate::stacks::{Stack, Stacks};
use crate::timer::{self, Ticks};
use crate::unwind::{Edges, Tables, Unwinder};
use crate::{AddressProfile, Error, ErrorKind, Options, Source, Usage};

pub(crate) struct Counter<'a> {
    binary: Binary<'a>,
    pub(crate) placement: Placement,
    options: Options,
    stacks: Stacks,
    edges: Edges,
    /// The branches of the sample at hand, at link-time addresses.
    path: Vec<Branch>,
    /// For each innermost frame: the address itself or [`EXTERNAL`], and whether the frame
    /// pointer can be trusted there.
    leaves: HashMap<u64, (u64, bool)>,
    with_stacks: Unwinder,
    without_stacks: Unwinder,
    ticks: Ticks,
    misaligned_ticks: u64,
    in_prologue: u64,
    traces: u64,
}

impl<'a> Counter<'a> {
    pub(crate) fn new(mut binary: Binary<'a>, names: &[&[u8]], options: &Options) -> Self {
        if options.ignore_probes {
            binary.ignore_probes();
        }
        Self {
            placement: Placement::new(&binary, names),
            binary,
            options: *options,
            stacks: Stacks::new(),
            edges: Edges::default(),
            path: Vec::new(),
            leaves: HashMap::default(),
            with_stacks: Unwinder::default(),
            without_stacks: Unwinder::default(),
            ticks: Ticks::default(),
            misaligned_ticks: 0,
            in_prologue: 0,
            traces: 0,
        }
    }

    pub(crate) fn add_sample(&mut self, sample: &Sample<'_>, processes: &Processes) {
        self.placement.select(sample.pid, processes);
        if sample.branches.is_empty() {
            self.add_tick(sample, processes);
        } else {
            self.add_branches(sample, processes);
        }
    }

    /// `samples` were taken since the trace before.
    pub(crate) fn add_trace(&mut self, trace: &Sample<'_>, samples: u64, processes: &Processes) {
        self.placement.select(trace.pid, processes);
        self.translate(trace.branches, processes);
        self.traces += u64::from(self.ticks.traces.add(
            &self.binary,
            trace.branches,
            &self.path,
            samples,
        ));
    }

    fn callers(&mut self, leaf: u64, sample: &Sample<'_>, processes: &Processes) -> Option<Stack> {
        if self.options.ignore_stacks {
            return None;
        }
        let returns = sample.stack.get(1..)?.iter();
        let returns = returns.map(|&address| self.placement.translate(address, processes));
        Some(self.stacks.read(&self.binary, leaf, returns))
    }

    fn add_tick(&mut self, sample: &Sample<'_>, processes: &Processes) {
        let Some(address) = sample.address.or(sample.stack.first().copied()) else {
            return;
        };
        let address = self.placement.translate(address, processes);
        if self.binary.instruction(address).is_some() {
            let stack = self.callers(address, sample, processes);
            self.ticks.add(address, stack, sample.count);
        } else if is_misaligned(&self.binary, address) {
            self.misaligned_ticks.accumulate(sample.count);
        }
    }

    /// Fills `path` with the branches that have an end in the binary's mappings.
    fn translate(&mut self, branches: &[Branch], processes: &Processes) {
        self.path.clear();
        for branch in branches {
            let from = self.placement.translate(branch.from, processes);
            let to = self.placement.translate(branch.to, processes);
            if from != EXTERNAL || to != EXTERNAL {
                self.path.push(Branch::new(from, to));
            }
        }
    }

    fn add_branches(&mut self, sample: &Sample<'_>, processes: &Processes) {
        self.translate(sample.branches, processes);
        let touches_code = |&branch: &Branch| self.edges.id(&self.binary, branch).is_some();
        if !self.path.iter().any(touches_code) {
            return;
        }
        let mut stack = None;
        if let Some(&leaf) = sample.stack.first() {
            let leaf = self.placement.translate(leaf, processes);
            let (leaf, has_frame) = *self.leaves.entry(leaf).or_insert_with(|| {
                let frameless = is_frameless(&mut self.binary, leaf);
                frameless.map_or((EXTERNAL, true), |frameless| (leaf, !frameless))
            });
            if !has_frame {
                return self.in_prologue.accumulate(sample.count);
            }
            stack = self.callers(leaf, sample, processes);
        }
        let unwinder = if stack.is_some() {
            &mut self.with_stacks
        } else {
            &mut self.without_stacks
        };
        let tables = Tables {
            binary: &self.binary,
            edges: &mut self.edges,
            stacks: &mut self.stacks,
        };
        unwinder.add(&self.path, stack, sample.count, tables);
    }

    /// How many samples have hit the binary so far.
    pub(crate) fn hits(&self) -> u64 {
        let with_branches = self
            .with_stacks
            .samples
            .saturating_add(self.without_stacks.samples);
        with_branches.saturating_add(self.ticks.samples)
    }

    /// Branch records are used if there are any, and timer samples otherwise. `usage` has the
    /// figures of the whole recording.
    pub(crate) fn finish(
        mut self,
        mut usage: Usage,
        processes: &Processes,
    ) -> Result<AddressProfile<'a>, Error> {
        if self.binary.code_span().is_empty() {
            return Err(ErrorKind::Stripped.into());
        }
        self.check_alignment()?;
        let hits = self.hits();
        if hits == 0 {
            return Err(self.why_nothing_hit(usage.samples, processes));
        }
        usage.was_mapped = self.placement.sightings.is_mapped;
        usage.traces = self.traces;
        usage.in_prologue = self.in_prologue;
        let accounted = [usage.other_process, hits, self.in_prologue];
        usage.outside = accounted
            .into_iter()
            .fold(usage.samples, u64::saturating_sub);
        let by_stack;
        let has_stacks;
        let mut edges = Pairs::default();
        if hits == self.ticks.samples {
            usage.source = Source::Timer;
            usage.used = hits;
            has_stacks = self.ticks.has_stacks;
            prefetch_with_callees(&mut self.binary, self.ticks.counts.keys().map(|key| key.1));
            (by_stack, edges) = timer::estimate(
                &mut self.binary,
                &self.ticks,
                &self.stacks,
                usage.interval,
                self.options.timer_contexts,
            );
        } else {
            has_stacks = self.with_stacks.samples >= self.without_stacks.samples;
            let unwinder = if has_stacks {
                self.with_stacks
            } else {
                self.without_stacks
            };
            usage.source = Source::Branches;
            usage.used = unwinder.samples;
            usage.other_kind = hits - usage.used;
            (by_stack, usage.impossible_ranges) = unwinder.finish(&self.edges, &self.binary);
        }
        self.binary.check()?;
        let is_flat_estimate = usage.source == Source::Timer && !self.options.timer_contexts;
        Ok(AddressProfile {
            binary: self.binary,
            usage,
            stacks: self.stacks,
            by_stack,
            has_stacks,
            has_contexts: has_stacks && !is_flat_estimate,
            ticks: self.ticks.counts,
            edges,
        })
    }

    /// Without a build id, only the addresses can show that the recording is of other code. Data
    /// among the code misleads the decoder in a few places; in another build most addresses miss.
    fn check_alignment(&self) -> Result<(), Error> {
        const CONVINCING_NUMBER: u64 = 8;
        const CONVINCING_PERCENT: u64 = 30;
        if self.placement.sightings.is_verified {
            return Ok(());
        }
        let (branches, misaligned_branches) = self.edges.alignment(&self.binary);
        let misaligned = self.misaligned_ticks.saturating_add(misaligned_branches);
        let all = [self.ticks.samples, self.misaligned_ticks, branches];
        let all = all.into_iter().fold(0, u64::saturating_add);
        let percent = (100.0 * misaligned as f64 / all.max(1) as f64) as u64;
        if misaligned >= CONVINCING_NUMBER && percent >= CONVINCING_PERCENT {
            return Err(ErrorKind::Misaligned(percent).into());
        }
        Ok(())
    }

    fn why_nothing_hit(&self, samples: u64, processes: &Processes) -> Error {
        const NAMES_SHOWN: usize = 4;
        let seen = &self.placement.sightings;
        if samples == 0 {
            return ErrorKind::NoSamples.into();
        }
        if let Some(recorded) = &seen.other_build
            && !seen.is_mapped
        {
            return Error::other_build(recorded, self.binary.build_id());
        }
        let mut others = Vec::new();
        for file in processes.files() {
            let name = String::from_utf8_lossy(file.name());
            if others.len() < NAMES_SHOWN && !name.starts_with('[') && !others.contains(&name) {
                others.push(name);
            }
        }
        let reason = if seen.in_other_process && !seen.is_mapped {
            "the chosen process never mapped it".into()
        } else if self.in_prologue > 0 {
            "their call stacks were all taken in a prologue or an epilogue".into()
        } else if seen.is_mapped {
            "it was loaded, but all the samples lie in other code. If they come from a script with \
             call stacks, add `dso` to the fields of `perf script`"
                .into()
        } else if others.is_empty() {
            "nothing says where it was loaded; run `perf script` with --show-mmap-events".into()
        } else {
            format!(
                "no file of that name was mapped, only others such as {}",
                others.join(", ")
            )
        };
        ErrorKind::NothingHit { samples, reason }.into()
    }
}
