//! crossgen2's call-chain JSON: `{"caller": [["callee", ...], [count, ...]], ...}`.

use std::fmt;
use std::io::{self, BufReader, Read, Write};

use bstr::ByteSlice;
use foldhash::fast::RandomState;
use indexmap::IndexMap;
use serde::Deserializer;
use serde::de::{self, MapAccess, Visitor};

use crate::dotnet::callchain_name;
use crate::text::quoted;
use crate::{Calls, Error, MAX_LINE_BYTES};

/// Visits the entries one by one, since a key may be repeated.
struct Entries<'c>(&'c mut Calls);

impl<'de> Visitor<'de> for Entries<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object that maps each caller to a list of callees and a list of counts")
    }

    fn visit_map<M: MapAccess<'de>>(self, mut entries: M) -> Result<(), M::Error> {
        while let Some((caller, (callees, counts))) =
            entries.next_entry::<String, (Vec<String>, Vec<u64>)>()?
        {
            if caller.is_empty() {
                continue;
            }
            if callees.len() != counts.len() {
                let caller = quoted(caller.as_bytes());
                return Err(de::Error::custom(format!(
                    "{caller} has {} callees but {} counts",
                    callees.len(),
                    counts.len()
                )));
            }
            let caller = self
                .0
                .intern(caller.as_bytes())
                .map_err(de::Error::custom)?;
            for (callee, count) in callees.iter().zip(counts) {
                let added = self
                    .0
                    .intern(callee.as_bytes())
                    .and_then(|callee| self.0.add_pair(caller, callee, count));
                added.map_err(de::Error::custom)?;
            }
        }
        Ok(())
    }
}

/// Refuses an endless name, which the JSON parser would hold in memory.
struct ShortNames<R> {
    reader: R,
    since_quote: usize,
}

impl<R: Read> Read for ShortNames<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.reader.read(buffer)?;
        self.since_quote = buffer[..count]
            .rfind_byte(b'"')
            .map_or(self.since_quote + count, |quote| count - quote);
        if self.since_quote > MAX_LINE_BYTES {
            return Err(io::Error::other(format!(
                "a name or list is longer than the limit of {MAX_LINE_BYTES} bytes"
            )));
        }
        Ok(count)
    }
}

pub(super) fn read(calls: &mut Calls, reader: impl Read) -> Result<(), Error> {
    let reader = ShortNames {
        reader: pgokit_parse::text::decode(reader),
        since_quote: 0,
    };
    let mut json = serde_json::Deserializer::from_reader(BufReader::new(reader));
    json.deserialize_map(Entries(calls))
        .and_then(|()| json.end())
        .map_err(|error| Error::malformed(error.to_string()).on_line(error.line().max(1) as u64))
}

/// What [`Calls::write_callchain`] had to change or could not mend.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct CallchainNotes {
    /// Counts were divided by this, since crossgen2 adds them up in 31 bits.
    pub divisor: u64,
    /// Names that are not of the form `Type!Method`, which crossgen2 cannot look up.
    pub foreign_names: usize,
}

impl Calls {
    /// Writes the JSON that crossgen2 takes as `--callchain-profile`. Names from a .NET perf
    /// map are rewritten as `Type!Method`.
    pub fn write_callchain(&self, mut out: impl Write) -> io::Result<CallchainNotes> {
        let names: Vec<String> = self
            .names
            .iter()
            .map(|name| callchain_name(&name.to_str_lossy()))
            .collect();
        let mut callers =
            IndexMap::<&str, IndexMap<&str, u64, RandomState>, RandomState>::default();
        for (caller, callee, count) in self.numbered() {
            *callers
                .entry(&names[caller])
                .or_default()
                .entry(&names[callee])
                .or_default() += count;
        }
        // Counts are rounded up so that no pair vanishes, which adds at most 1 for each pair.
        let most = i32::MAX as u64;
        let divisor = if self.total <= most {
            1
        } else {
            self.total.div_ceil(most - self.counts.len() as u64)
        };
        write!(out, "{{")?;
        for (i, (caller, callees)) in callers.iter().enumerate() {
            write!(out, "{}\n  ", if i == 0 { "" } else { "," })?;
            serde_json::to_writer(&mut out, caller)?;
            write!(out, ": ")?;
            let counts: Vec<u64> = callees
                .values()
                .map(|count| count.div_ceil(divisor))
                .collect();
            serde_json::to_writer(&mut out, &(callees.keys().collect::<Vec<_>>(), counts))?;
        }
        writeln!(out, "\n}}")?;
        Ok(CallchainNotes {
            divisor,
            foreign_names: names.iter().filter(|name| !name.contains('!')).count(),
        })
    }
}
