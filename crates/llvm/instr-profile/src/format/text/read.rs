//! Reading text, by the rules of LLVM's `TextInstrProfReader`.

use std::iter::Peekable;

use crate::error::{Error, ErrorKind, Result};
use crate::model::kind::Kind;
use crate::model::profile::{Profile, Trace};
use crate::model::record::{Record, Site, ValueCount, ValueKind};

/// What stands for a call target or a vtable whose name is not known.
pub(super) const UNKNOWN_NAME: &[u8] = b"** External Symbol **";

pub(crate) fn read(text: &[u8]) -> Result<Profile> {
    let mut parser = Parser::new(text);
    parser.header()?;
    while parser.lines.peek().is_some() {
        let record = parser.record()?;
        parser.profile.records.push(record);
    }
    Ok(parser.profile)
}

/// Whether `text` starts with a header line, or with a name and a hash.
pub(crate) fn has_valid_start(text: &[u8]) -> bool {
    let mut parser = Parser::new(text);
    match parser.line("header") {
        Ok([b':', word @ ..]) => header_kind(word).is_some(),
        Ok(_) => parser
            .line("hash")
            .is_ok_and(|hash| any_radix(hash).is_some()),
        Err(_) => false,
    }
}

fn header_kind(word: &[u8]) -> Option<Kind> {
    Some(match word.to_ascii_lowercase().as_slice() {
        b"fe" => Kind::FRONT_END,
        b"ir" => Kind::IR,
        b"csir" => Kind::IR | Kind::CONTEXT_SENSITIVE,
        b"entry_first" => Kind::ENTRY_FIRST,
        b"not_entry_first" => Kind::default(),
        b"instrument_loop_entries" => Kind::LOOP_ENTRIES,
        b"single_byte_coverage" => Kind::SINGLE_BYTE,
        b"temporal_prof_traces" => Kind::TEMPORAL,
        _ => return None,
    })
}

pub(super) fn decimal(text: &[u8]) -> Option<u64> {
    in_radix(text, 10)
}

fn in_radix(text: &[u8], radix: u32) -> Option<u64> {
    let digits = str::from_utf8(text.trim_ascii_start()).ok()?;
    if digits.starts_with('+') {
        return None;
    }
    u64::from_str_radix(digits, radix).ok()
}

/// A number with one of the prefixes that `StringRef::getAsInteger` knows.
fn any_radix(text: &[u8]) -> Option<u64> {
    match text {
        [b'0', b'x' | b'X', digits @ ..] => in_radix(digits, 16),
        [b'0', b'b' | b'B', digits @ ..] => in_radix(digits, 2),
        [b'0', b'o', digits @ ..] | [b'0', digits @ ..] if !digits.is_empty() => {
            in_radix(digits, 8)
        }
        _ => decimal(text),
    }
}

type Lines<'a> = Box<dyn Iterator<Item = (u64, &'a [u8])> + 'a>;

struct Parser<'a> {
    lines: Peekable<Lines<'a>>,
    /// The number of the line that was taken last.
    line_number: u64,
    profile: Profile,
}

impl<'a> Parser<'a> {
    fn new(text: &'a [u8]) -> Self {
        let lines = pgokit_parse::text::lines(text);
        let lines: Lines<'a> = Box::new(lines.filter(|(_, line)| !matches!(line, [] | [b'#', ..])));
        Self {
            lines: lines.peekable(),
            line_number: 0,
            profile: Profile::default(),
        }
    }

    fn peek(&mut self) -> &'a [u8] {
        self.lines.peek().map_or(&[], |&(_, line)| line)
    }

    fn line(&mut self, part: &'static str) -> Result<&'a [u8]> {
        let Some((number, line)) = self.lines.next() else {
            return Err(Error::from(ErrorKind::Truncated(part)).at_line(self.line_number));
        };
        self.line_number = number;
        Ok(line)
    }

    #[cold]
    fn expected(&self, what: &str, found: &[u8]) -> Error {
        let found = String::from_utf8_lossy(&found[..found.len().min(60)]);
        Error::malformed(format!("expected {what}, found {found:?}")).at_line(self.line_number)
    }

    fn parsed<T>(&mut self, what: &str, parse: fn(&[u8]) -> Option<T>) -> Result<T> {
        let line = self.line("last entry")?;
        parse(line).ok_or_else(|| self.expected(what, line))
    }

    fn header(&mut self) -> Result<()> {
        while self.peek().starts_with(b":") {
            let line = self.line("header")?;
            let Some(kind) = header_kind(&line[1..]) else {
                return Err(self.expected("a header such as `:ir` or `:fe`", line));
            };
            self.profile.kind = self
                .profile
                .kind
                .merged(kind)
                .map_err(|error| error.at_line(self.line_number))?;
            if line.eq_ignore_ascii_case(b":not_entry_first") {
                self.profile.kind = self.profile.kind.without(Kind::ENTRY_FIRST);
            }
            if kind == Kind::TEMPORAL {
                self.traces()?;
            }
        }
        Ok(())
    }

    fn traces(&mut self) -> Result<()> {
        let kept = self.parsed("the number of traces", any_radix)?;
        self.profile.traces_seen = self.parsed("the number of traces seen", any_radix)?;
        for _ in 0..kept {
            let weight = self.parsed("a trace's weight", any_radix)?;
            let names = self.line("traces")?.split(|&byte| byte == b',');
            let names = names
                .map(<[u8]>::trim_ascii)
                .filter(|name| !name.is_empty());
            let keys = names.map(pgokit_symbol::guid).collect();
            self.profile.traces.push(Trace { weight, keys });
        }
        Ok(())
    }

    fn record(&mut self) -> Result<Record> {
        let name = self.line("last entry")?;
        let hash = self.parsed("a function hash", any_radix)?;
        let at_least_one = |text: &[u8]| decimal(text).filter(|&number| number > 0);
        let mut counts = Vec::new();
        for _ in 0..self.parsed("the number of counters, at least 1", at_least_one)? {
            counts.push(self.parsed("a count", decimal)?);
        }
        let mut record = Record::new(name, hash, counts);
        if let [b'$', number @ ..] = self.peek()
            && let Some(bytes) = any_radix(number.trim_ascii())
        {
            self.line("last entry")?;
            let byte = |text: &[u8]| u8::try_from(any_radix(text)?).ok();
            let bitmap = (0..bytes).map(|_| self.parsed("a bitmap byte", byte));
            record.bitmap = bitmap.collect::<Result<_>>()?;
        }
        // A line that is no number is the next record's name.
        if decimal(self.peek()).is_some() {
            self.values(&mut record)?;
        }
        Ok(record)
    }

    fn values(&mut self, record: &mut Record) -> Result<()> {
        let up_to_three = |text: &[u8]| decimal(text).filter(|kinds| (1..=3).contains(kinds));
        for _ in 0..self.parsed(
            "a name, or the number of value kinds from 1 to 3",
            up_to_three,
        )? {
            let kind = self.parsed("a value kind from 0 to 2", |text| {
                ValueKind::of_number(decimal(text)?)
            })?;
            let mut sites = Vec::new();
            for _ in 0..self.parsed("the number of value sites", decimal)? {
                let mut site = Site::new();
                for _ in 0..self.parsed("the number of values", decimal)? {
                    site.push(self.value(kind)?);
                }
                sites.push(site);
            }
            record.set_sites(kind, sites);
        }
        Ok(())
    }

    fn value(&mut self, kind: ValueKind) -> Result<ValueCount> {
        let line = self.line("last entry")?;
        let colon = memchr::memrchr(b':', line).unwrap_or(0);
        let name = &line[..colon];
        let value = match kind {
            ValueKind::MemorySize => decimal(name),
            _ if name == UNKNOWN_NAME => Some(0),
            _ => Some(pgokit_symbol::guid(name)),
        };
        let (Some(value), Some(count), 1..) = (value, decimal(&line[colon + 1..]), colon) else {
            return Err(self.expected("`VALUE:COUNT`", line));
        };
        match kind {
            ValueKind::CallTarget if value != 0 => self.profile.other_names.insert(name.into()),
            ValueKind::Vtable if value != 0 => self.profile.vtable_names.insert(name.into()),
            _ => false,
        };
        Ok(ValueCount { value, count })
    }
}
