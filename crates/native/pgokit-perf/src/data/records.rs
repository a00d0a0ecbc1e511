//! The kernel's records, which are the same in a file and in a live ring buffer.
//! `perf_event_open(2)` describes them.

use pgokit_parse::Cursor;

use super::format::field::*;
use super::format::kind::*;
use super::format::{BRANCH_ANY, FIRST_MARKER, PROT_EXEC, misc};
use crate::event::without_deleted;
use crate::{Branch, Error, Event, Mapping, Sample};

/// The bits of `branch_sample_type` that choose kinds of branch, from `ANY` to `CALL`.
const BRANCH_TYPES: u64 = (1 << 14) - BRANCH_ANY;
const BRANCH_HW_INDEX: u64 = 1 << 17;

/// One record, without its header.
#[derive(Clone, Debug)]
pub struct Record<'a> {
    pub(super) kind: u32,
    pub(super) misc: u16,
    pub(super) body: Cursor<'a>,
}

impl<'a> Record<'a> {
    /// The record that `bytes` start with.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Error> {
        Self::read(&mut Cursor::new(bytes))
    }

    /// Its type, a `PERF_RECORD_*`.
    pub fn kind(&self) -> u32 {
        self.kind
    }

    /// Its length in bytes, with the header.
    pub fn size(&self) -> usize {
        8 + self.body.rest().len()
    }

    pub(super) fn read(input: &mut Cursor<'a>) -> Result<Self, Error> {
        let offset = input.offset();
        let kind = input.u32()?;
        let misc = input.u16()?;
        let size = input.u16()?;
        let size = size
            .checked_sub(8)
            .ok_or_else(|| Error::damaged(offset, "an empty record"))?;
        Ok(Self {
            kind,
            misc,
            body: input.take(size.into())?,
        })
    }

    /// Whether [`Decoder::decode`] has a use for it.
    pub(crate) fn is_wanted(&self) -> bool {
        matches!(self.kind, MMAP | LOST | COMM | FORK | SAMPLE | MMAP2)
    }

    /// The `index`th 64-bit word of its body, counted from the end if negative.
    pub fn word(&self, index: isize) -> Option<u64> {
        let words = self.body.rest().as_chunks::<8>().0;
        let index = if index < 0 {
            words.len().checked_add_signed(index)?
        } else {
            index as usize
        };
        words.get(index).copied().map(u64::from_le_bytes)
    }
}

/// Which fields the records of one event have.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Layout {
    pub(super) fields: u64,
    pub(super) read_format: u64,
    pub(super) branch_filter: u64,
    /// Whether other records than samples end with some of these fields.
    pub(super) has_trailer: bool,
}

impl Layout {
    /// That of an event with these fields of `perf_event_attr`, and with `sample_id_all` set.
    pub fn new(sample_type: u64, branch_sample_type: u64) -> Self {
        Self {
            fields: sample_type,
            read_format: 0,
            branch_filter: branch_sample_type,
            has_trailer: true,
        }
    }

    fn count(&self, fields: u64) -> isize {
        (self.fields & fields).count_ones() as isize
    }

    /// The id of the event that wrote `record`, if records have it.
    pub fn id(&self, record: &Record<'_>) -> Option<u64> {
        match (
            record.kind == SAMPLE,
            self.fields & IDENTIFIER != 0,
            self.fields & ID != 0,
        ) {
            (false, ..) if !self.has_trailer => None,
            (true, true, _) => record.word(0),
            (true, _, true) => record.word(self.count(IP | TID | TIME | ADDR)),
            (false, true, _) => record.word(-1),
            (false, _, true) => record.word(-self.count(ID | STREAM_ID | CPU)),
            _ => None,
        }
    }

    /// The time of `record`, if records have it.
    pub fn time(&self, record: &Record<'_>) -> Option<u64> {
        match record.kind {
            _ if self.fields & TIME == 0 => None,
            SAMPLE => record.word(self.count(IDENTIFIER | IP | TID)),
            _ if self.has_trailer => {
                record.word(-self.count(TIME | ID | STREAM_ID | CPU | IDENTIFIER))
            }
            _ => None,
        }
    }

    /// Whether the branch stack holds every taken branch, as opposed to calls only, say.
    pub(crate) fn has_all_branches(&self) -> bool {
        // `perf inject` sets no filter on the branch stacks that it makes from a hardware trace.
        self.fields & BRANCH_STACK != 0
            && (self.branch_filter & BRANCH_ANY != 0 || self.branch_filter & BRANCH_TYPES == 0)
    }

    fn skip_counter_values(&self, body: &mut Cursor<'_>) -> Result<(), Error> {
        const TIMES: u64 = 1 | 2;
        const PER_COUNTER: u64 = 4 | 16;
        const GROUP: u64 = 8;
        let size = |bits: u64| 8 * (self.read_format & bits).count_ones() as usize;
        let counters = if self.read_format & GROUP != 0 {
            body.u64()?
        } else {
            1
        };
        let counters = body.check_count(counters, 8 + size(PER_COUNTER))?;
        body.bytes(size(TIMES) + counters * (8 + size(PER_COUNTER)))?;
        Ok(())
    }
}

/// Turns records into events, reusing its buffers.
#[derive(Debug, Default)]
pub struct Decoder {
    stack: Vec<u64>,
    branches: Vec<Branch>,
}

impl Decoder {
    /// The event that `record` stands for, if it is of a kind that profiles need.
    pub fn decode<'a>(
        &'a mut self,
        layout: &Layout,
        record: Record<'a>,
    ) -> Result<Option<Event<'a>>, Error> {
        let Record {
            kind,
            misc,
            mut body,
        } = record;
        let flagged = misc & misc::FLAG != 0;
        Ok(match kind {
            SAMPLE => Some(Event::Sample(self.sample(layout, body)?)),
            MMAP | MMAP2 if !flagged && misc & misc::CPU_MODE == misc::USER => {
                mapping(kind, misc, body)?.map(Event::Map)
            }
            COMM if flagged => Some(Event::Exec { pid: body.u32()? }),
            FORK if !flagged => {
                let child = body.u32()?;
                let parent = body.u32()?;
                (child != parent).then_some(Event::Fork { parent, child })
            }
            LOST => Some(Event::Lost(body.u64().and_then(|_id| body.u64())?)),
            _ => None,
        })
    }

    fn sample(&mut self, layout: &Layout, mut body: Cursor<'_>) -> Result<Sample<'_>, Error> {
        let has = |field| layout.fields & field != 0;
        body.bytes(8 * layout.count(IDENTIFIER) as usize)?;
        let address = has(IP).then(|| body.u64()).transpose()?;
        let pid = has(TID)
            .then(|| body.u64())
            .transpose()?
            .map(|ids| ids as u32);
        body.bytes(8 * layout.count(TIME | ADDR | ID | STREAM_ID | CPU | PERIOD) as usize)?;
        if has(READ) {
            layout.skip_counter_values(&mut body)?;
        }
        self.stack.clear();
        if has(CALLCHAIN) {
            for _ in 0..body.u64()? {
                let entry = body.u64()?;
                if entry < FIRST_MARKER {
                    self.stack.push(entry);
                }
            }
        }
        self.branches.clear();
        if layout.has_all_branches() {
            if has(RAW) {
                let size = body.u32()?;
                body.bytes(size as usize)?;
            }
            let count = body.u64()?;
            if layout.branch_filter & BRANCH_HW_INDEX != 0 && !body.is_empty() {
                body.u64()?;
            }
            for _ in 0..count {
                let from = body.u64()?;
                let to = body.u64()?;
                let _flags = body.u64()?;
                self.branches.push(Branch { from, to });
            }
        }
        Ok(Sample {
            pid,
            address,
            stack: &self.stack,
            branches: &self.branches,
            count: 1,
        })
    }
}

fn mapping(kind: u32, misc: u16, mut body: Cursor<'_>) -> Result<Option<Mapping<'_>>, Error> {
    let pid = body.u32()?;
    let _thread = body.u32()?;
    let address = body.u64()?;
    let size = body.u64()?;
    let offset = body.u64()?;
    let mut build_id = None;
    if kind == MMAP2 {
        let identity = body.bytes(24)?;
        if misc & misc::BUILD_ID != 0 {
            build_id = identity[4..]
                .get(..identity[0].into())
                .filter(|id| !id.is_empty());
        }
        let protection = body.u32()?;
        let _flags = body.u32()?;
        if protection & PROT_EXEC == 0 {
            return Ok(None);
        }
    }
    let path = without_deleted(body.c_str()?);
    Ok(Some(Mapping {
        pid,
        address,
        size,
        offset,
        path,
        build_id,
    }))
}
