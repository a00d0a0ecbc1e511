//! The kernel's records, which are the same in a file and in a live ring buffer.
//! `perf_event_open(2)` describes them.

use pgokit_parse::Cursor;

use crate::event::without_deleted;
use crate::{Branch, Error, Event, Mapping, Sample};

pub(crate) const MMAP: u32 = 1;
const LOST: u32 = 2;
const COMM: u32 = 3;
#[cfg(all(feature = "record", target_os = "linux"))]
pub(crate) const EXIT: u32 = 4;
const FORK: u32 = 7;
pub(crate) const SAMPLE: u32 = 9;
pub(crate) const MMAP2: u32 = 10;

const MISC_CPU_MODE: u16 = 7;
const MISC_USER: u16 = 2;
/// Marks a mapping of data, a name change by `exec`, and a fork that perf made up.
const MISC_FLAG: u16 = 1 << 13;
const MISC_BUILD_ID: u16 = 1 << 14;

/// Bits of `sample_type`.
pub(crate) mod field {
    pub(crate) const IP: u64 = 1;
    pub(crate) const TID: u64 = 1 << 1;
    pub(crate) const TIME: u64 = 1 << 2;
    pub(crate) const ADDR: u64 = 1 << 3;
    pub(crate) const READ: u64 = 1 << 4;
    pub(crate) const CALLCHAIN: u64 = 1 << 5;
    pub(crate) const ID: u64 = 1 << 6;
    pub(crate) const CPU: u64 = 1 << 7;
    pub(crate) const PERIOD: u64 = 1 << 8;
    pub(crate) const STREAM_ID: u64 = 1 << 9;
    pub(crate) const RAW: u64 = 1 << 10;
    pub(crate) const BRANCH_STACK: u64 = 1 << 11;
    pub(crate) const IDENTIFIER: u64 = 1 << 16;
}
use field::*;

pub(crate) const BRANCH_ANY: u64 = 1 << 3;
const BRANCH_HW_INDEX: u64 = 1 << 17;
/// Call-chain entries from here up mark a change of context and are no addresses.
const FIRST_MARKER: u64 = -4095_i64 as u64;

/// One record, without its header.
#[derive(Clone)]
pub(crate) struct Record<'a> {
    pub kind: u32,
    pub misc: u16,
    pub body: Cursor<'a>,
}

impl<'a> Record<'a> {
    pub(crate) fn read(input: &mut Cursor<'a>) -> Result<Self, Error> {
        let offset = input.offset();
        let (kind, misc, size) = (input.u32()?, input.u16()?, input.u16()?);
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

    /// The `index`th 64-bit word, counted from the end if negative.
    fn word(&self, index: isize) -> Option<u64> {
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
pub(crate) struct Layout {
    pub fields: u64,
    pub read_format: u64,
    pub branch_filter: u64,
    /// Whether other records than samples end with some of these fields.
    pub has_trailer: bool,
}

impl Layout {
    fn count(&self, fields: u64) -> isize {
        (self.fields & fields).count_ones() as isize
    }

    pub(crate) fn id(&self, record: &Record<'_>) -> Option<u64> {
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

    pub(crate) fn time(&self, record: &Record<'_>) -> Option<u64> {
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
        self.fields & BRANCH_STACK != 0 && self.branch_filter & BRANCH_ANY != 0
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
#[derive(Default)]
pub(crate) struct Decoder {
    stack: Vec<u64>,
    branches: Vec<Branch>,
}

impl Decoder {
    pub(crate) fn decode<'a>(
        &'a mut self,
        layout: &Layout,
        record: Record<'a>,
    ) -> Result<Option<Event<'a>>, Error> {
        let Record {
            kind,
            misc,
            mut body,
        } = record;
        let flagged = misc & MISC_FLAG != 0;
        Ok(match kind {
            SAMPLE => Some(Event::Sample(self.sample(layout, body)?)),
            MMAP | MMAP2 if !flagged && misc & MISC_CPU_MODE == MISC_USER => {
                mapping(kind, misc, body)?.map(Event::Map)
            }
            COMM if flagged => Some(Event::Exec { pid: body.u32()? }),
            FORK if !flagged => {
                let (child, parent) = (body.u32()?, body.u32()?);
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
                self.stack
                    .extend(Some(body.u64()?).filter(|&entry| entry < FIRST_MARKER));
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
                let (from, to, _flags) = (body.u64()?, body.u64()?, body.u64()?);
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
    const PROT_EXEC: u32 = 4;
    let (pid, _thread) = (body.u32()?, body.u32()?);
    let (address, size, offset) = (body.u64()?, body.u64()?, body.u64()?);
    let mut build_id = None;
    if kind == MMAP2 {
        let identity = body.bytes(24)?;
        if misc & MISC_BUILD_ID != 0 {
            build_id = identity[4..]
                .get(..identity[0].into())
                .filter(|id| !id.is_empty());
        }
        let (protection, _flags) = (body.u32()?, body.u32()?);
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
