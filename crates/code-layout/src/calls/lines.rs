//! The formats whose lines stand alone.

use std::borrow::Cow;

use bstr::ByteSlice;

use crate::text::{exactly, in_radix, is_comment, number, quoted, words};
use crate::{Calls, Error};

pub(super) fn lld(calls: &mut Calls, line: &[u8]) -> Result<(), Error> {
    match exactly(words(line)) {
        _ if is_comment(line) => Ok(()),
        Some([caller, callee, count]) => calls.add(caller, callee, number(count, "count")?),
        None => Err(Error::malformed(format!(
            "expected caller, callee and count with blanks between, found {}",
            quoted(line)
        ))),
    }
}

pub(super) fn stack_and_count(line: &[u8]) -> Result<(&[u8], u64), Error> {
    let blank = line.iter().rposition(u8::is_ascii_whitespace);
    let blank = blank.ok_or_else(|| {
        Error::malformed(format!(
            "expected a stack and a count, found {}",
            quoted(line)
        ))
    })?;
    Ok((line[..blank].trim_ascii(), number(&line[blank..], "count")?))
}

pub(super) fn folded(calls: &mut Calls, line: &[u8]) -> Result<(), Error> {
    if is_comment(line) {
        return Ok(());
    }
    let (stack, count) = stack_and_count(line)?;
    let mut caller = None;
    for frame in stack.split_str(";") {
        let callee = calls.intern(frame)?;
        if let Some(caller) = caller.replace(callee) {
            calls.add_pair(caller, callee, count)?;
        }
    }
    Ok(())
}

/// The fields of an fdata record. A backslash keeps the next byte, such as a blank, in a name.
fn fields(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut escaped = false;
    let is_gap = move |byte: &u8| {
        let is_gap = !escaped && byte.is_ascii_whitespace();
        escaped = !escaped && *byte == b'\\';
        is_gap
    };
    line.split(is_gap).filter(|field| !field.is_empty())
}

fn unescaped(name: &[u8]) -> Cow<'_, [u8]> {
    if name.contains(&b'\\') {
        name.replace("\\ ", " ").replace("\\\\", "\\").into()
    } else {
        name.into()
    }
}

pub(super) fn is_fdata(first: &[u8]) -> bool {
    let is_kind = |kind: &[u8]| matches!(kind, [b'0'..=b'2']);
    matches!(exactly(fields(first)), Some([from, _, _, to, _, _, _, _]) if is_kind(from) && is_kind(to))
        || first == b"boltedcollection"
        || words(first).next() == Some(b"no_lbr")
}

pub(super) fn fdata(calls: &mut Calls, line: &[u8]) -> Result<(), Error> {
    match (words(line).next(), exactly(fields(line))) {
        (Some(b"no_lbr"), _) => Err(Error::malformed(
            "a no_lbr profile has samples but no calls; record branches, or instrument the program",
        )),
        // Kinds 3 to 5 are memory accesses.
        (Some(b"boltedcollection" | b"3" | b"4" | b"5"), _) => Ok(()),
        (_, Some([from_kind, from, _, to_kind, to, offset, _, count])) if is_fdata(line) => {
            let count = number(count, "count")?;
            let offset = in_radix(offset, 16).ok_or_else(|| {
                Error::malformed(format!("the offset {} is not hexadecimal", quoted(offset)))
            })?;
            let is_call = offset == 0 && from_kind != b"0" && to_kind != b"0";
            if is_call {
                calls.add(&unescaped(from), &unescaped(to), count)
            } else {
                Ok(())
            }
        }
        _ if is_comment(line) => Ok(()),
        _ => Err(Error::malformed(format!(
            "expected the eight fields of a branch, found {}",
            quoted(line)
        ))),
    }
}
