//! The parts of a line of assembly that change without the code changing.

use crate::{fields, spelling};

/// What the JIT prints for an address when it is asked for diffable output.
const PLACEHOLDER: &str = "0xD1FFAB1E";
/// User-space addresses of 64-bit systems have this many hex digits.
const ADDRESS_DIGITS: std::ops::RangeInclusive<usize> = 9..=12;

/// A line as it is compared.
pub(crate) struct Masked<'t> {
    /// The line without addresses, offsets and label numbers.
    pub(crate) key: String,
    /// The labels on it, such as `IG04` or `RWD16`.
    pub(crate) labels: Vec<&'t str>,
    /// Whether the line defines its first label.
    pub(crate) defines: bool,
}

/// The kind and the whole of the label in `word`, without the method's number before it.
fn label(word: &str) -> Option<(&str, &str)> {
    let numbered = word
        .strip_prefix("G_M")
        .or_else(|| word.strip_prefix("L_M"));
    let label = numbered
        .and_then(|rest| rest.split_once('_'))
        .map_or(word, |(_, label)| label);
    let kind = label.trim_end_matches(|c: char| c.is_ascii_digit());
    (kind.len() < label.len() && matches!(kind, "IG" | "BB" | "RWD" | "CNS"))
        .then_some((kind, label))
}

fn is_address(word: &str) -> bool {
    let digits = word.strip_prefix("0x").unwrap_or_default();
    let is_hex = digits.bytes().all(|b| b.is_ascii_hexdigit());
    // Masks and round numbers of that length are constants.
    let is_constant = digits.ends_with("000000") || digits.ends_with("FFFFFF");
    word.eq_ignore_ascii_case(PLACEHOLDER)
        || (is_hex
            && !is_constant
            && ADDRESS_DIGITS.contains(&digits.trim_start_matches('0').len()))
}

pub(crate) fn mask(line: &str) -> Masked<'_> {
    let mut masked = Masked {
        key: String::with_capacity(line.len()),
        labels: Vec::new(),
        defines: false,
    };
    let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    for piece in line.split_inclusive(|c| !is_word(c)) {
        let word = piece.trim_end_matches(|c| !is_word(c));
        if let Some((kind, label)) = label(word) {
            masked.defines |= masked.key.is_empty();
            masked.labels.push(label);
            masked.key.push_str(kind);
        } else if is_address(word) {
            masked.key.push_str(PLACEHOLDER);
        } else if !["offset=", "offs=", "MethodHash="]
            .iter()
            .any(|field| masked.key.ends_with(field))
        {
            masked.key.push_str(word);
        }
        // Columns are padded to fit the numbers that were just taken out.
        let separator = &piece[word.len()..];
        if separator != " " || !masked.key.ends_with(' ') {
            masked.key.push_str(separator);
        }
    }
    // Paired methods differ in name only by the spelling of types.
    if line.starts_with(';') && fields::split_name(line.as_bytes()).1.is_some() {
        masked.key = spelling::canonical(&masked.key);
    }
    masked
}
