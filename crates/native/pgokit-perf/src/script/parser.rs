//! Lines to events.

use std::io::Read;

use bstr::ByteSlice;
use foldhash::HashMap;
use pgokit_parse::Position;
use pgokit_parse::text::{LineBlocks, decode};

use super::records;
use super::tokens::{self, decimal, hex, pid, words};
use crate::event::{clock_interval, without_deleted};
use crate::event_name::{base_name, is_incident};
use crate::{Branch, Error, ErrorKind, Event, Sample, Skipped};

const BLOCK_SIZE: usize = 256 << 10;
const MAX_LINE: usize = 16 << 20;
const MAX_FRAMES: usize = 1 << 16;

/// Streams a script, and hands each event to `sink`.
pub fn read(input: impl Read, sink: impl FnMut(Event<'_>)) -> Result<Skipped, Error> {
    let mut blocks = LineBlocks::new(decode(input), BLOCK_SIZE, MAX_LINE);
    let mut parser = Parser {
        sink,
        state: State::default(),
    };
    loop {
        let next_line = Position::Line(parser.state.line + 1);
        let block = blocks
            .next_block()
            .map_err(|e| Error::from(ErrorKind::Io(e)).at(next_line))?;
        let Some(block) = block else { break };
        if parser.state.line == 0 && crate::data::is_perf_data(block) {
            return Err(ErrorKind::NotScript.into());
        }
        if parser.state.line == 0 && !block.contains(&b'\n') && block.trim_ascii().contains(&b'\r')
        {
            return Err(ErrorKind::CarriageReturns.into());
        }
        for line in block.lines_with_terminator() {
            parser.state.line += 1;
            parser.line(line.trim_ascii_end())?;
        }
    }
    parser.flush();
    Ok(parser.state.skipped)
}

#[derive(Default)]
struct State {
    line: u64,
    skipped: Skipped,
    /// Whether lines start with a process id, which then may stand alone above a call stack.
    has_pid_column: bool,
    pid: Option<u32>,
    repeat: Option<u64>,
    /// The first event that follows execution, if samples name their event.
    main_event: Option<Box<[u8]>>,
    /// Whether the next sample is of another event.
    is_other_event: bool,
    /// Addresses that were alone on their lines. They are a call stack if indented by tabs or
    /// followed by bare branch records, and otherwise a sample each.
    addresses: Vec<u64>,
    by_tabs: bool,
    after_blank: bool,
    branches: Vec<Branch>,
    build_id: Vec<u8>,
    /// The address, offset and size of the last mapping of each file.
    files: HashMap<Box<[u8]>, (u64, u64, u64)>,
}

struct Parser<F> {
    sink: F,
    state: State,
}

impl<F: FnMut(Event<'_>)> Parser<F> {
    fn line(&mut self, line: &[u8]) -> Result<(), Error> {
        let text = line.trim_ascii_start();
        if text.is_empty() {
            self.state.after_blank = true;
        } else if text.starts_with(b"#") {
            // perf's own header.
        } else if let Some((address, [])) = tokens::leading_hex(text)
            && line[0] == b'\t'
        {
            self.address(address, true)?;
        } else if let Some(start) = tokens::first_branch(text) {
            self.branches(&text[..start], &text[start..]);
        } else if let Some((prefix, record)) = text.split_once_str("PERF_RECORD_") {
            self.record(prefix, record);
        } else {
            self.columns(line, text)?;
        }
        Ok(())
    }

    /// Looks at the event in a sample's header: its last label, unless that is the time.
    fn note_event(&mut self, header: &[u8]) {
        let label = words(header).filter(|word| word.ends_with(b":")).last();
        let state = &mut self.state;
        state.is_other_event = match label {
            Some(name) if !name[0].is_ascii_digit() => match &state.main_event {
                Some(main) => **main != *base_name(name),
                None if is_incident(name) => true,
                None => {
                    state.main_event = Some(base_name(name).into());
                    // The period stands before the event. That of a clock is in nanoseconds.
                    let period = words(header).take_while(|&word| word != name).last();
                    if base_name(name).ends_with(b"-clock")
                        && let Some(time) = period.and_then(decimal).and_then(clock_interval)
                    {
                        (self.sink)(Event::Interval(time));
                    }
                    false
                }
            },
            _ => false,
        };
    }

    fn skip(&mut self) {
        self.state.skipped.lines += 1;
        self.state.skipped.first_line.get_or_insert(self.state.line);
    }

    fn record(&mut self, prefix: &[u8], record: &[u8]) {
        self.flush();
        let state = &mut self.state;
        state.has_pid_column |= pid(prefix.trim_ascii_end()).is_some();
        match records::parse(record, &mut state.build_id) {
            Ok(None) => {}
            Ok(Some(event)) => {
                if let Event::Map(map) = event {
                    state
                        .files
                        .insert(map.path.into(), (map.address, map.offset, map.size));
                }
                (self.sink)(event);
            }
            Err(records::Broken) => self.skip(),
        }
    }

    /// A line with neither branches nor a record.
    fn columns(&mut self, line: &[u8], text: &[u8]) -> Result<(), Error> {
        let indented = line.len() > text.len();
        if line[0] == b'\t'
            && let Some(address) = words(text).next().and_then(hex)
        {
            return self.address(self.run_time_address(address, text), true);
        }
        if let Some(pid) = pid(text).filter(|_| self.state.has_pid_column || text.contains(&b'/')) {
            self.flush();
            self.state.pid = Some(pid);
        } else if let Some(count) = decimal(line) {
            self.flush();
            self.state.repeat = Some(count);
        } else if let Some(address) = hex(text) {
            self.address(address, false)?;
        } else {
            self.flush();
            self.note_event(text);
            match header(text) {
                (pid @ Some(_), None) => self.state.pid = pid,
                (pid, address @ Some(_)) if indented || pid.is_some() => {
                    self.state.pid = pid;
                    self.emit(address);
                }
                _ => self.skip(),
            }
        }
        Ok(())
    }

    /// In call stacks perf prints offsets into the file that it names at the end of the line.
    fn run_time_address(&self, address: u64, line: &[u8]) -> u64 {
        let path = line.strip_suffix(b")").map(without_deleted);
        let path = path.and_then(|text| Some(text.rsplit_once_str(" (")?.1));
        match path.and_then(|path| self.state.files.get(path)) {
            Some(&(start, offset, size))
                if address.wrapping_sub(offset) < size && address.wrapping_sub(start) >= size =>
            {
                start.wrapping_add(address.wrapping_sub(offset))
            }
            _ => address,
        }
    }

    fn address(&mut self, address: u64, by_tab: bool) -> Result<(), Error> {
        let state = &self.state;
        if by_tab && !state.after_blank && state.addresses.len() >= MAX_FRAMES {
            return Err(Error::from(ErrorKind::StackLimit(MAX_FRAMES)).at_line(state.line));
        }
        if state.after_blank || state.by_tabs != by_tab || state.addresses.len() >= MAX_FRAMES {
            self.flush();
        }
        self.state.addresses.push(address);
        self.state.by_tabs = by_tab;
        self.state.after_blank = false;
        Ok(())
    }

    fn branches(&mut self, prefix: &[u8], records: &[u8]) {
        let mut address = None;
        if !prefix.is_empty() {
            self.flush();
            address = hex(prefix.trim_ascii_end());
            if address.is_none() {
                (self.state.pid, address) = header(prefix);
            }
        }
        if !tokens::branches(records, &mut self.state.branches) {
            self.skip();
        }
        self.emit(address.or(self.state.addresses.first().copied()));
    }

    /// Ends the samples that no branch records follow.
    fn flush(&mut self) {
        match self.state.addresses.first() {
            None => {}
            Some(&leaf) if self.state.by_tabs => self.emit(Some(leaf)),
            Some(_) => {
                for address in std::mem::take(&mut self.state.addresses) {
                    self.emit(Some(address));
                }
            }
        }
    }

    fn emit(&mut self, address: Option<u64>) {
        let state = &mut self.state;
        let sample = Sample {
            pid: state.pid.take(),
            address,
            stack: &state.addresses,
            branches: &state.branches,
            count: state.repeat.take().unwrap_or(1),
        };
        if std::mem::take(&mut state.is_other_event) && sample.branches.is_empty() {
            state.skipped.other_samples = state.skipped.other_samples.saturating_add(sample.count);
        } else {
            (self.sink)(Event::Sample(sample));
        }
        state.addresses.clear();
        state.branches.clear();
    }
}

/// The process and the address in `[COMMAND] [PID] [CPU] [TIME:] [PERIOD] [EVENT:] [IP] [SYMBOL]`.
fn header(text: &[u8]) -> (Option<u32>, Option<u64>) {
    let words: Vec<&[u8]> = words(text).collect();
    let is_label = |word: &&[u8]| word.ends_with(b":");
    if let Some(first) = words.iter().position(is_label) {
        let last = words.iter().rposition(is_label).unwrap_or(first);
        let before = words[..first].iter().rfind(|word| !word.starts_with(b"["));
        return (
            before.and_then(|word| pid(word)),
            words.get(last + 1).and_then(|word| hex(word)),
        );
    }
    let pair = words
        .windows(2)
        .find_map(|pair| pid(pair[0]).zip(hex(pair[1])));
    match (pair, words.first().and_then(|word| hex(word))) {
        (Some((pid, address)), _) => (Some(pid), Some(address)),
        (None, None) => (words.last().and_then(|word| pid(word)), None),
        (None, address) => (None, address),
    }
}
