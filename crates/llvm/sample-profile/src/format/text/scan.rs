//! Finding line ends, indents and numbers eight or more bytes at a time.
//!
//! Their lengths vary at random, so a loop over the bytes is mispredicted about once for each.
//! Doing without those loops takes a quarter off the time to read a profile.

const ONES: u64 = u64::MAX / 255;

/// Replaces `ends` with the positions of the line feeds in `text`.
pub(super) fn find_line_feeds(text: &[u8], ends: &mut Vec<usize>) {
    /// A window seldom has more line feeds than this.
    const USUAL: usize = 4;
    ends.clear();
    let (windows, tail) = text.as_chunks::<64>();
    for (start, window) in (0..).step_by(64).zip(windows) {
        let mut feeds = line_feeds_in(window);
        let len = ends.len() + feeds.count_ones() as usize;
        loop {
            // This adds some that do not exist, to save the branch that would tell.
            ends.extend([(); USUAL].map(|()| {
                let position = start + feeds.trailing_zeros() as usize;
                feeds &= feeds.wrapping_sub(1);
                position
            }));
            if feeds == 0 {
                break;
            }
        }
        ends.truncate(len);
    }
    let start = text.len() - tail.len();
    ends.extend(memchr::memchr_iter(b'\n', tail).map(|at| start + at));
}

/// A bit for each line feed.
#[inline]
fn line_feeds_in(window: &[u8; 64]) -> u64 {
    /// Multiplying by this gathers the lowest bit of each byte in the highest byte.
    const GATHER: u64 = 0x0102_0408_1020_4080;
    let mut flags = [0; 64];
    for (flag, &byte) in flags.iter_mut().zip(window) {
        *flag = u8::from(byte == b'\n');
    }
    let mut bits = 0;
    for (index, &word) in flags.as_chunks().0.iter().enumerate() {
        bits |= u64::from_le_bytes(word).wrapping_mul(GATHER) >> 56 << (8 * index);
    }
    bits
}

/// How many spaces `text` starts with.
#[inline]
pub(super) fn indent(text: &[u8]) -> usize {
    const SPACES: u128 = u128::from_le_bytes([b' '; 16]);
    match text
        .first_chunk()
        .map(|&chunk| u128::from_le_bytes(chunk) ^ SPACES)
    {
        Some(others @ 1..) => others.trailing_zeros() as usize / 8,
        _ => text.iter().take_while(|&&byte| byte == b' ').count(),
    }
}

/// The value and the length of the number that `text` starts with, if that has one to seven digits
/// and `text` has at least eight bytes.
#[inline]
pub(super) fn short_number(text: &[u8]) -> Option<(u64, usize)> {
    let digits = u64::from_le_bytes(*text.first_chunk()?) ^ (ONES * u64::from(b'0'));
    let above_nine = (digits.wrapping_add(ONES * (0x80 - 10)) | digits) & (ONES * 0x80);
    let len = above_nine.trailing_zeros() / 8;
    if !(1..8).contains(&len) {
        return None;
    }
    // With zeros in front, join neighbours into numbers of two, of four and of eight digits.
    let digits = digits << (64 - 8 * len);
    let twos = (digits.wrapping_mul(10) + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (twos * 100 + (twos >> 16)) & 0x0000_ffff_0000_ffff;
    let value = (fours & 0xffff) * 10_000 + (fours >> 32);
    Some((value, len as usize))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn line_feeds_are_found(text in prop::collection::vec(prop_oneof![1 => Just(b'\n'), 9 => any::<u8>()], 0..300)) {
            let mut ends = vec![7];
            find_line_feeds(&text, &mut ends);
            prop_assert_eq!(ends, Vec::from_iter(memchr::memchr_iter(b'\n', &text)));
        }

        #[test]
        fn indents_are_counted(spaces in 0..40_usize, rest in "([^ ].{0,20})?") {
            prop_assert_eq!(indent((" ".repeat(spaces) + &rest).as_bytes()), spaces);
        }

        #[test]
        fn short_numbers_are_read(digits in "[0-9]{0,9}", rest: [u8; 8]) {
            prop_assume!(!rest[0].is_ascii_digit());
            let expected = digits.parse().ok().filter(|_| digits.len() < 8);
            let found = short_number(&[digits.as_bytes(), &rest].concat());
            prop_assert_eq!(found, expected.map(|value| (value, digits.len())));
        }
    }
}
