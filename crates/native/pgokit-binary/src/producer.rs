//! Which compiler built some code, from `DW_AT_producer`.

/// A compiler, as the debug info names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Compiler {
    /// GCC. Its discriminators are plain numbers, where LLVM packs several fields into each.
    Gcc,
    /// rustc.
    Rustc,
    /// clang.
    Clang,
    /// An assembler, or an unknown compiler.
    Other,
}

/// A compiler's release.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version {
    /// The first number.
    pub major: u32,
    /// The second number.
    pub minor: u32,
}

impl Version {
    /// The version `MAJOR.MINOR`.
    pub const fn new(major: u32, minor: u32) -> Self {
        Self { major, minor }
    }

    fn parse(word: &str) -> Option<Self> {
        let mut numbers = word.split('.');
        let major = numbers.next()?.parse().ok()?;
        let minor = numbers.next()?.parse().ok()?;
        Some(Self { major, minor })
    }
}

/// A compiler and its version.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Producer {
    /// The compiler.
    pub compiler: Compiler,
    /// Its version, if known.
    pub version: Option<Version>,
}

impl Producer {
    /// This compiler, in this version.
    pub const fn new(compiler: Compiler, version: Option<Version>) -> Self {
        Self { compiler, version }
    }

    /// Reads the text of `DW_AT_producer`.
    pub fn parse(text: &str) -> Self {
        // rustc calls itself "clang LLVM (rustc version …)", so it is tried before clang.
        let (compiler, rest) = if let Some((_, rest)) = text.split_once("rustc") {
            (Compiler::Rustc, rest)
        } else if let Some((_, rest)) = text.split_once("clang version") {
            (Compiler::Clang, rest)
        } else if text.starts_with("GNU ") && !text.starts_with("GNU AS ") {
            (Compiler::Gcc, text)
        } else {
            (Compiler::Other, "")
        };
        Self::new(compiler, rest.split(' ').find_map(Version::parse))
    }
}

#[cfg(test)]
mod tests {
    use super::Compiler::*;
    use super::*;

    #[test]
    fn compilers_and_versions() {
        for (text, compiler, major, minor) in [
            ("Debian clang version 14.0.6", Clang, 14, 0),
            (
                "clang LLVM (rustc version 1.95.0 (5980 2026-04-14))",
                Rustc,
                1,
                95,
            ),
            ("GNU C++17 12.2.0 -mtune=generic -g -O2", Gcc, 12, 2),
        ] {
            let version = Some(Version::new(major, minor));
            assert_eq!(Producer::parse(text), Producer::new(compiler, version));
        }
        assert_eq!(Producer::parse("GNU AS 2.40"), Producer::new(Other, None));
    }
}
