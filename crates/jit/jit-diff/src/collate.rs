//! The order of method names: ICU's root collation, as far as ASCII goes.

use std::cmp::Ordering;

const BEFORE_LETTERS: &[u8] = b"\t _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$0123456789";

/// 0 for the control characters, which ICU ignores. Bytes past ASCII sort last, by value.
const RANKS: [u8; 256] = {
    let mut ranks = [0; 256];
    let mut i = 0;
    while i < 256 {
        if i < BEFORE_LETTERS.len() {
            ranks[BEFORE_LETTERS[i] as usize] = i as u8 + 1;
        }
        if i >= 128 || (i as u8).is_ascii_alphabetic() {
            ranks[i] = (i as u8).to_ascii_lowercase();
        }
        i += 1;
    }
    ranks
};

pub(crate) fn compare(a: &str, b: &str) -> Ordering {
    fn visible(name: &str) -> impl Iterator<Item = u8> {
        name.bytes().filter(|&byte| RANKS[usize::from(byte)] != 0)
    }
    let letters = |name| visible(name).map(|byte| RANKS[usize::from(byte)]);
    let cases = |name| visible(name).map(|byte| byte.is_ascii_uppercase());
    letters(a)
        .cmp(letters(b))
        .then_with(|| cases(a).cmp(cases(b)))
        .then_with(|| a.cmp(b))
}

#[cfg(test)]
mod tests {
    #[test]
    fn punctuation_then_digits_then_letters_then_case() {
        let sorted = ["a", "A", "a_", "a:", "a(", "a1", "aa", "aA", "Aa", "b"];
        assert!(sorted.is_sorted_by(|a, b| super::compare(a, b).is_lt()));
    }
}
