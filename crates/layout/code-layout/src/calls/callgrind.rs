//! Callgrind's output: `fn=` sets the caller, `cfn=` the callee, and `calls=` counts.

use std::io::Read;

use bstr::ByteSlice;
use foldhash::HashMap;

use super::batch::{Batch, Role};
use crate::error::Error;
use crate::limits::{self, Limits};
use crate::text::{cut, for_each_line, in_radix, number, words};

/// The ids that have a name, each with its slot in the batch.
#[derive(Default)]
struct Ids {
    /// Callgrind counts up from 1, so an id is its own slot and this stays in the cache.
    small: Vec<bool>,
    large: HashMap<u64, usize>,
    count: usize,
    max_count: usize,
}

impl Ids {
    const SMALL: usize = 1 << 20;

    fn slot(&self, id: u64) -> Option<usize> {
        if id < Self::SMALL as u64 {
            self.small.get(id as usize)?.then_some(id as usize)
        } else {
            self.large.get(&id).copied()
        }
    }

    fn define(&mut self, id: u64) -> Result<usize, Error> {
        self.count += usize::from(self.slot(id).is_none());
        limits::check(self.count, "numbered functions", self.max_count)?;
        if id >= Self::SMALL as u64 {
            let next = Self::SMALL + self.large.len();
            return Ok(*self.large.entry(id).or_insert(next));
        }
        let slot = id as usize;
        self.small.resize(self.small.len().max(slot + 1), false);
        self.small[slot] = true;
        Ok(slot)
    }
}

pub(super) fn read(calls: &mut Batch<'_>, reader: impl Read, limits: &Limits) -> Result<(), Error> {
    let mut ids = Ids {
        max_count: limits.profile_names,
        ..Ids::default()
    };
    let mut has_caller = false;
    let mut has_callee = false;
    let mut has_header = false;
    for_each_line(reader, limits, |line| {
        let line = line.trim_ascii_start();
        has_header |= line.starts_with(b"events:");
        match cut(line, b'=') {
            Some((b"fn", value)) => {
                has_caller = true;
                function(calls, &mut ids, Role::Caller, value)
            }
            Some((b"cfn", value)) => {
                has_callee = true;
                function(calls, &mut ids, Role::Callee, value)
            }
            // The target of a jump may define an id that a call uses later.
            Some((b"jfn", value)) => function(calls, &mut ids, Role::Other, value),
            Some((b"calls", value)) if has_caller && has_callee => {
                calls.count(number(words(value).next().unwrap_or_default(), "count")?)
            }
            Some((b"calls", _)) => Err(Error::malformed("calls= comes before fn= and cfn=")),
            _ => Ok(()),
        }
    })?;
    if has_header || has_caller {
        Ok(())
    } else {
        Err(Error::malformed(
            "found neither the events: nor an fn= line of callgrind's output",
        ))
    }
}

/// Reads `name`, `(7) name` or `(7)`.
fn function(calls: &mut Batch<'_>, ids: &mut Ids, role: Role, value: &[u8]) -> Result<(), Error> {
    let value = value.trim_ascii();
    let numbered = value.strip_prefix(b"(").and_then(|rest| cut(rest, b')'));
    match numbered.and_then(|(id, name)| Some((in_radix(id, 10)?, name.trim_ascii()))) {
        Some((id, [])) => match ids.slot(id) {
            Some(slot) => calls.recall(role, slot),
            None => Err(Error::malformed(format!(
                "the function ({id}) has not been named"
            ))),
        },
        Some((id, name)) => {
            calls.name(role, without_depth(name))?;
            calls.keep(ids.define(id)?)
        }
        None => calls.name(role, without_depth(value)),
    }
}

/// `name'2` is a recursive call of `name`.
fn without_depth(name: &[u8]) -> &[u8] {
    match name.rsplit_once_str("'") {
        Some((stem, depth)) if in_radix(depth, 10).is_some() => stem,
        _ => name,
    }
}
