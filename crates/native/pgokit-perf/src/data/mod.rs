//! `perf.data` files, as `perf record` writes them to a file or to a pipe.
//!
//! A file has a header, a table of events, the records, and then a table of optional sections,
//! one of which lists build ids. A pipe has a short header and sends the rest as records.

pub(crate) mod order;
pub(crate) mod records;

use foldhash::HashMap;
use pgokit_parse::Cursor;

use crate::event::without_deleted;
use crate::{Error, ErrorKind, Event, Skipped};
use order::Rounds;
use records::{Decoder, Layout, Record};

const MAGIC: &[u8] = b"PERFILE2";
const PIPE_HEADER_SIZE: u64 = 16;

const FEATURE_BUILD_IDS: u32 = 2;
const FEATURE_FOLDER: u32 = 24;

// Records that perf itself adds to the kernel's.
const EVENT: u32 = 64;
const TRACING_DATA: u32 = 66;
const BUILD_ID: u32 = 67;
const END_OF_ROUND: u32 = 68;
const HARDWARE_TRACE: u32 = 71;
const COMPRESSED: [u32; 2] = [81, 83];

/// Whether `bytes` start like a `perf.data` file.
pub fn is_perf_data(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC)
}

/// Hands each event of a recording to `sink`.
///
/// If several kinds of event were sampled, the main one is the first that has branch records or,
/// failing that, the first that counts time, cycles, instructions or branches.
pub fn read(bytes: &[u8], mut sink: impl FnMut(Event<'_>)) -> Result<Skipped, Error> {
    let mut file = File::default();
    let mut input = file.read_header(bytes)?;
    let (mut rounds, mut decoder, mut skipped) =
        (Rounds::new(), Decoder::default(), Skipped::default());
    while !input.is_empty() {
        let mut record = Record::read(&mut input)?;
        let ends_round = record.kind == END_OF_ROUND;
        match record.kind {
            EVENT => {
                let size = record.body.clone().u64()? >> 32;
                file.add_event(record.body.take(size as usize)?, record.body)?;
            }
            BUILD_ID => file.add_build_id(record)?,
            // These two are followed by data that their size does not include.
            TRACING_DATA => _ = input.bytes((record.body.u32()? as usize).next_multiple_of(8))?,
            HARDWARE_TRACE => _ = input.bytes(record.body.u64()? as usize)?,
            kind if COMPRESSED.contains(&kind) => return Err(ErrorKind::Compressed.into()),
            _ if record.is_wanted() => {
                let event = file.event_of(&record)?;
                if record.kind == records::SAMPLE && !file.is_main(event) {
                    skipped.other_samples += 1;
                } else {
                    rounds.push(event.layout.time(&record), (event.layout, record));
                }
            }
            _ => {}
        }
        if ends_round || input.is_empty() {
            for (layout, record) in rounds.end(input.is_empty()) {
                match decoder.decode(&layout, record)? {
                    Some(Event::Map(mut map)) => {
                        map.build_id = map.build_id.or(file.build_ids.get(map.path).copied());
                        sink(Event::Map(map));
                    }
                    Some(event) => sink(event),
                    None => {}
                }
            }
        }
    }
    Ok(skipped)
}

/// One of the events that were recorded.
#[derive(Clone, Copy)]
struct Source {
    /// Its type and number. The high half of the number only tells unlike cores apart.
    kind: (u32, u32),
    layout: Layout,
}

impl Source {
    /// Whether its samples show where a program runs, and not where it faults or misses a cache.
    fn follows_execution(&self) -> bool {
        const HARDWARE: u32 = 0;
        const SOFTWARE: u32 = 1;
        const RAW: u32 = 4;
        const FIRST_NAMED_UNIT: u32 = 6;
        // Cycles, instructions, branches and reference cycles; the two clocks; unknown events.
        matches!(
            self.kind,
            (HARDWARE, 0 | 1 | 4 | 9) | (SOFTWARE, 0 | 1) | (RAW | FIRST_NAMED_UNIT.., _)
        )
    }
}

#[derive(Default)]
struct File<'a> {
    first: Option<Source>,
    main: Option<Source>,
    by_id: HashMap<u64, Source>,
    build_ids: HashMap<&'a [u8], &'a [u8]>,
}

/// Reads an offset and a size, and gives that part of `bytes`.
fn section<'a>(bytes: &'a [u8], place: &mut Cursor<'_>) -> Result<Cursor<'a>, Error> {
    let (at, offset, size) = (place.offset(), place.u64()?, place.u64()?);
    let part = bytes
        .get(offset as usize..)
        .and_then(|rest| rest.get(..size as usize));
    let part = part.ok_or_else(|| Error::damaged(at, "a section ends past the end of the file"))?;
    Ok(Cursor::at(part, offset))
}

impl<'a> File<'a> {
    /// Reads all but the records, and returns those.
    fn read_header(&mut self, bytes: &'a [u8]) -> Result<Cursor<'a>, Error> {
        if !is_perf_data(bytes) {
            return Err(ErrorKind::NotPerfData.into());
        }
        let mut header = Cursor::at(&bytes[MAGIC.len()..], MAGIC.len() as u64);
        if header.u64()? == PIPE_HEADER_SIZE {
            return Ok(header);
        }
        let entry_size = header.u64()? as usize;
        let (mut events, records) = (section(bytes, &mut header)?, section(bytes, &mut header)?);
        let (_unused, features) = (header.bytes(16)?, header.u64()?);
        if features >> FEATURE_FOLDER & 1 != 0 {
            return Err(ErrorKind::Folder.into());
        }
        if records.is_empty() {
            return Err(ErrorKind::Unfinished.into());
        }
        let mut id_bytes = 0;
        while !events.is_empty() {
            let attributes = events.take(entry_size.saturating_sub(16))?;
            let ids = section(bytes, &mut events)?;
            id_bytes += ids.rest().len();
            if id_bytes > bytes.len() {
                return Err(Error::damaged(
                    ids.offset(),
                    "the events' lists of ids overlap",
                ));
            }
            self.add_event(attributes, ids)?;
        }
        if features >> FEATURE_BUILD_IDS & 1 != 0 {
            let end = records.offset() as usize + records.rest().len();
            let mut table = Cursor::at(&bytes[end..], end as u64);
            table.bytes(16 * (features & ((1 << FEATURE_BUILD_IDS) - 1)).count_ones() as usize)?;
            let mut list = section(bytes, &mut table)?;
            while !list.is_empty() {
                self.add_build_id(Record::read(&mut list)?)?;
            }
        }
        Ok(records)
    }

    /// Takes a `perf_event_attr` and the ids that its records carry.
    fn add_event(&mut self, mut attributes: Cursor<'_>, mut ids: Cursor<'_>) -> Result<(), Error> {
        const SAMPLE_ID_ALL: u64 = 1 << 18;
        let (kind, _size, config) = (attributes.u32()?, attributes.u32()?, attributes.u64()?);
        let (period, fields) = (attributes.u64()?, attributes.u64()?);
        let (read_format, flags) = (attributes.u64()?, attributes.u64()?);
        // The oldest form of the structure ends before the branch filter.
        let branch_filter = attributes
            .bytes(24)
            .and_then(|_| attributes.u64())
            .unwrap_or(0);
        let has_trailer = flags & SAMPLE_ID_ALL != 0;
        let layout = Layout {
            fields,
            read_format,
            branch_filter,
            has_trailer,
        };
        let source = Source {
            kind: (kind, config as u32),
            layout,
        };
        self.first.get_or_insert(source);
        let improves = |main: Source| layout.has_all_branches() && !main.layout.has_all_branches();
        if (source.follows_execution() || layout.has_all_branches())
            && period != 0
            && self.main.is_none_or(improves)
        {
            self.main = Some(source);
        }
        while !ids.is_empty() {
            self.by_id.insert(ids.u64()?, source);
        }
        Ok(())
    }

    fn add_build_id(&mut self, mut record: Record<'a>) -> Result<(), Error> {
        const HAS_SIZE: u16 = 1 << 15;
        let (_pid, id) = (record.body.u32()?, record.body.bytes(24)?);
        let size = if record.misc & HAS_SIZE != 0 {
            id[20].min(20)
        } else {
            20
        };
        let path = without_deleted(record.body.c_str()?);
        if id[..20] != [0; 20] {
            self.build_ids.insert(path, &id[..size.into()]);
        }
        Ok(())
    }

    fn event_of(&self, record: &Record<'_>) -> Result<Source, Error> {
        let missing = || Error::damaged(record.body.offset(), "a record comes before any event");
        let first = self.first.ok_or_else(missing)?;
        Ok(first
            .layout
            .id(record)
            .and_then(|id| self.by_id.get(&id).copied())
            .unwrap_or(first))
    }

    fn is_main(&self, source: Source) -> bool {
        source.layout.has_all_branches() || self.main.is_some_and(|main| main.kind == source.kind)
    }
}
