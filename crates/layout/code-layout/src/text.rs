//! What the line formats share.

use std::io::Read;

use bstr::ByteSlice;
use pgokit_parse::text::{LineBlocks, decode};

use crate::error::Error;
use crate::limits::Limits;

/// Visits each line that is not blank, without its trailing white space. Errors get its number.
pub(crate) fn for_each_line(
    reader: impl Read,
    limits: &Limits,
    mut visit: impl FnMut(&[u8]) -> Result<(), Error>,
) -> Result<(), Error> {
    let mut blocks = LineBlocks::new(decode(reader), 1 << 16, limits.line_bytes);
    let mut number = 0;
    while let Some(mut block) = blocks
        .next_block()
        .map_err(|error| Error::from(error).at_line(number + 1))?
    {
        while !block.is_empty() {
            // Names are long, so a vectorised search pays. A lone CR ends a line too.
            let (line, rest) = block.split_at(block.find_byteset(b"\r\n").unwrap_or(block.len()));
            block = rest
                .strip_prefix(b"\r\n")
                .or(rest.get(1..))
                .unwrap_or_default();
            number += 1;
            let line = line.trim_ascii_end();
            if !line.is_empty() {
                visit(line).map_err(|error| error.at_line(number))?;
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

/// The words of a line.
pub(crate) fn words(mut line: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let text = line.trim_ascii_start();
        let (word, rest) = text.split_at(text.find_byteset(b" \t\x0c").unwrap_or(text.len()));
        line = rest;
        (!word.is_empty()).then_some(word)
    })
}

/// The text before and after the first `separator`.
pub(crate) fn cut(text: &[u8], separator: u8) -> Option<(&[u8], &[u8])> {
    let at = text.find_byte(separator)?;
    Some((&text[..at], &text[at + 1..]))
}

/// The pieces between the separators, found with a vectorised search.
pub(crate) fn split(text: &[u8], separator: u8) -> impl Iterator<Item = &[u8]> {
    let mut rest = Some(text);
    std::iter::from_fn(move || {
        let text = rest.take()?;
        let Some((piece, after)) = cut(text, separator) else {
            return Some(text);
        };
        rest = Some(after);
        Some(piece)
    })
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

/// The hexadecimal digits at the start of `text`, and the rest.
pub(crate) fn leading_hex(text: &[u8]) -> (&[u8], &[u8]) {
    text.split_at(
        text.iter()
            .take_while(|byte| byte.is_ascii_hexdigit())
            .count(),
    )
}

/// The start of `text`, for a message.
pub(crate) fn quoted(text: &[u8]) -> String {
    format!("{:?}", text[..text.len().min(80)].as_bstr())
}

#[inline]
pub(crate) fn in_radix(digits: &[u8], radix: u32) -> Option<u64> {
    let digits = digits.strip_prefix(b"+").unwrap_or(digits);
    if digits.is_empty() {
        return None;
    }
    digits.iter().try_fold(0u64, |value, &digit| {
        let digit = char::from(digit).to_digit(radix)?;
        value.checked_mul(radix.into())?.checked_add(digit.into())
    })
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
