//! Writing events as a `perf.data` file that perf and [`read`](crate::data::read()) open.
//!
//! ```text
//! header | 3 ids | 3 attributes | records …
//! ```
//!
//! The three events are timer samples, samples with branch records, and software traces. A trace
//! is a sample of the dummy event with a branch stack, which no kernel writes. Records have no
//! times, since they are in order already.

use std::io::{self, Seek, SeekFrom, Write};

use foldhash::HashSet;

use super::format::{BRANCH_ANY, MAGIC, PROT_EXEC, SOFTWARE_DUMMY, field, kind, misc, pmu};
use crate::{Event, Mapping, Sample};

const HEADER_SIZE: u64 = 104;
/// Where the header has the size of the records.
const DATA_SIZE_OFFSET: u64 = 48;
/// `PERF_ATTR_SIZE_VER2`, the first form with a branch filter.
const ATTR_SIZE: u64 = 80;
/// A record's size is a 16-bit number.
const MAX_RECORD_WORDS: usize = u16::MAX as usize / 8;

const TIMER_ID: u64 = 1;
const BRANCHES_ID: u64 = 2;
const TRACES_ID: u64 = 3;

/// Writes a recording. After each [`flush`](Self::flush) the output is a whole file.
#[derive(Debug)]
pub struct Writer<W> {
    out: W,
    has_stacks: bool,
    /// Records that are not flushed yet.
    pending: Vec<u8>,
    data_size: u64,
    /// The processes that ran `exec` and have mapped nothing since.
    unnamed: HashSet<u32>,
}

fn push_words(bytes: &mut Vec<u8>, words: &[u64]) {
    for word in words {
        bytes.extend(word.to_le_bytes());
    }
}

fn pair(low: u32, high: u32) -> u64 {
    u64::from(low) | u64::from(high) << 32
}

impl<W: Write + Seek> Writer<W> {
    /// Starts a recording of samples without call stacks, at the start of `out`.
    pub fn new(out: W) -> io::Result<Self> {
        Self::start(out, false)
    }

    /// Starts a recording of samples with call stacks, at the start of `out`.
    pub fn with_stacks(out: W) -> io::Result<Self> {
        Self::start(out, true)
    }

    fn start(mut out: W, has_stacks: bool) -> io::Result<Self> {
        const CPU_CLOCK: u64 = 0;
        const BRANCH_INSTRUCTIONS: u64 = 4;
        const BRANCH_USER: u64 = 1;
        /// `exclude_kernel` and `exclude_hv`.
        const USER_ONLY: u64 = 1 << 5 | 1 << 6;
        let mut fields = field::IDENTIFIER | field::IP | field::TID | field::PERIOD;
        if has_stacks {
            fields |= field::CALLCHAIN;
        }
        let events = [
            (pmu::SOFTWARE, CPU_CLOCK, false),
            (pmu::HARDWARE, BRANCH_INSTRUCTIONS, true),
            (pmu::SOFTWARE, SOFTWARE_DUMMY.into(), true),
        ];
        let entry_size = ATTR_SIZE + 16;
        let attrs_offset = HEADER_SIZE + 8 * events.len() as u64;
        let attrs_size = entry_size * events.len() as u64;
        let mut head = MAGIC.to_vec();
        push_words(
            &mut head,
            &[HEADER_SIZE, entry_size, attrs_offset, attrs_size],
        );
        push_words(&mut head, &[attrs_offset + attrs_size]);
        head.resize(HEADER_SIZE as usize, 0);
        push_words(&mut head, &[TIMER_ID, BRANCHES_ID, TRACES_ID]);
        for ((pmu, config, has_branches), index) in events.into_iter().zip(0..) {
            let mut fields = fields;
            let mut filter = 0;
            if has_branches {
                fields |= field::BRANCH_STACK;
                filter = BRANCH_ANY | BRANCH_USER;
            }
            let period = 1;
            push_words(
                &mut head,
                &[pair(pmu, ATTR_SIZE as u32), config, period, fields],
            );
            push_words(&mut head, &[0, USER_ONLY, 0, 0, 0, filter]);
            push_words(&mut head, &[HEADER_SIZE + 8 * index, 8]);
        }
        out.write_all(&head)?;
        let mut writer = Self {
            out,
            has_stacks,
            pending: Vec::new(),
            data_size: 0,
            unnamed: HashSet::default(),
        };
        writer.flush()?;
        Ok(writer)
    }

    /// How many bytes of records it has been given.
    pub fn size(&self) -> u64 {
        self.data_size + self.pending.len() as u64
    }

    /// Adds an event. A sample keeps as many frames and branches as fit a record of 64 KiB.
    pub fn add(&mut self, event: Event<'_>) -> io::Result<()> {
        const FLUSH_SIZE: usize = 1 << 18;
        match event {
            Event::Map(mapping) => self.add_mapping(&mapping),
            Event::Fork { parent, child } => {
                let ids = pair(child, parent);
                self.record(kind::FORK, 0, &[ids, ids, 0], None);
            }
            Event::Exec { pid } => {
                self.record(kind::COMM, misc::FLAG, &[pair(pid, pid)], Some(b"exec"));
                self.unnamed.insert(pid);
            }
            Event::Exit { pid } => _ = self.unnamed.remove(&pid),
            Event::Interval(time) => self.set_period(time.as_nanos() as u64)?,
            Event::Lost(count) => self.record(kind::LOST, 0, &[TIMER_ID, count], None),
            Event::Trace(trace) => self.add_sample(TRACES_ID, &trace),
            Event::Sample(sample) => {
                let id = if sample.branches.is_empty() {
                    TIMER_ID
                } else {
                    BRANCHES_ID
                };
                for _ in 0..sample.count {
                    self.add_sample(id, &sample);
                    if self.pending.len() >= FLUSH_SIZE {
                        self.flush()?;
                    }
                }
            }
        }
        if self.pending.len() >= FLUSH_SIZE {
            self.flush()?;
        }
        Ok(())
    }

    /// Rewrites the period of the timer, which is the first of the three events.
    fn set_period(&mut self, nanoseconds: u64) -> io::Result<()> {
        const PERIOD_OFFSET: u64 = HEADER_SIZE + 3 * 8 + 16;
        self.out.seek(SeekFrom::Start(PERIOD_OFFSET))?;
        self.out.write_all(&nanoseconds.to_le_bytes())?;
        self.out.seek(SeekFrom::End(0))?;
        Ok(())
    }

    /// Writes what is pending, and then the header that includes it.
    pub fn flush(&mut self) -> io::Result<()> {
        self.record(kind::FINISHED_ROUND, 0, &[], None);
        self.out.write_all(&self.pending)?;
        self.data_size += self.pending.len() as u64;
        self.pending.clear();
        self.out.seek(SeekFrom::Start(DATA_SIZE_OFFSET))?;
        self.out.write_all(&self.data_size.to_le_bytes())?;
        self.out.seek(SeekFrom::End(0))?;
        self.out.flush()
    }

    /// Flushes, and gives the output back.
    pub fn finish(mut self) -> io::Result<W> {
        self.flush()?;
        Ok(self.out)
    }

    fn record(&mut self, kind: u32, misc: u16, words: &[u64], text: Option<&[u8]>) {
        let text = text.map(|text| &text[..text.len().min(4096)]);
        let text_size = text.map_or(0, |text| (text.len() + 1).next_multiple_of(8));
        let size = 8 + 8 * words.len() + text_size;
        let end = self.pending.len() + size;
        self.pending.extend(kind.to_le_bytes());
        self.pending.extend(misc.to_le_bytes());
        self.pending.extend((size as u16).to_le_bytes());
        push_words(&mut self.pending, words);
        self.pending.extend(text.unwrap_or_default());
        self.pending.resize(end, 0);
    }

    fn add_mapping(&mut self, mapping: &Mapping<'_>) {
        const PROT_READ: u32 = 1;
        const MAP_PRIVATE: u32 = 2;
        let ids = pair(mapping.pid, mapping.pid);
        // The first thing that a program maps is its executable, whose name perf shows for it.
        if self.unnamed.remove(&mapping.pid) {
            let name = mapping
                .path
                .rsplit(|&byte| byte == b'/')
                .next()
                .unwrap_or_default();
            self.record(kind::COMM, 0, &[ids], Some(&name[..name.len().min(15)]));
        }
        let mut misc = misc::USER;
        let mut identity = [0; 24];
        if let Some(id) = mapping.build_id {
            let id = &id[..id.len().min(20)];
            misc |= misc::BUILD_ID;
            identity[0] = id.len() as u8;
            identity[4..4 + id.len()].copy_from_slice(id);
        }
        let mut words = vec![ids, mapping.address, mapping.size, mapping.offset];
        words.extend(
            identity
                .as_chunks()
                .0
                .iter()
                .copied()
                .map(u64::from_le_bytes),
        );
        words.push(pair(PROT_READ | PROT_EXEC, MAP_PRIVATE));
        self.record(kind::MMAP2, misc, &words, Some(mapping.path));
    }

    fn add_sample(&mut self, id: u64, sample: &Sample<'_>) {
        const CONTEXT_USER: u64 = -512_i64 as u64;
        let pid = sample.pid.unwrap_or(0);
        let newest_target = sample.branches.first().map(|branch| branch.to);
        let address = sample
            .address
            .or(sample.stack.first().copied())
            .or(newest_target);
        let period = 1;
        let mut words = vec![id, address.unwrap_or(0), pair(pid, pid), period];
        if self.has_stacks {
            let frames = &sample.stack[..sample.stack.len().min(MAX_RECORD_WORDS / 2)];
            words.extend([frames.len() as u64 + 1, CONTEXT_USER]);
            words.extend(frames);
        }
        if id != TIMER_ID {
            let room = (MAX_RECORD_WORDS - words.len() - 2) / 3;
            let branches = &sample.branches[..sample.branches.len().min(room)];
            words.push(branches.len() as u64);
            words.extend(
                branches
                    .iter()
                    .flat_map(|branch| [branch.from, branch.to, 0]),
            );
        }
        self.record(kind::SAMPLE, misc::USER, &words, None);
    }
}
