//! Names as people read them.

use sample_profile::{Function, Name};

/// The demangled name, or the name itself if it is neither Rust's nor C++'s.
pub(super) fn demangled(name: Name<'_>) -> String {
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
    let (text, mut out) = (name.to_string(), Bounded(String::new()));
    let stem = text.split_once(".__uniq.").map_or(&*text, |(stem, _)| stem);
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

/// A function's key with demangled names. Of a long context, only the last frames are given.
pub(crate) fn readable(function: Function<'_>) -> String {
    const MAX_FRAMES: usize = 32;
    let skipped = function.frames().len().saturating_sub(MAX_FRAMES);
    let mut text = if skipped > 0 {
        format!("({skipped} more) @ ")
    } else {
        String::new()
    };
    let mut frames = function.frames().skip(skipped);
    while let Some((name, location)) = frames.next() {
        text += &demangled(name);
        if frames.len() > 0 {
            text += &format!(":{location} @ ");
        }
    }
    text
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
            assert_eq!(demangled(Name::new(name.as_bytes())), readable);
        }
    }
}
