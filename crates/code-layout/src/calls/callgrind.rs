//! Callgrind's output: `fn=` sets the caller, `cfn=` the callee, and `calls=` counts.

use std::io::Read;

use bstr::ByteSlice;
use foldhash::HashMap;

use crate::text::{for_each_line, in_radix, number, words};
use crate::{Calls, Error};

pub(super) fn read(calls: &mut Calls, reader: impl Read) -> Result<(), Error> {
    let mut ids = HashMap::default();
    let (mut caller, mut callee, mut has_header) = (None, None, false);
    for_each_line(reader, |line| {
        let line = line.trim_ascii_start();
        has_header |= line.starts_with(b"events:");
        match line.split_once_str("=") {
            Some((b"fn", value)) => caller = Some(function(calls, &mut ids, value)?),
            Some((b"cfn", value)) => callee = Some(function(calls, &mut ids, value)?),
            // The target of a jump may define an id that a call uses later.
            Some((b"jfn", value)) => drop(function(calls, &mut ids, value)?),
            Some((b"calls", value)) => {
                let (caller, callee) = caller
                    .zip(callee)
                    .ok_or_else(|| Error::malformed("calls= comes before fn= and cfn="))?;
                calls.add_pair(
                    caller,
                    callee,
                    number(words(value).next().unwrap_or_default(), "count")?,
                )?;
            }
            _ => {}
        }
        Ok(())
    })?;
    if has_header || caller.is_some() {
        Ok(())
    } else {
        Err(Error::malformed(
            "found neither the events: nor an fn= line of callgrind's output",
        ))
    }
}

/// Reads `name`, `(7) name` or `(7)`.
fn function(calls: &mut Calls, ids: &mut HashMap<u64, u32>, value: &[u8]) -> Result<u32, Error> {
    let value = value.trim_ascii();
    let numbered = value
        .strip_prefix(b"(")
        .and_then(|rest| rest.split_once_str(")"));
    match numbered.and_then(|(id, name)| Some((in_radix(id, 10)?, name.trim_ascii()))) {
        Some((id, [])) => ids
            .get(&id)
            .copied()
            .ok_or_else(|| Error::malformed(format!("the function ({id}) has not been named"))),
        Some((id, name)) => calls
            .intern(without_depth(name))
            .inspect(|&function| _ = ids.insert(id, function)),
        None => calls.intern(without_depth(value)),
    }
}

/// `name'2` is a recursive call of `name`.
fn without_depth(name: &[u8]) -> &[u8] {
    name.rsplit_once_str("'")
        .filter(|(_, depth)| in_radix(depth, 10).is_some())
        .map_or(name, |(name, _)| name)
}
