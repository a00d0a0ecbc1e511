//! Checking the first hardware branch records against the code that ran.
//!
//! A hypervisor or an erratum can leave the event available while its records are empty, stale or
//! somebody else's. A profile made from those would be wrong, where the timer's is merely rougher.

use std::ffi::OsStr;
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;

use address_profile::{FileId, Processes};
use foldhash::HashMap;
use pgokit_binary::{Architecture, Flow, decode_instruction};
use pgokit_perf::{Branch, Event, Sample};

/// The verdict falls after this many samples of the hardware event…
const SAMPLES_TO_CHECK: u32 = 64;
/// …or of the timer, which runs at the same rate until then.
const TIMER_SAMPLES_TO_WAIT: u32 = 4 * SAMPLES_TO_CHECK;
/// Interrupts and the processor's own lapses spoil a few records of a sound recording.
const MIN_PERCENT_RIGHT: u32 = 80;

/// Why the processor's branch records were not used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Implausible {
    /// The event gave no samples, or most of them had no branches in any file that can be read.
    #[error("most of the first samples had no branch records that could be checked")]
    Empty,
    /// Only this percentage of the records fitted the code.
    #[error("only {0}% of the first branch records fit the program's code")]
    Misfit(u32),
}

pub(crate) struct Vetting {
    architecture: Architecture,
    processes: Processes,
    files: HashMap<FileId, Option<File>>,
    timer_samples: u32,
    samples: u32,
    samples_with_evidence: u32,
    checked: u32,
    right: u32,
}

impl Vetting {
    pub(crate) fn new(architecture: Architecture) -> Self {
        Self {
            architecture,
            processes: Processes::new(),
            files: HashMap::default(),
            timer_samples: 0,
            samples: 0,
            samples_with_evidence: 0,
            checked: 0,
            right: 0,
        }
    }

    pub(crate) fn add_timer_sample(&mut self) {
        self.timer_samples += 1;
    }

    /// Takes any event but a timer sample.
    pub(crate) fn add(&mut self, event: &Event<'_>) {
        match event {
            Event::Sample(sample) => self.check(sample),
            _ => self.processes.add(event),
        }
    }

    fn check(&mut self, sample: &Sample<'_>) {
        let checked_before = self.checked;
        let pid = sample.pid.unwrap_or(0);
        for (index, &branch) in sample.branches.iter().enumerate() {
            // The code ran forwards from the previous branch's target to this one.
            let previous = sample.branches.get(index + 1);
            let is_in_order = previous.is_none_or(|previous| previous.to <= branch.from);
            if let Some(fits) = self.fits(pid, branch) {
                self.checked += 1;
                self.right += u32::from(fits && is_in_order);
            }
        }
        self.samples += 1;
        self.samples_with_evidence += u32::from(self.checked > checked_before);
    }

    /// Whether the instruction at the branch's source can lead to its target, if that can be told.
    fn fits(&mut self, pid: u32, branch: Branch) -> Option<bool> {
        // Entries to and from the kernel have one end in its half of the addresses.
        if (branch.from | branch.to) >> 63 != 0 {
            return None;
        }
        let Some((id, offset)) = self.processes.locate(pid, branch.from) else {
            return Some(false);
        };
        let path = OsStr::from_bytes(&self.processes.file(id).path);
        let file = self
            .files
            .entry(id)
            .or_insert_with(|| File::open(path).ok());
        let mut bytes = [0; 16];
        file.as_ref()?.read_at(&mut bytes, offset).ok()?;
        Some(
            match decode_instruction(self.architecture, &bytes, branch.from)?.flow {
                Flow::Call(Some(target)) | Flow::Jump(Some(target)) | Flow::Branch(target) => {
                    target == branch.to
                }
                Flow::Call(None) | Flow::Jump(None) | Flow::Return => {
                    self.processes.locate(pid, branch.to).is_some()
                }
                _ => false,
            },
        )
    }

    pub(crate) fn has_seen_enough(&self) -> bool {
        self.samples >= SAMPLES_TO_CHECK || self.timer_samples >= TIMER_SAMPLES_TO_WAIT
    }

    pub(crate) fn verdict(&self) -> Result<(), Implausible> {
        let expected = self.samples.max(self.timer_samples / 4);
        if 2 * self.samples_with_evidence <= expected {
            return Err(Implausible::Empty);
        }
        let percent = 100 * self.right / self.checked;
        if percent < MIN_PERCENT_RIGHT {
            return Err(Implausible::Misfit(percent));
        }
        Ok(())
    }
}
