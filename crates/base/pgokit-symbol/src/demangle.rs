//! Readable names for reports.

use std::fmt::{self, Write};

use crate::suffix::Suffix;

/// Mangled names refer back to their own parts, so a short one can stand for any length.
const MAX_LEN: usize = 4096;

/// The demangled name, or the name itself if it is neither Rust's nor C++'s.
pub fn demangle(name: &[u8]) -> String {
    let stem = Suffix::UNIQUE.remove(name);
    demangled(&String::from_utf8_lossy(&stem))
        .unwrap_or_else(|| String::from_utf8_lossy(name).into_owned())
}

fn demangled(name: &str) -> Option<String> {
    // Parsing takes many times a name's size, and one this long would not fit anyway.
    if name.len() > 4 * MAX_LEN {
        return None;
    }
    let mut out = BoundedString(String::new());
    if let Ok(rust) = rustc_demangle::try_demangle(name) {
        write!(out, "{rust:#}").ok()?;
    } else if name.starts_with("_Z") {
        let symbol = cpp_demangle::Symbol::new(name).ok()?;
        symbol
            .structured_demangle(&mut out, &Default::default())
            .ok()?;
    } else {
        return None;
    }
    Some(out.0)
}

/// Fails once it holds more than [`MAX_LEN`] bytes.
struct BoundedString(String);

impl Write for BoundedString {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.push_str(text);
        if self.0.len() > MAX_LEN {
            return Err(fmt::Error);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_languages_are_demangled() {
        for (name, readable) in [
            ("_ZN2io4readEPci", "io::read(char*, int)"),
            ("_ZL4hashm.__uniq.8812", "hash(unsigned long)"),
            ("_ZN3app4main17h0123456789abcdefE", "app::main"),
            ("i", "i"),
        ] {
            assert_eq!(demangle(name.as_bytes()), readable);
        }
    }
}
