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
        if let Some(branch) = text.first_chunk().and_then(user_space_record) {
            found.push(branch);
            let flags = &text[USER_SPACE_RECORD_LEN..];
            text = flags[word_length(flags)..].trim_ascii_start();
            continue;
        }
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

const USER_SPACE_RECORD_LEN: usize = "0x55d0c0a10963/0x55d0c0a10984/".len();

/// A record of two addresses of twelve digits, as position-independent code has. Decoding both at
/// once takes 40% off the time for a record.
#[inline]
fn user_space_record(text: &[u8; 32]) -> Option<Branch> {
    const ADDRESS: u128 = (1 << 48) - 1;
    // Each byte of the text has four bits in these numbers, the last byte the lowest.
    const FROM_SHIFT: u32 = 4 * (32 - 14);
    const TO_SHIFT: u32 = 4 * (32 - 29);
    if text[..2] != *b"0x" || text[14..17] != *b"/0x" || text[29] != b'/' {
        return None;
    }
    let [digits, others] = hex_digits(text).map(u128::from_be_bytes);
    let is_hex = others & (ADDRESS << FROM_SHIFT | ADDRESS << TO_SHIFT) == 0;
    is_hex.then_some(Branch {
        from: (digits >> FROM_SHIFT & ADDRESS) as u64,
        to: (digits >> TO_SHIFT & ADDRESS) as u64,
    })
}

/// With four bits for each byte of `text`: its value as a hex digit, and whether it is none.
// Alone this compiles to some 60 vector instructions. Inlined, it is taken apart into 240 others.
#[inline(never)]
fn hex_digits(text: &[u8; 32]) -> [[u8; 16]; 2] {
    let mut digits = [0; 32];
    let mut others = [0; 32];
    for (index, &byte) in text.iter().enumerate() {
        let is_decimal = byte.wrapping_sub(b'0') < 10;
        let is_letter = (byte | 0x20).wrapping_sub(b'a') < 6;
        digits[index] = (byte & 15) + 9 * u8::from(is_letter);
        others[index] = u8::from(!(is_decimal | is_letter));
    }
    let pack = |nibbles: [u8; 32]| {
        let mut bytes = [0; 16];
        for (byte, &pair) in bytes.iter_mut().zip(nibbles.as_chunks().0) {
            let pair = u16::from_le_bytes(pair);
            *byte = (pair << 4 | pair >> 8) as u8;
        }
        bytes
    };
    [pack(digits), pack(others)]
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
    fn the_quick_way_to_read_a_record_agrees_with_the_general_one() {
        for place in 0..32 {
            for byte in 0..=255 {
                let mut text = *b"0x09afAF3c7e1b/0x55d0c0a1f984/P/";
                text[place] = byte;
                let general = || {
                    let has_frame =
                        text[..2] == *b"0x" && text[14..17] == *b"/0x" && text[29] == b'/';
                    has_frame.then_some(Branch::new(hex(&text[..14])?, hex(&text[15..29])?))
                };
                assert_eq!(
                    user_space_record(&text),
                    general(),
                    "{}",
                    text.escape_ascii()
                );
            }
        }
    }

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
