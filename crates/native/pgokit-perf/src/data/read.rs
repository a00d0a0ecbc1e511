//! Reading a recording.

use foldhash::HashMap;
use pgokit_parse::Cursor;

use super::events::{Events, Role};
use super::format::{MAGIC, kind};
use super::order::Rounds;
use super::records::{Decoder, Record};
use crate::event::without_deleted;
use crate::{Error, ErrorKind, Event, Skipped};

const PIPE_HEADER_SIZE: u64 = 16;

// The optional sections, by their bit in the header.
const FEATURE_BUILD_ID: u64 = 2;
const FEATURE_EVENT_DESC: u64 = 12;
const FEATURE_DIR_FORMAT: u64 = 24;

/// Whether `bytes` start like a `perf.data` file.
pub fn is_perf_data(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC)
}

/// Hands each event of a recording to `sink`.
///
/// If several events were sampled, it gives those with branch records and one other: the first
/// that counts time, cycles, instructions or branches or, failing that, the first of a PMU's own, on
/// every kind of core.
pub fn read(bytes: &[u8], mut sink: impl FnMut(Event<'_>)) -> Result<Skipped, Error> {
    let mut file = File::default();
    let mut input = file.read_header(bytes)?;
    let mut rounds = Rounds::default();
    let mut decoder = Decoder::default();
    let mut skipped = Skipped::default();
    while !input.is_empty() {
        let mut record = Record::read(&mut input)?;
        let ends_round = record.kind == kind::FINISHED_ROUND;
        match record.kind {
            kind::HEADER_ATTR => {
                let size = record.body.clone().u64()? >> 32;
                file.events
                    .add(record.body.take(size as usize)?, record.body)?;
            }
            kind::HEADER_FEATURE if record.word(0) == Some(FEATURE_EVENT_DESC) => {
                record.body.u64()?;
                file.events.add_names(record.body)?;
            }
            kind::BUILD_ID => file.add_build_id(record)?,
            // These two are followed by data that their size does not include.
            kind::TRACING_DATA => {
                _ = input.bytes((record.body.u32()? as usize).next_multiple_of(8))?
            }
            kind::AUXTRACE => _ = input.bytes(record.body.u64()? as usize)?,
            kind::COMPRESSED | kind::COMPRESSED2 => return Err(ErrorKind::Compressed.into()),
            _ if record.is_wanted() => {
                let (layout, role) = file.events.of(&record)?;
                if record.kind == kind::SAMPLE && role == Role::PassedOver {
                    skipped.other_samples += 1;
                } else {
                    rounds.push(layout.time(&record), (layout, role, record));
                }
            }
            _ => {}
        }
        if input.is_empty() {
            rounds.close();
        } else if !ends_round {
            continue;
        }
        for (layout, role, record) in rounds.end_round() {
            match decoder.decode(&layout, record)? {
                Some(Event::Map(mut map)) => {
                    map.build_id = map.build_id.or(file.build_ids.get(map.path).copied());
                    sink(Event::Map(map));
                }
                Some(Event::Sample(trace)) if role == Role::Traces => sink(Event::Trace(trace)),
                Some(event) => sink(event),
                None => {}
            }
        }
    }
    Ok(skipped)
}

#[derive(Default)]
struct File<'a> {
    events: Events<'a>,
    build_ids: HashMap<&'a [u8], &'a [u8]>,
}

/// Reads an offset and a size, and gives that part of `bytes`.
fn section<'a>(bytes: &'a [u8], place: &mut Cursor<'_>) -> Result<Cursor<'a>, Error> {
    let at = place.offset();
    let offset = place.u64()?;
    let size = place.u64()?;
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
        let mut events = section(bytes, &mut header)?;
        let records = section(bytes, &mut header)?;
        let _event_types = header.bytes(16)?;
        let features = header.u64()?;
        if features >> FEATURE_DIR_FORMAT & 1 != 0 {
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
            self.events.add(attributes, ids)?;
        }
        // The records are followed by the place of each section that the header has a bit for.
        let end = records.offset() as usize + records.rest().len();
        let feature = |bit: u64| {
            let mut table = Cursor::at(&bytes[end..], end as u64);
            table.bytes(16 * (features & ((1 << bit) - 1)).count_ones() as usize)?;
            section(bytes, &mut table)
        };
        if features >> FEATURE_BUILD_ID & 1 != 0 {
            let mut list = feature(FEATURE_BUILD_ID)?;
            while !list.is_empty() {
                self.add_build_id(Record::read(&mut list)?)?;
            }
        }
        if features >> FEATURE_EVENT_DESC & 1 != 0 {
            self.events.add_names(feature(FEATURE_EVENT_DESC)?)?;
        }
        Ok(records)
    }

    fn add_build_id(&mut self, mut record: Record<'a>) -> Result<(), Error> {
        const HAS_SIZE: u16 = 1 << 15;
        let _pid = record.body.u32()?;
        let id = record.body.bytes(24)?;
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
}
