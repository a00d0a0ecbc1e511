//! What the line formats share.

use std::io::Read;

use bstr::ByteSlice;
use pgokit_parse::text::{LineBlocks, decode, lines};

use crate::{Error, MAX_LINE_BYTES};

/// Visits each line that is not blank, without its trailing white space. Errors get its number.
pub(crate) fn for_each_line(
    reader: impl Read,
    mut visit: impl FnMut(&[u8]) -> Result<(), Error>,
) -> Result<(), Error> {
    let mut blocks = LineBlocks::new(decode(reader), 1 << 16, MAX_LINE_BYTES);
    let mut number = 0;
    while let Some(block) = blocks
        .next_block()
        .map_err(|error| Error::from(error).on_line(number + 1))?
    {
        // A lone CR ends a line too.
        for line in lines(block).flat_map(|(_, line)| line.split(|&byte| byte == b'\r')) {
            number += 1;
            if !line.trim_ascii_end().is_empty() {
                visit(line.trim_ascii_end()).map_err(|error| error.on_line(number))?;
            }
        }
    }
    Ok(())
}

/// The lines of the start of a file that are neither blank nor comments, trimmed.
pub(crate) fn content_lines(head: &[u8]) -> impl Iterator<Item = &[u8]> + Clone {
    head.split(|byte| b"\r\n".contains(byte))
        .map(<[u8]>::trim_ascii)
        .filter(|line| !line.is_empty() && !is_comment(line))
}

pub(crate) fn is_comment(line: &[u8]) -> bool {
    line.trim_ascii_start().starts_with(b"#")
}

pub(crate) fn words(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    line.split(u8::is_ascii_whitespace)
        .filter(|word| !word.is_empty())
}

/// Exactly `N` items, or `None`.
pub(crate) fn exactly<'t, const N: usize>(
    mut items: impl Iterator<Item = &'t [u8]>,
) -> Option<[&'t [u8]; N]> {
    let mut result = [&[][..]; N];
    for slot in &mut result {
        *slot = items.next()?;
    }
    items.next().is_none().then_some(result)
}

/// The start of `text`, for a message.
pub(crate) fn quoted(text: &[u8]) -> String {
    format!("{:?}", text[..text.len().min(80)].as_bstr())
}

pub(crate) fn in_radix(digits: &[u8], radix: u32) -> Option<u64> {
    u64::from_str_radix(digits.to_str().ok()?, radix).ok()
}

/// A decimal or `0x` number; `what` names it in the error.
pub(crate) fn number(text: &[u8], what: &str) -> Result<u64, Error> {
    let text = text.trim_ascii();
    let value = match text {
        [b'0', b'x' | b'X', digits @ ..] => in_radix(digits, 16),
        digits => in_radix(digits, 10),
    };
    value.ok_or_else(|| {
        Error::malformed(format!(
            "the {what} {} is not a whole number from 0 to 2^64 - 1",
            quoted(text)
        ))
    })
}
