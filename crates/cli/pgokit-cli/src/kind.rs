//! Telling from its first bytes which tool a file is for.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use bstr::ByteSlice;

/// A kind of file that some pgokit tool reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InputKind {
    /// An LLVM or GCC sample profile, in any encoding.
    SampleProfile,
    /// A `perf.data` recording.
    PerfData,
    /// The output of `perf script`.
    PerfScript,
    /// An ELF executable or library.
    Elf,
    /// An ART profile or its metadata.
    ArtProfile,
    /// A zip file: an APK, an app bundle or a `.dm` file.
    AndroidArchive,
    /// A DEX file.
    Dex,
    /// Baseline profile rules.
    ArtRules,
    /// A linker's or crossgen2's map, or a table of symbols.
    Symbols,
    /// A call graph from callgrind, BOLT, crossgen2 or lld, or folded stacks.
    Calls,
    /// A .NET JIT listing.
    JitListing,
}

const MAGIC: &[(&[u8], InputKind)] = &[
    (
        b"\xff\xe5\xd0\xb1\xf4\xc9\x94\xa8\x53",
        InputKind::SampleProfile,
    ),
    (
        b"\x84\xe4\xd0\xb1\xf4\xc9\x94\xa8\x53",
        InputKind::SampleProfile,
    ),
    (b"\0pgokit-partial", InputKind::SampleProfile),
    (b"adcg", InputKind::SampleProfile),
    (b"PERFILE2", InputKind::PerfData),
    (b"\x7fELF", InputKind::Elf),
    (b"pro\0", InputKind::ArtProfile),
    (b"prm\0", InputKind::ArtProfile),
    (b"PK\x03\x04", InputKind::AndroidArchive),
    (b"dex\n", InputKind::Dex),
];

impl InputKind {
    /// The kind of the regular file at `path`, if it has a known signature.
    pub fn of_file(path: &Path) -> Option<Self> {
        const HEAD: u64 = 1 << 16;
        if !path.is_file() {
            return None;
        }
        Self::of(&pgokit_parse::text::read_all(File::open(path).ok()?.take(HEAD)).ok()?)
    }

    /// The kind of a file whose decoded start is `head`.
    pub fn of(head: &[u8]) -> Option<Self> {
        if let Some(&(_, kind)) = MAGIC.iter().find(|(magic, _)| head.starts_with(magic)) {
            return Some(kind);
        }
        let lines = || {
            head.lines()
                .map(<[u8]>::trim_ascii)
                .filter(|line| !line.is_empty())
        };
        let first = || {
            lines()
                .find(|line| !line.starts_with(b"#"))
                .and_then(Self::of_first_line)
        };
        lines().find_map(Self::of_any_line).or_else(first)
    }

    fn of_any_line(line: &[u8]) -> Option<Self> {
        let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| line.starts_with_str(prefix));
        if starts(&["; Assembly listing for method"]) {
            Some(Self::JitListing)
        } else if line.contains_str("PERF_RECORD_MMAP")
            || line.contains_str("/0x") && line.contains_str("/-/")
        {
            Some(Self::PerfScript)
        } else if starts(&["# callgrind format", "creator: callgrind"]) {
            Some(Self::Calls)
        } else if starts(&[
            "Rva,Length,",
            "Node & Symbol Map",
            "Linker script and memory map",
        ]) || line.starts_with(b"VMA") && line.contains_str("Align")
        {
            Some(Self::Symbols)
        } else {
            None
        }
    }

    fn of_first_line(line: &[u8]) -> Option<Self> {
        let is_number = |word: &[u8]| {
            word.first().is_some_and(u8::is_ascii_digit)
                && word.iter().all(u8::is_ascii_alphanumeric)
        };
        let ends_in_numbers = |separator: &str, count: usize| {
            let fields: Vec<&[u8]> = line.rsplitn_str(count + 1, separator).collect();
            fields.len() > count && fields[..count].iter().all(|field| is_number(field))
        };
        if ends_in_numbers(":", 2) {
            Some(Self::SampleProfile)
        } else if ends_in_numbers("\t", 3) {
            Some(Self::Symbols)
        } else if line.starts_with(b"{")
            || ends_in_numbers(" ", 1)
                && (line.contains(&b';') || matches!(line.split_str(" ").count(), 3 | 8))
        {
            Some(Self::Calls)
        } else if line
            .trim_start_with(|flag| "HSP".contains(flag))
            .starts_with(b"L")
            && line.contains(&b';')
        {
            Some(Self::ArtRules)
        } else {
            None
        }
    }

    /// What the kind is called, the tools that read it, and the command to try on `FILE`.
    fn facts(self) -> (&'static str, &'static [&'static str], &'static str) {
        match self {
            Self::SampleProfile => (
                "a sample profile",
                &["sampleprof", "codelayout"],
                "sampleprof show FILE",
            ),
            Self::PerfData => (
                "a perf recording",
                &["sampleprof gen"],
                "sampleprof gen --binary PROGRAM --perfdata FILE -o PROFILE",
            ),
            Self::PerfScript => (
                "a perf script",
                &["sampleprof gen"],
                "sampleprof gen --binary PROGRAM --perfscript FILE -o PROFILE",
            ),
            Self::Elf => (
                "an ELF program",
                &["sampleprof gen", "codelayout"],
                "sampleprof gen --binary FILE --perfdata RECORDING -o PROFILE",
            ),
            Self::ArtProfile => ("an ART profile", &["artprof"], "artprof dump FILE"),
            Self::AndroidArchive => (
                "a zip archive such as an APK",
                &["artprof"],
                "artprof dump FILE",
            ),
            Self::Dex => (
                "a DEX file",
                &["artprof"],
                "artprof dump PROFILE --apk FILE",
            ),
            Self::ArtRules => (
                "a list of baseline profile rules",
                &["artprof"],
                "artprof compile FILE --apk APK -o PROFILE",
            ),
            Self::Symbols => (
                "a symbol map",
                &["codelayout"],
                "codelayout report --symbols FILE --calls CALLS --page-size 4096",
            ),
            Self::Calls => (
                "a call graph",
                &["codelayout"],
                "codelayout report --symbols SYMBOLS --calls FILE --page-size 4096",
            ),
            Self::JitListing => (
                "a .NET JIT listing",
                &["jit-analyze"],
                "jit-analyze --base FILE --diff OTHER",
            ),
        }
    }

    pub(crate) fn is_read_by(self, tool: &str) -> bool {
        self.facts().1.contains(&tool)
    }

    /// Says what the file at `path` is, and which command reads it.
    pub fn advice(self, path: &Path) -> String {
        let (name, _, command) = self.facts();
        let path = path.to_string_lossy();
        format!(
            "{path} is {name}; try: {}",
            command.replacen("FILE", &shell_word(&path), 1)
        )
    }
}

/// `word` as a POSIX shell must be given it, for commands that we suggest.
pub fn shell_word(word: &str) -> String {
    if !word.is_empty()
        && word
            .chars()
            .all(|c| c.is_alphanumeric() || "_-+=/.,:@%".contains(c))
    {
        word.to_owned()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}

#[cfg(test)]
mod tests {
    use super::InputKind::*;
    use super::*;

    #[test]
    fn text_is_told_by_its_signature() {
        for (text, kind) in [
            (
                "# note\r\n[a:1 @ b]:10:2\r\n 1: 10\r\n",
                Some(SampleProfile),
            ),
            (
                "title\n; Assembly listing for method A:B()\n",
                Some(JitListing),
            ),
            (" 4005dc 0x4005c8/0x4005dc/P/-/-/0\n", Some(PerfScript)),
            ("HSPLa/B;->c()V\n", Some(ArtRules)),
            ("main\t16\t16\t0x1000\n", Some(Symbols)),
            ("main parse 12\n", Some(Calls)),
            ("Dear reader\n", None),
        ] {
            assert_eq!(InputKind::of(text.as_bytes()), kind, "{text}");
        }
    }

    #[test]
    fn advice_quotes_the_path() {
        assert_eq!(
            ArtProfile.advice(Path::new("it's $x")),
            r"it's $x is an ART profile; try: artprof dump 'it'\''s $x'"
        );
    }
}
