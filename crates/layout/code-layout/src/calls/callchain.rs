//! crossgen2's call-chain JSON: `{"caller": [["callee", ...], [count, ...]], ...}`.

use std::borrow::Cow;
use std::fmt;
use std::io::{self, Read, Write};

use bstr::ByteSlice;
use foldhash::fast::RandomState;
use indexmap::IndexMap;
use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::batch::{Batch, Role};
use super::table::Calls;
use crate::dotnet::callchain_name;
use crate::error::Error;
use crate::limits::{self, Limits};
use crate::text::quoted;

/// Borrowed from the file unless it has escapes.
#[derive(Deserialize)]
struct Name<'t>(#[serde(borrow)] Cow<'t, str>);

/// Reads an array of at most `limit` items.
struct List<T> {
    items: Vec<T>,
    limit: usize,
}

impl<'de, T: Deserialize<'de>> DeserializeSeed<'de> for List<T> {
    type Value = Vec<T>;

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<Vec<T>, D::Error> {
        json.deserialize_seq(self)
    }
}

impl<'de, T: Deserialize<'de>> Visitor<'de> for List<T> {
    type Value = Vec<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list")
    }

    fn visit_seq<S: SeqAccess<'de>>(mut self, mut items: S) -> Result<Vec<T>, S::Error> {
        while let Some(item) = items.next_element()? {
            self.items.push(item);
            limits::check(self.items.len(), "items in a list", self.limit)
                .map_err(de::Error::custom)?;
        }
        Ok(self.items)
    }
}

/// Reads `[callees, counts]`, each of at most `limit` items.
struct CalleesAndCounts {
    limit: usize,
}

impl<'de> DeserializeSeed<'de> for CalleesAndCounts {
    type Value = (Vec<Name<'de>>, Vec<u64>);

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<Self::Value, D::Error> {
        json.deserialize_seq(self)
    }
}

impl<'de> Visitor<'de> for CalleesAndCounts {
    type Value = (Vec<Name<'de>>, Vec<u64>);

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of callees and a list of counts")
    }

    fn visit_seq<S: SeqAccess<'de>>(self, mut lists: S) -> Result<Self::Value, S::Error> {
        let limit = self.limit;
        let callees = lists.next_element_seed(List {
            items: Vec::new(),
            limit,
        })?;
        let counts = lists.next_element_seed(List {
            items: Vec::new(),
            limit,
        })?;
        callees
            .zip(counts)
            .ok_or_else(|| de::Error::custom("expected a list of callees and a list of counts"))
    }
}

/// Visits the entries one by one, since a key may be repeated.
struct Entries<'b, 'c> {
    batch: &'b mut Batch<'c>,
    max_callees: usize,
}

impl<'de> Visitor<'de> for Entries<'_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object that maps each caller to a list of callees and a list of counts")
    }

    fn visit_map<M: MapAccess<'de>>(self, mut entries: M) -> Result<(), M::Error> {
        while let Some(Name(caller)) = entries.next_key()? {
            let (callees, counts) = entries.next_value_seed(CalleesAndCounts {
                limit: self.max_callees,
            })?;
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
            self.batch
                .name(Role::Caller, caller.as_bytes())
                .map_err(de::Error::custom)?;
            for (Name(callee), count) in callees.iter().zip(counts) {
                let named = self.batch.name(Role::Callee, callee.as_bytes());
                named
                    .and_then(|()| self.batch.count(count))
                    .map_err(de::Error::custom)?;
            }
        }
        Ok(())
    }
}

pub(super) fn read(calls: &mut Batch<'_>, reader: impl Read, limits: &Limits) -> Result<(), Error> {
    let mut text = Vec::new();
    pgokit_parse::text::decode(reader)
        .take(limits.callchain_bytes as u64 + 1)
        .read_to_end(&mut text)?;
    limits::check(text.len(), "bytes of JSON", limits.callchain_bytes)?;
    let mut json = serde_json::Deserializer::from_slice(&text);
    json.deserialize_map(Entries {
        batch: calls,
        max_callees: limits.pairs,
    })
    .and_then(|()| json.end())
    .map_err(|error| Error::malformed(error.to_string()).at_line(error.line().max(1) as u64))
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
        for &(pair, count) in &self.counts {
            *callers
                .entry(&names[pair.caller as usize])
                .or_default()
                .entry(&names[pair.callee as usize])
                .or_default() += count;
        }
        // Counts are rounded up so that no pair vanishes, which adds at most 1 for each pair.
        let most = i32::MAX as u64;
        let divisor = if self.total() <= most {
            1
        } else {
            self.total().div_ceil(most - self.counts.len() as u64)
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
