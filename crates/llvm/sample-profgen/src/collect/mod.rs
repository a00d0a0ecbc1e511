//! Counting samples by address.

mod group;
pub(crate) mod space;
pub(crate) mod stacks;
mod unwind;

use foldhash::HashMap;
use pgokit_binary::{Binary, Flow};
use pgokit_perf::{Branch, Event, Sample};

use crate::counts::{Accumulate, EXTERNAL};
use crate::symbolizer::Symbolizer;
use crate::{Counts, Error, Options, Source, Usage, timer};
use space::Spaces;
use stacks::{Stack, Stacks};
use unwind::{Edges, Tables, Unwinder};

/// Takes the events of a recording, and keeps counts for one binary. Its memory follows the
/// number of distinct branches, addresses and call stacks.
pub struct Collector<'a> {
    binary: Binary<'a>,
    options: Options,
    spaces: Spaces,
    stacks: Stacks,
    edges: Edges,
    path: Vec<Branch>,
    /// For each innermost frame: the address itself or [`EXTERNAL`], and whether the frame
    /// pointer can be trusted there.
    leaves: HashMap<u64, (u64, bool)>,
    with_stacks: Unwinder,
    without_stacks: Unwinder,
    ticks: timer::Ticks,
    usage: Usage,
}

impl<'a> Collector<'a> {
    /// A mapping is of the binary if it has its build id or, where the recording has none, if
    /// the last part of its path is one of `file_names`.
    pub fn new(binary: Binary<'a>, file_names: &[&[u8]], options: &Options) -> Self {
        Self {
            spaces: Spaces::new(&binary, file_names, options.pid),
            binary,
            options: options.clone(),
            stacks: Stacks::new(),
            edges: Edges::default(),
            path: Vec::new(),
            leaves: HashMap::default(),
            with_stacks: Unwinder::default(),
            without_stacks: Unwinder::default(),
            ticks: timer::Ticks::default(),
            usage: Usage::default(),
        }
    }

    /// Takes the next event.
    pub fn add(&mut self, event: Event<'_>) {
        match event {
            Event::Map(mapping) => self.spaces.map(&mapping),
            Event::Fork { parent, child } => self.spaces.fork(parent, child),
            Event::Exec { pid } => self.spaces.exec(pid),
            Event::Exit { pid } => self.spaces.exit(pid),
            Event::Lost(count) => self.usage.lost.accumulate(count),
            Event::Trace(trace) if self.spaces.select(trace.pid) => {
                self.translate(trace.branches);
                self.usage.traces += u64::from(self.ticks.traces.add(&self.path));
            }
            Event::Sample(sample) if sample.count > 0 => {
                self.usage.samples.accumulate(sample.count);
                if !self.spaces.select(sample.pid) {
                    self.usage.other_process.accumulate(sample.count);
                } else if sample.branches.is_empty() {
                    self.add_tick(&sample);
                } else {
                    self.add_branches(&sample);
                }
            }
            _ => {}
        }
    }

    /// How many samples have hit the binary so far.
    fn hits(&self) -> u64 {
        let with_branches = self
            .with_stacks
            .samples
            .saturating_add(self.without_stacks.samples);
        with_branches.saturating_add(self.ticks.samples)
    }

    fn callers(&mut self, leaf: u64, sample: &Sample<'_>) -> Option<Stack> {
        let returns = sample
            .stack
            .get(1..)
            .filter(|_| !self.options.ignore_stacks)?;
        let returns = returns
            .iter()
            .map(|&address| self.spaces.translate(address));
        Some(self.stacks.read(&self.binary, leaf, returns))
    }

    fn add_tick(&mut self, sample: &Sample<'_>) {
        let address = sample.address.or(sample.stack.first().copied());
        let address = address.map(|address| self.spaces.translate(address));
        match address.and_then(|address| self.binary.instruction(address)) {
            Some(instruction) => {
                let stack = self.callers(instruction.address, sample);
                self.ticks.add(instruction.address, stack, sample.count);
            }
            None => self.usage.outside.accumulate(sample.count),
        }
    }

    /// Fills `path` with the branches that have an end in the binary's mappings.
    fn translate(&mut self, branches: &[Branch]) {
        self.path.clear();
        for branch in branches {
            let (from, to) = (
                self.spaces.translate(branch.from),
                self.spaces.translate(branch.to),
            );
            if (from, to) != (EXTERNAL, EXTERNAL) {
                self.path.push(Branch::new(from, to));
            }
        }
    }

    fn add_branches(&mut self, sample: &Sample<'_>) {
        self.translate(sample.branches);
        if !self
            .path
            .iter()
            .any(|&branch| self.edges.id(&self.binary, branch).is_some())
        {
            return self.usage.outside.accumulate(sample.count);
        }
        let mut stack = None;
        if let Some(&leaf) = sample.stack.first() {
            let leaf = self.spaces.translate(leaf);
            let (leaf, has_frame) = *self.leaves.entry(leaf).or_insert_with(|| {
                let frameless = is_frameless(&mut self.binary, leaf);
                frameless.map_or((EXTERNAL, true), |frameless| (leaf, !frameless))
            });
            if !has_frame {
                return self.usage.in_prologue.accumulate(sample.count);
            }
            stack = self.callers(leaf, sample);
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

    /// Ends the recording. Branch records are used if it has any, and timer samples otherwise.
    pub fn finish(mut self) -> Result<Counts<'a>, Error> {
        let hits = self.hits();
        let mut usage = self.usage;
        let sightings = self.spaces.sightings;
        usage.was_mapped = sightings.mapped;
        if self.binary.code_span().is_empty() {
            return Err(Error::Stripped);
        } else if hits == 0 {
            return Err(Error::nothing_hit(
                &usage,
                sightings,
                self.binary.build_id(),
            ));
        }
        let (by_stack, has_stacks);
        if hits == self.ticks.samples {
            (usage.source, usage.used) = (Source::Timer, hits);
            has_stacks = self.ticks.has_stacks();
            by_stack = timer::estimate(&mut self.binary, &self.ticks, &self.stacks);
        } else {
            has_stacks = self.with_stacks.samples >= self.without_stacks.samples;
            let unwinder = if has_stacks {
                self.with_stacks
            } else {
                self.without_stacks
            };
            (usage.source, usage.used) = (Source::Branches, unwinder.samples);
            usage.other_kind = hits - usage.used;
            (by_stack, usage.impossible_ranges) = unwinder.finish(&self.edges);
        }
        let mut symbols = Symbolizer::new(self.binary, &self.options, usage.source);
        let contexts = group::by_context(
            by_stack,
            has_stacks,
            &self.stacks,
            &mut symbols,
            &self.options,
        );
        symbols.binary.check()?;
        Ok(Counts {
            symbols,
            contexts,
            options: self.options,
            usage,
        })
    }
}

/// Whether the instruction at `address` runs before its function has set up a frame or after it
/// has taken that down. The call stack then lacks the caller.
pub(crate) fn is_frameless(binary: &mut Binary<'_>, address: u64) -> Option<bool> {
    let here = binary.instruction(address)?;
    let before = binary
        .instruction_before(address)
        .map(|instruction| instruction.address);
    let starts = [Some(address), before]
        .into_iter()
        .flatten()
        .any(|address| {
            let function = binary.function_at(address);
            function.is_some_and(|id| {
                binary
                    .function(id)
                    .ranges
                    .iter()
                    .any(|r| r.start == address)
            })
        });
    let mut ahead = binary.instructions(here.address..u64::MAX).take(2);
    Some(starts || ahead.any(|instruction| instruction.flow == Flow::Return))
}

impl std::fmt::Debug for Collector<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Collector")
            .field("usage", &self.usage)
            .finish_non_exhaustive()
    }
}
