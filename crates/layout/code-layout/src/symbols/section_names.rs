//! How compilers name the section of a function under `-ffunction-sections`.

use bstr::ByteSlice;
use foldhash::HashSet;

use super::table::Symbol;

/// Compilers put a word for how hot a function is before its name.
const TEMPERATURES: [&str; 4] = ["hot", "unlikely", "startup", "exit"];

/// The output sections whose contents an order rearranges. The first is that of our own linker
/// script, so that a program which is in order already can be ordered again.
pub(super) const MAIN_TEXT: [&str; 2] = [".text.ordered", ".text"];

pub(super) fn is_main_text(output_section: &[u8]) -> bool {
    MAIN_TEXT
        .iter()
        .any(|name| name.as_bytes() == output_section)
}

/// The function that this section was named after.
pub(super) fn function_of_section(section: &[u8]) -> Option<&[u8]> {
    let mut name = section.strip_prefix(b".text.")?;
    let (first_word, rest) = name.split_once_str(".").unwrap_or((name, b""));
    if TEMPERATURES
        .iter()
        .any(|word| word.as_bytes() == first_word)
    {
        name = rest;
    }
    (!name.is_empty()).then_some(name)
}

/// Each name that the section of one of `symbols` may have had, with the section's index. A linker
/// passes over the names that do not exist.
pub(super) fn guess(symbols: &[Symbol]) -> Vec<(Box<[u8]>, usize)> {
    fn whole_of(symbol: &Symbol) -> Option<&[u8]> {
        symbol.link_name().strip_suffix(b".cold")
    }
    let split: HashSet<&[u8]> = symbols.iter().filter_map(whole_of).collect();
    let mut names = Vec::new();
    for symbol in symbols {
        let mut add =
            |parts: &[&[u8]]| names.push((parts.concat().into(), symbol.section as usize));
        // The cold part `f.cold` lies in a section that is named after `f`, by GCC and by LLVM.
        if let Some(whole) = whole_of(symbol) {
            add(&[b".text.unlikely.", whole]);
            add(&[b".text.split.", whole]);
            continue;
        }
        let name = symbol.link_name();
        add(&[b".text.", name]);
        for word in TEMPERATURES {
            if word != "unlikely" || !split.contains(name) {
                add(&[b".text.", word.as_bytes(), b".", name]);
            }
        }
    }
    names
}
