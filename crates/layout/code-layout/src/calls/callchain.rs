//! crossgen2's call-chain JSON: `{"caller": [["callee", ...], [count, ...]], ...}`.

use std::borrow::Cow;
use std::fmt;
use std::io::{self, Read, Write};

use bstr::ByteSlice;
use foldhash::fast::RandomState;
use indexmap::IndexMap;
use serde::de::{self, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::batch::{Batch, Role};
use crate::dotnet::callchain_name;
use crate::text::quoted;
use crate::{Calls, Error, MAX_CALLCHAIN_BYTES, MAX_PAIRS, limits};

/// Borrowed from the file unless it has escapes.
#[derive(Deserialize)]
struct Name<'t>(#[serde(borrow)] Cow<'t, str>);

/// An array of at most [`MAX_PAIRS`] items.
struct List<T>(Vec<T>);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for List<T> {
    fn deserialize<D: Deserializer<'de>>(json: D) -> Result<Self, D::Error> {
        json.deserialize_seq(List(Vec::new()))
    }
}

impl<'de, T: Deserialize<'de>> Visitor<'de> for List<T> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list")
    }

    fn visit_seq<S: SeqAccess<'de>>(mut self, mut items: S) -> Result<Self, S::Error> {
        while let Some(item) = items.next_element()? {
            self.0.push(item);
            limits::check(self.0.len(), "items in a list", MAX_PAIRS).map_err(de::Error::custom)?;
        }
        Ok(self)
    }
}

/// Visits the entries one by one, since a key may be repeated.
struct Entries<'b, 'c>(&'b mut Batch<'c>);

impl<'de> Visitor<'de> for Entries<'_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object that maps each caller to a list of callees and a list of counts")
    }

    fn visit_map<M: MapAccess<'de>>(self, mut entries: M) -> Result<(), M::Error> {
        while let Some((Name(caller), (List(callees), List(counts)))) =
            entries.next_entry::<_, (List<Name<'_>>, List<u64>)>()?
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
            self.0
                .name(Role::Caller, caller.as_bytes())
                .map_err(de::Error::custom)?;
            for (Name(callee), count) in callees.iter().zip(counts) {
                let named = self.0.name(Role::Callee, callee.as_bytes());
                named
                    .and_then(|()| self.0.count(count))
                    .map_err(de::Error::custom)?;
            }
        }
        Ok(())
    }
}

pub(super) fn read(calls: &mut Batch<'_>, reader: impl Read) -> Result<(), Error> {
    let mut text = Vec::new();
    pgokit_parse::text::decode(reader)
        .take(MAX_CALLCHAIN_BYTES as u64 + 1)
        .read_to_end(&mut text)?;
    limits::check(text.len(), "bytes of JSON", MAX_CALLCHAIN_BYTES)?;
    let mut json = serde_json::Deserializer::from_slice(&text);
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
