//! Numbers and branch records within a line.

use crate::Branch;

const NOT_HEX: u8 = 0xff;
const HEX: [u8; 256] = {
    let mut table = [NOT_HEX; 256];
    let mut byte = 0;
    while byte < 128 {
        if let Some(digit) = (byte as u8 as char).to_digit(16) {
            table[byte] = digit as u8;
        }
        byte += 1;
    }
    table
};

/// The value of the first eight bytes if all are hex digits, found without a branch for each.
#[inline]
fn eight_digits(text: &[u8]) -> Option<u64> {
    const ONES: u64 = u64::MAX / 255;
    let word = u64::from_be_bytes(*text.first_chunk()?);
    let within = |word: u64, low: u8, high: u8| {
        word.wrapping_add(ONES * u64::from(128 - low))
            & !word.wrapping_add(ONES * u64::from(127 - high))
    };
    let letters = within(word | (ONES * 0x20), b'a', b'f') & (ONES * 0x80);
    if (within(word, b'0', b'9') | letters) & !word & (ONES * 0x80) != ONES * 0x80 {
        return None;
    }
    let nibbles = (word & (ONES * 15)) + (letters >> 7) * 9;
    let bytes = (nibbles | nibbles >> 4) & 0x00ff_00ff_00ff_00ff;
    let pairs = (bytes | bytes >> 8) & 0x0000_ffff_0000_ffff;
    Some((pairs | pairs >> 16) & 0xffff_ffff)
}

/// The hex number that `text` starts with, and what follows it.
#[inline(always)]
pub(super) fn leading_hex(text: &[u8]) -> Option<(u64, &[u8])> {
    let (mut value, mut length) = eight_digits(text).map_or((0, 0), |value| (value, 8));
    // Most addresses have twelve digits, and the last four can be taken at once too.
    if let (8, Some(&[a, b, c, d])) = (length, text.get(8..12)) {
        let digits = u32::from_be_bytes([a, b, c, d].map(|byte| HEX[usize::from(byte)]));
        if digits & 0xf0f0_f0f0 == 0 {
            let pairs = (digits | digits >> 4) & 0x00ff_00ff;
            value = value << 16 | u64::from((pairs | pairs >> 8) & 0xffff);
            length = 12;
        }
    }
    while let Some(digit) = text.get(length).map(|&byte| HEX[usize::from(byte)]) {
        if digit == NOT_HEX {
            break;
        }
        value = value << 4 | u64::from(digit);
        length += 1;
    }
    (1..=16).contains(&length).then(|| (value, &text[length..]))
}

#[inline(always)]
fn leading_address(text: &[u8]) -> Option<(u64, &[u8])> {
    match text {
        [b'0', b'x' | b'X', digits @ ..] => leading_hex(digits),
        _ => None,
    }
}

/// A whole word as a hex number, with or without `0x`.
pub(super) fn hex(word: &[u8]) -> Option<u64> {
    let (value, rest) = leading_address(word).or_else(|| leading_hex(word))?;
    rest.is_empty().then_some(value)
}

pub(super) fn decimal(word: &[u8]) -> Option<u64> {
    let digits = |sum: u64, &byte: &u8| {
        sum.checked_mul(10)?
            .checked_add(u64::from(char::from(byte).to_digit(10)?))
    };
    word.iter().try_fold(0, digits).filter(|_| !word.is_empty())
}

/// `PID` or `PID/TID`.
pub(super) fn pid(word: &[u8]) -> Option<u32> {
    const PID_LIMIT: u64 = 1 << 22;
    let mut parts = word.splitn(2, |&byte| byte == b'/').map(decimal);
    let pid = parts.next()?.filter(|&pid| pid <= PID_LIMIT)?;
    parts.all(|tid| tid.is_some()).then_some(pid as u32)
}

pub(super) fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> + Clone {
    text.split(u8::is_ascii_whitespace)
        .filter(|word| !word.is_empty())
}

/// Where the first branch record of a line starts.
pub(super) fn first_branch(line: &[u8]) -> Option<usize> {
    memchr::memchr2_iter(b'x', b'X', line)
        .filter_map(|x| x.checked_sub(1))
        .find(|&start| {
            line[..start].last().is_none_or(u8::is_ascii_whitespace)
                && leading_address(&line[start..]).is_some_and(|(_, rest)| rest.starts_with(b"/"))
        })
}

/// Reads `0xFROM/0xTO[/...]` records up to the end, or returns false at a broken one.
pub(super) fn branches(mut text: &[u8], found: &mut Vec<Branch>) -> bool {
    while !text.is_empty() {
        let Some((from, [b'/', rest @ ..])) = leading_address(text) else {
            return false;
        };
        let Some((to, rest)) = leading_address(rest) else {
            return false;
        };
        if rest
            .first()
            .is_some_and(|&byte| byte != b'/' && byte > b' ')
        {
            return false;
        }
        found.push(Branch { from, to });
        text = rest[word_length(rest)..].trim_ascii_start();
    }
    true
}

/// How many bytes come before the first blank. Lengths vary at random, so a loop over the
/// bytes would be mispredicted once in every record.
#[inline]
fn word_length(text: &[u8]) -> usize {
    const ONES: u128 = u128::MAX / 255;
    let chunk = text.first_chunk().map(|chunk| u128::from_le_bytes(*chunk));
    match chunk.map(|word| word.wrapping_sub(ONES * 0x21) & !word & (ONES * 0x80)) {
        Some(blanks @ 1..) => blanks.trailing_zeros() as usize / 8,
        _ => text
            .iter()
            .position(|&byte| byte <= b' ')
            .unwrap_or(text.len()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_byte_in_every_place_agrees_with_std() {
        for place in 0..12 {
            for byte in 0..=255 {
                let mut text = *b"09afAF3c7e1b";
                text[place] = byte;
                let expected = std::str::from_utf8(&text).ok().filter(|_| byte != b'+');
                let expected = expected.and_then(|text| u64::from_str_radix(text, 16).ok());
                if place != 1 || !matches!(byte, b'x' | b'X') {
                    assert_eq!(hex(&text), expected, "{}", text.escape_ascii());
                }
            }
        }
    }
}
