//! Callgrind's output: `fn=` sets the caller, `cfn=` the callee, and `calls=` counts.

use std::io::Read;

use bstr::ByteSlice;
use foldhash::HashMap;

use super::batch::{Batch, Role};
use crate::text::{cut, for_each_line, in_radix, number, words};
use crate::{Error, MAX_PROFILE_NAMES, limits};

pub(super) fn read(calls: &mut Batch<'_>, reader: impl Read) -> Result<(), Error> {
    let mut ids = HashMap::default();
    let (mut has_caller, mut has_callee, mut has_header) = (false, false, false);
    for_each_line(reader, |line| {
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
fn function(
    calls: &mut Batch<'_>,
    ids: &mut HashMap<u64, u32>,
    role: Role,
    value: &[u8],
) -> Result<(), Error> {
    let value = value.trim_ascii();
    let numbered = value.strip_prefix(b"(").and_then(|rest| cut(rest, b')'));
    match numbered.and_then(|(id, name)| Some((in_radix(id, 10)?, name.trim_ascii()))) {
        Some((id, [])) => match ids.get(&id) {
            Some(&function) => calls.known(role, function),
            None => Err(Error::malformed(format!(
                "the function ({id}) has not been named"
            ))),
        },
        Some((id, name)) => {
            let function = calls.intern(without_depth(name))?;
            ids.insert(id, function);
            limits::check(ids.len(), "numbered functions", MAX_PROFILE_NAMES)?;
            calls.known(role, function)
        }
        None => calls.name(role, without_depth(value)),
    }
}

/// `name'2` is a recursive call of `name`.
fn without_depth(name: &[u8]) -> &[u8] {
    name.rfind_byte(b'\'')
        .filter(|&at| in_radix(&name[at + 1..], 10).is_some())
        .map_or(name, |at| &name[..at])
}
