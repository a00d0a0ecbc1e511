//! The formats whose lines stand alone.

use std::borrow::Cow;

use bstr::ByteSlice;

use super::batch::{Batch, Role};
use crate::Error;
use crate::text::{exactly, in_radix, is_comment, number, quoted, split, words};

pub(super) fn lld(calls: &mut Batch<'_>, line: &[u8]) -> Result<(), Error> {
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

pub(super) fn folded(calls: &mut Batch<'_>, line: &[u8]) -> Result<(), Error> {
    if is_comment(line) {
        return Ok(());
    }
    let (stack, count) = stack_and_count(line)?;
    for (depth, frame) in split(stack, b';').enumerate() {
        calls.name(Role::NextFrame, frame)?;
        if depth > 0 {
            calls.count(count)?;
        }
    }
    Ok(())
}

/// The fields of an fdata record. A backslash keeps the next byte, such as a blank, in a name.
fn fields(mut line: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let text = line.trim_ascii_start();
        let mut end = 0;
        loop {
            end = text[end..]
                .find_byteset(b" \t\\")
                .map_or(text.len(), |at| end + at);
            if text.get(end) != Some(&b'\\') {
                break;
            }
            end = (end + 2).min(text.len());
        }
        line = &text[end..];
        (end > 0).then(|| &text[..end])
    })
}

fn unescaped(name: &[u8]) -> Cow<'_, [u8]> {
    if name.find_byte(b'\\').is_some() {
        name.replace("\\ ", " ").replace("\\\\", "\\").into()
    } else {
        name.into()
    }
}

/// The first field of one end of a branch.
fn is_kind(field: &[u8]) -> bool {
    matches!(field, [b'0'..=b'2'])
}

pub(super) fn is_fdata(first: &[u8]) -> bool {
    matches!(exactly(fields(first)), Some([from, _, _, to, _, _, _, _]) if is_kind(from) && is_kind(to))
        || first == b"boltedcollection"
        || words(first).next() == Some(b"no_lbr")
}

pub(super) fn fdata(calls: &mut Batch<'_>, line: &[u8]) -> Result<(), Error> {
    match (words(line).next(), exactly(fields(line))) {
        (Some(b"no_lbr"), _) => Err(Error::malformed(
            "a no_lbr profile has samples but no calls; record branches, or instrument the program",
        )),
        // Kinds 3 to 5 are memory accesses.
        (Some(b"boltedcollection" | b"3" | b"4" | b"5"), _) => Ok(()),
        (_, Some([from_kind, from, _, to_kind, to, offset, _, count]))
            if is_kind(from_kind) && is_kind(to_kind) =>
        {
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
