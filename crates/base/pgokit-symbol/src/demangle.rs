//! Readable names for reports, and names that outlive a build.

use std::borrow::Cow;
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

/// A name for a function that stays the same from build to build. It leaves out `.llvm.N`,
/// `.__uniq.N` and Rust's hashes, which change with a package's version and its cargo profile. In
/// Rust's legacy mangling, all instantiations of a generic function get one name.
pub fn stable_name(name: &[u8]) -> Cow<'_, [u8]> {
    let name = Suffix::UNIQUE.strip_last(Suffix::PROMOTED.strip_last(name));
    // `17h`, sixteen digits and `E`.
    const HASH_LENGTH: usize = 20;
    if name.starts_with(b"_ZN")
        && let Some((path, hash)) = name.split_last_chunk::<HASH_LENGTH>()
        && let [b'1', b'7', b'h', digits @ .., b'E'] = hash
        && digits.iter().all(u8::is_ascii_hexdigit)
    {
        return Cow::Borrowed(path);
    }
    if name.starts_with(b"_R")
        && let Some(readable) = demangled(&String::from_utf8_lossy(name))
    {
        return Cow::Owned(readable.into_bytes());
    }
    Cow::Borrowed(name)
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
    fn stable_names_survive_new_hashes() {
        for (old, new) in [
            (
                "_ZN3app4main17h0123456789abcdefE",
                "_ZN3app4main17hfedcba9876543210E.llvm.7",
            ),
            ("_RNvCs1234_3app4main", "_RNvCsabcd_3app4main"),
            ("_ZL4hashm.__uniq.8812", "_ZL4hashm.__uniq.17"),
        ] {
            assert_eq!(stable_name(old.as_bytes()), stable_name(new.as_bytes()));
        }
        assert_ne!(
            stable_name(b"_ZN2io4readEPci"),
            stable_name(b"_ZN2io4readEPcl")
        );
    }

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
