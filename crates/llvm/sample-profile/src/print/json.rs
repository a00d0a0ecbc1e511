//! The JSON of `SampleProfileReader::dumpJson`. It is streamed rather than serialised, so depth costs no stack.

use std::io::{self, Write};

use super::columns::pad;
use crate::model::location::Location;
use crate::model::name::Name;
use crate::model::profile::Profile;
use crate::model::record::Record;

pub(super) fn write(out: &mut dyn Write, profile: &Profile) -> io::Result<()> {
    let mut json = Json {
        out,
        depth: 0,
        is_empty: true,
    };
    json.open(b"[")?;
    for function in profile.functions() {
        let mut records = function.record().walk().peekable();
        while let Some(record) = records.next() {
            if record.depth() > 0 {
                json.location_object(record.call_site())?;
                json.array("samples")?;
            }
            json.record(record, (record.depth() == 0).then(|| function.head()))?;
            let next_depth = records.peek().map_or(0, Record::depth);
            if next_depth > record.depth() {
                json.array("callsites")?;
                continue;
            }
            json.close(b"}")?;
            for depth in (next_depth.max(1)..=record.depth()).rev() {
                // The call site ends, and unless a sibling follows, so does the caller.
                json.close(if depth == next_depth { b"]}" } else { b"]}]}" })?;
            }
        }
    }
    json.close(b"]")?;
    writeln!(json.out)
}

struct Json<'a> {
    out: &'a mut dyn Write,
    depth: usize,
    /// Whether the innermost array or object has nothing in it yet.
    is_empty: bool,
}

impl Json<'_> {
    fn record(&mut self, record: Record<'_>, head: Option<u64>) -> io::Result<()> {
        self.object()?;
        self.name("name", record.name())?;
        self.number("total", record.total())?;
        if let Some(head) = head {
            self.number("head", head)?;
        }
        self.list("body", record.lines(), |json, line| {
            json.location_object(line.location())?;
            json.number("samples", line.count())?;
            json.list("calls", line.calls(), |json, (name, count)| {
                json.object()?;
                json.name("function", name)?;
                json.number("samples", count)
            })
        })
    }

    /// Writes an array of the objects that `start` opens, unless there are none.
    fn list<T>(
        &mut self,
        key: &str,
        items: impl Iterator<Item = T>,
        start: impl Fn(&mut Self, T) -> io::Result<()>,
    ) -> io::Result<()> {
        let mut items = items.peekable();
        if items.peek().is_none() {
            return Ok(());
        }
        self.array(key)?;
        for item in items {
            start(self, item)?;
            self.close(b"}")?;
        }
        self.close(b"]")
    }

    fn location_object(&mut self, location: Location) -> io::Result<()> {
        self.object()?;
        self.number("line", location.line().into())?;
        match location.discriminator() {
            0 => Ok(()),
            discriminator => self.number("discriminator", discriminator.into()),
        }
    }

    fn name(&mut self, key: &str, name: Name<'_>) -> io::Result<()> {
        self.key(key)?;
        Ok(serde_json::to_writer(&mut *self.out, &name.to_string())?)
    }

    fn number(&mut self, key: &str, value: u64) -> io::Result<()> {
        self.key(key)?;
        write!(self.out, "{value}")
    }

    fn array(&mut self, key: &str) -> io::Result<()> {
        self.key(key)?;
        self.open(b"[")
    }

    fn object(&mut self) -> io::Result<()> {
        self.next_item()?;
        self.open(b"{")
    }

    fn key(&mut self, key: &str) -> io::Result<()> {
        self.next_item()?;
        write!(self.out, "\"{key}\": ")
    }

    fn next_item(&mut self) -> io::Result<()> {
        self.out
            .write_all(if self.is_empty { b"\n" } else { b",\n" })?;
        self.is_empty = false;
        pad(self.out, 2 * self.depth)
    }

    fn open(&mut self, bracket: &[u8]) -> io::Result<()> {
        self.depth += 1;
        self.is_empty = true;
        self.out.write_all(bracket)
    }

    fn close(&mut self, brackets: &[u8]) -> io::Result<()> {
        for &bracket in brackets {
            self.depth -= 1;
            if !self.is_empty {
                self.out.write_all(b"\n")?;
                pad(self.out, 2 * self.depth)?;
            }
            self.is_empty = false;
            self.out.write_all(&[bracket])?;
        }
        Ok(())
    }
}
