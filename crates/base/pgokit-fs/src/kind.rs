//! Telling what a file is from its first bytes.
//!
//! The signatures of all formats are here, and not each in its own library, because a tool must
//! recognise the files of every other tool so as not to overwrite them, even when it is built alone.

use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use bstr::ByteSlice;

/// A kind of file that pgokit reads or writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FileKind {
    /// An LLVM or GCC sample profile, in any encoding, or a partial result of merging some.
    SampleProfile,
    /// An LLVM instrumentation profile: raw, indexed or text, or a partial result of merging some.
    InstrProfile,
    /// A `perf.data` recording.
    PerfData,
    /// The output of `perf script`, or of `simpleperf inject`.
    PerfScript,
    /// An ELF executable, library or object file.
    Elf,
    /// A static library, or a program for Windows, macOS or WebAssembly.
    OtherBinary,
    /// An ART profile, or a partial result of merging some.
    ArtProfile,
    /// The `.profm` file beside an ART profile.
    ArtMetadata,
    /// A `.dm` file: a zip archive of an ART profile.
    DexMetadata,
    /// Any other zip archive, such as an APK, an app bundle or an AAR.
    AndroidArchive,
    /// A DEX file.
    Dex,
    /// Baseline profile rules.
    ArtRules,
    /// R8's or ProGuard's mapping of names.
    R8Mapping,
    /// A linker's or crossgen2's map, or a table of symbols.
    Symbols,
    /// A call graph from callgrind, BOLT or lld, or folded stacks.
    Calls,
    /// crossgen2's call-chain JSON.
    CallChains,
    /// The first calls that `codelayout trace` recorded.
    StartupTrace,
    /// A .NET JIT listing.
    JitListing,
    /// One of pgokit's own HTML pages or JSON reports.
    Report,
}

const MAGIC: &[(&[u8], FileKind)] = &[
    (
        b"\xff\xe5\xd0\xb1\xf4\xc9\x94\xa8\x53",
        FileKind::SampleProfile,
    ),
    (
        b"\x84\xe4\xd0\xb1\xf4\xc9\x94\xa8\x53",
        FileKind::SampleProfile,
    ),
    (b"\0pgokit-partial", FileKind::SampleProfile),
    (b"adcg", FileKind::SampleProfile),
    (b"\0pgokit-instr", FileKind::InstrProfile),
    (b"\x81rforpl\xff", FileKind::InstrProfile),
    (b"\x81Rforpl\xff", FileKind::InstrProfile),
    (b"\xfflprof", FileKind::InstrProfile),
    (b"# pgokit trace ", FileKind::StartupTrace),
    (b"PERFILE2", FileKind::PerfData),
    (b"2ELIFREP", FileKind::PerfData),
    (b"\x7fELF", FileKind::Elf),
    (b"!<arch>\n", FileKind::OtherBinary),
    (b"MZ\x90\0", FileKind::OtherBinary),
    (b"MZx\0", FileKind::OtherBinary),
    (b"\xcf\xfa\xed\xfe", FileKind::OtherBinary),
    (b"\xca\xfe\xba\xbe", FileKind::OtherBinary),
    (b"\0asm", FileKind::OtherBinary),
    (b"pro\0", FileKind::ArtProfile),
    (b"prp\0", FileKind::ArtProfile),
    (b"prm\0", FileKind::ArtMetadata),
    (b"dex\n0", FileKind::Dex),
];

impl FileKind {
    /// The kind of the regular file at `path`, if it can be read and has a known signature.
    pub fn of_file(path: &Path) -> Option<Self> {
        /// A link map may list discarded sections for a long time before its first signature.
        const HEAD: u64 = 1 << 16;
        Self::detect(&read_head(path, HEAD)?)
    }

    /// The kind of a file that starts with `head`, after any text decoding.
    pub fn detect(head: &[u8]) -> Option<Self> {
        if let Some(&(_, kind)) = MAGIC.iter().find(|(magic, _)| head.starts_with(magic)) {
            return Some(kind);
        }
        if head.starts_with(b"PK\x03\x04") {
            return Some(of_zip(head));
        }
        if is_report(head) {
            return Some(Self::Report);
        }
        if is_call_chain_json(head) {
            return Some(Self::CallChains);
        }
        let mut lines = head.split(|byte| b"\r\n".contains(byte));
        lines.find_map(of_marker_line).or_else(|| of_shape(head))
    }
}

/// Whether the file at `path` is a [`FileKind::Report`], for less reading than [`FileKind::of_file`].
pub(crate) fn is_report_file(path: &Path) -> bool {
    read_head(path, 512).is_some_and(|head| is_report(&head))
}

fn read_head(path: &Path, length: u64) -> Option<Vec<u8>> {
    // Reading a pipe would take the data from its real reader.
    if !path.is_file() {
        return None;
    }
    pgokit_parse::text::read_all(File::open(path).ok()?.take(length)).ok()
}

/// A `.dm` file is told by the name of its first entry.
fn of_zip(head: &[u8]) -> FileKind {
    const NAME_OFFSET: usize = 30;
    let name = head.get(NAME_OFFSET..).unwrap_or_default();
    if name.starts_with(b"primary.") || name.starts_with(b"manifest.json") {
        FileKind::DexMetadata
    } else {
        FileKind::AndroidArchive
    }
}

fn is_report(head: &[u8]) -> bool {
    let is_page = head.starts_with(b"<!doctype html>") && head.contains_str("<title>pgokit report");
    is_page || head.starts_with(b"{\n  \"schema\": \"pgokit.")
}

/// crossgen2's call chains: `{"CALLER": [[CALLEES], [COUNTS]], …}`.
fn is_call_chain_json(head: &[u8]) -> bool {
    let visible = head.iter().filter(|byte| !byte.is_ascii_whitespace());
    let compact: Vec<u8> = visible.take(4096).copied().collect();
    let Some(rest) = compact.strip_prefix(b"{\"") else {
        return false;
    };
    rest.split_once_str("\":")
        .is_some_and(|(_, value)| value.starts_with(b"[["))
}

/// The kind that one line anywhere in a file gives away.
fn of_marker_line(line: &[u8]) -> Option<FileKind> {
    let starts_with = |prefixes: &[&str]| prefixes.iter().any(|start| line.starts_with_str(start));
    let has_branch_records = line.contains_str("/0x") && line.split_str(" ").any(is_branch_record);
    let is_map_header = line.contains_str("VMA") && line.contains_str("Align Out");
    if starts_with(&["; Assembly listing for method", "; Total bytes of code"]) {
        Some(FileKind::JitListing)
    } else if line.contains_str("PERF_RECORD_MMAP")
        || has_branch_records
        || starts_with(&["// build_id: 0x"])
    {
        Some(FileKind::PerfScript)
    } else if starts_with(&["# Func Hash:", "# IR level Instrumentation Flag"]) {
        Some(FileKind::InstrProfile)
    } else if starts_with(&["# callgrind format", "creator: callgrind"]) {
        Some(FileKind::Calls)
    } else if is_map_header
        || starts_with(&[
            "Rva,Length,",
            "Node & Symbol Map",
            "Linker script and memory map",
            "Archive member included",
            "Discarded input sections",
        ])
    {
        Some(FileKind::Symbols)
    } else {
        None
    }
}

/// The kind of a text that has no marker. All of its first lines must have the kind's shape, so
/// that a report or a log with one such line is not taken for it.
fn of_shape(head: &[u8]) -> Option<FileKind> {
    const LINES_TO_CHECK: usize = 12;
    let mut lines: Vec<&[u8]> = pgokit_parse::text::lines(head)
        .map(|(_, line)| line)
        .filter(|line| !line.is_empty() && !line.trim_ascii_start().starts_with(b"#"))
        .take(LINES_TO_CHECK + 1)
        .collect();
    // The head may end in the middle of a line.
    if lines.len() > 1 {
        lines.pop();
    }
    let first = *lines.first()?;
    let all = |has_shape: fn(&[u8]) -> bool| lines.iter().all(|line| has_shape(line));
    if is_sample_header(first) && all(|line| is_sample_header(line) || line.starts_with(b" ")) {
        Some(FileKind::SampleProfile)
    } else if all(|line| ends_in_numbers(line, "\t", 3)) {
        Some(FileKind::Symbols)
    } else if all(is_call_line) {
        Some(FileKind::Calls)
    } else if all(is_rule) {
        Some(FileKind::ArtRules)
    } else if first.contains_str(" -> ") && first.ends_with(b":") {
        Some(FileKind::R8Mapping)
    } else {
        None
    }
}

/// `0xFROM/0xTO`, with or without flags after it.
fn is_branch_record(word: &[u8]) -> bool {
    let is_address = |field: &[u8]| {
        let digits = field.strip_prefix(b"0x");
        digits.is_some_and(|digits| digits.iter().all(u8::is_ascii_hexdigit))
    };
    word.contains(&b'/') && word.split_str("/").take(2).all(is_address)
}

/// `NAME:TOTAL:HEAD`.
fn is_sample_header(line: &[u8]) -> bool {
    ends_in_numbers(line, ":", 2)
}

/// Folded stacks, lld's `CALLER CALLEE COUNT`, or BOLT's eight fields.
fn is_call_line(line: &[u8]) -> bool {
    let fields = line.split_str(" ").count();
    ends_in_numbers(line, " ", 1) && (line.contains(&b';') || matches!(fields, 3 | 8))
}

/// A class or method descriptor, after its flags.
fn is_rule(line: &[u8]) -> bool {
    let descriptor = line.trim_start_with(|flag| " \tHSP[".contains(flag));
    descriptor.starts_with(b"L") && (line.contains(&b';') || line.contains(&b'*'))
}

fn ends_in_numbers(line: &[u8], separator: &str, count: usize) -> bool {
    let is_number = |field: &[u8]| match field.strip_prefix(b"0x") {
        Some(digits) => digits.iter().all(u8::is_ascii_hexdigit),
        None => !field.is_empty() && field.iter().all(u8::is_ascii_digit),
    };
    let fields: Vec<&[u8]> = line.rsplitn_str(count + 1, separator).collect();
    fields.len() > count && fields[..count].iter().all(|field| is_number(field))
}

impl fmt::Display for FileKind {
    /// What the kind is called, with its article.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::SampleProfile => "a sample profile",
            Self::InstrProfile => "an instrumentation profile",
            Self::PerfData => "a perf recording",
            Self::PerfScript => "a perf script",
            Self::Elf => "an ELF program",
            Self::OtherBinary => "a program or library",
            Self::ArtProfile => "an ART profile",
            Self::ArtMetadata => "an ART profile's metadata",
            Self::DexMetadata => "a .dm file",
            Self::AndroidArchive => "a zip archive such as an APK",
            Self::Dex => "a DEX file",
            Self::ArtRules => "a list of baseline profile rules",
            Self::R8Mapping => "an R8 mapping",
            Self::Symbols => "a symbol map",
            Self::Calls | Self::CallChains => "a call graph",
            Self::StartupTrace => "a start-up trace",
            Self::JitListing => "a .NET JIT listing",
            Self::Report => "a pgokit report",
        })
    }
}

#[cfg(test)]
mod tests {
    use super::FileKind::{self, *};

    #[test]
    fn text_is_told_by_its_signature() {
        for (text, kind) in [
            ("# note\r\n[a:1 @ b]:10:2\r\n 1: 10\r\n", SampleProfile),
            ("title\n; Assembly listing for method A:B()\n", JitListing),
            (" 4005dc 0x4005c8/0x4005dc/P/-/-/0\n", PerfScript),
            ("HSPLa/B;->c()V\n", ArtRules),
            ("# compiler: R8\na.B -> a.a:\n", R8Mapping),
            ("main\t16\t16\t0x1000\n", Symbols),
            ("main parse 12\n", Calls),
            ("{ \"A:f\": [ [\"A:g\"], [3] ] }", CallChains),
            ("{\n  \"schema\": \"pgokit.layout\",\n", Report),
        ] {
            assert_eq!(FileKind::detect(text.as_bytes()), Some(kind), "{text}");
        }
    }

    #[test]
    fn reports_and_logs_are_not_taken_for_data() {
        for text in [
            "Dear reader\n",
            "started 12:30:45\nall is well\ndone\n",
            "```diff\n ; Assembly listing for method A:B()\n```\n",
            "{\"other\": 1}",
            "",
        ] {
            assert_eq!(FileKind::detect(text.as_bytes()), None, "{text}");
        }
    }
}
