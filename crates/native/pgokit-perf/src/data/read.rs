//! Reading a recording.

use foldhash::HashMap;
use pgokit_parse::Cursor;
use typed_arena::Arena;

use super::compressed::Frame;
use super::events::{Events, Role};
use super::format::{MAGIC, kind};
use super::order::Rounds;
use super::records::{Decoder, Layout, Record};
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
pub fn read(bytes: &[u8], sink: impl FnMut(Event<'_>)) -> Result<Skipped, Error> {
    read_folder(bytes, &[], sink)
}

/// Likewise for the [files of a folder](super::files_of_folder): the first, and the others.
pub fn read_folder(
    header: &[u8],
    parts: &[&[u8]],
    sink: impl FnMut(Event<'_>),
) -> Result<Skipped, Error> {
    let expanded = Arena::new();
    let mut reader = Reader {
        file: File::default(),
        rounds: Rounds::default(),
        decoder: Decoder::default(),
        skipped: Skipped::default(),
        has_told_interval: false,
        sink,
    };
    let records = reader.file.read_header(header)?;
    if reader.file.has_parts && parts.is_empty() {
        return Err(ErrorKind::Folder.into());
    }
    // The parts cover the same time, so none of their events is safe until all are read.
    let has_rounds = parts.is_empty();
    let parts = parts.iter().map(|part| Cursor::new(part));
    for records in std::iter::once(records).chain(parts) {
        let frame = reader.take_records(records, has_rounds)?;
        if !frame.is_empty() {
            let records: &Vec<u8> = expanded.alloc(frame.expand()?);
            reader.take_records(Cursor::new(records), false)?;
        }
    }
    reader.rounds.close();
    reader.end_round()?;
    Ok(reader.skipped)
}

struct Reader<'a, Sink> {
    file: File<'a>,
    rounds: Rounds<(Layout, Role, Record<'a>)>,
    decoder: Decoder,
    skipped: Skipped,
    has_told_interval: bool,
    sink: Sink,
}

impl<'a, Sink: FnMut(Event<'_>)> Reader<'a, Sink> {
    /// Takes the ordinary records, and gives back the compressed ones.
    fn take_records(&mut self, mut input: Cursor<'a>, has_rounds: bool) -> Result<Frame, Error> {
        let mut frame = Frame::default();
        while !input.is_empty() {
            let mut record = Record::read(&mut input)?;
            match record.kind {
                kind::FINISHED_ROUND if has_rounds && frame.is_empty() => self.end_round()?,
                kind::HEADER_ATTR => {
                    let size = record.body.clone().u64()? >> 32;
                    let attributes = record.body.take(size as usize)?;
                    self.file.events.add(attributes, record.body)?;
                }
                kind::HEADER_FEATURE if record.word(0) == Some(FEATURE_EVENT_DESC) => {
                    record.body.u64()?;
                    self.file.events.add_names(record.body)?;
                }
                kind::BUILD_ID => self.file.add_build_id(record)?,
                // These two are followed by data that their size does not include.
                kind::TRACING_DATA => {
                    _ = input.bytes((record.body.u32()? as usize).next_multiple_of(8))?
                }
                kind::AUXTRACE => _ = input.bytes(record.body.u64()? as usize)?,
                kind::COMPRESSED | kind::COMPRESSED2 => frame.add(record)?,
                _ if record.is_wanted() => {
                    let (layout, role) = self.file.events.of(&record)?;
                    if record.kind == kind::SAMPLE && role == Role::PassedOver {
                        self.skipped.other_samples += 1;
                    } else {
                        self.rounds
                            .push(layout.time(&record), (layout, role, record));
                    }
                }
                _ => {}
            }
        }
        Ok(frame)
    }

    fn end_round(&mut self) -> Result<(), Error> {
        let sink = &mut self.sink;
        if !self.has_told_interval
            && let Some(interval) = self.file.events.interval()
        {
            self.has_told_interval = true;
            sink(Event::Interval(interval));
        }
        for (layout, role, record) in self.rounds.end_round() {
            match self.decoder.decode(&layout, record)? {
                Some(Event::Map(mut map)) => {
                    map.build_id = map.build_id.or(self.file.build_ids.get(map.path).copied());
                    sink(Event::Map(map));
                }
                Some(Event::Sample(trace)) if role == Role::Traces => sink(Event::Trace(trace)),
                Some(event) => sink(event),
                None => {}
            }
        }
        Ok(())
    }
}

#[derive(Default)]
struct File<'a> {
    events: Events<'a>,
    build_ids: HashMap<&'a [u8], &'a [u8]>,
    /// Whether the samples are in other files.
    has_parts: bool,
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
        self.has_parts = features >> FEATURE_DIR_FORMAT & 1 != 0;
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
