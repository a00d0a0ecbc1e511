//! Readable names for reports.

/// The demangled name, or the name itself if it is neither Rust's nor C++'s.
pub fn demangle(name: &[u8]) -> String {
    /// Mangled names refer back to their own parts, so a short one can stand for any length.
    const MAX_LEN: usize = 4096;
    struct Bounded(String);
    impl std::fmt::Write for Bounded {
        fn write_str(&mut self, text: &str) -> std::fmt::Result {
            self.0.push_str(text);
            if self.0.len() > MAX_LEN {
                Err(std::fmt::Error)
            } else {
                Ok(())
            }
        }
    }
    let (text, mut out) = (
        String::from_utf8_lossy(name).into_owned(),
        Bounded(String::new()),
    );
    let stem = text.split_once(".__uniq.").map_or(&*text, |(stem, _)| stem);
    // Parsing takes many times a name's size, and one this long would not fit anyway.
    if stem.len() > 4 * MAX_LEN {
        return text;
    }
    let is_done = match rustc_demangle::try_demangle(stem) {
        Ok(rust) => std::fmt::write(&mut out, format_args!("{rust:#}")).is_ok(),
        Err(_) => {
            stem.starts_with("_Z")
                && cpp_demangle::Symbol::new(stem).is_ok_and(|symbol| {
                    symbol
                        .structured_demangle(&mut out, &Default::default())
                        .is_ok()
                })
        }
    };
    if is_done { out.0 } else { text }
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
