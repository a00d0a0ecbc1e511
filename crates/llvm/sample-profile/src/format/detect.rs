//! Telling a file's encoding from its first bytes.

use super::binary::layout::{EXTENSIBLE_MAGIC, PLAIN_MAGIC};
use super::decoder::Decoder;
use super::{binary, gcc, partial, text};
use crate::error::{ErrorKind, Result};

/// How a file is cut into jobs, and what decodes them.
#[derive(Clone, Copy)]
pub(crate) enum Encoding {
    /// It is decoded in blocks of whole functions.
    Text,
    /// It is decoded whole, by this function.
    Binary(fn(&[u8], &mut Decoder<'_>) -> Result<()>),
}

const HEAP_MAGIC: &[u8] = b"\x81rforpm\xff";
const INSTRUMENTATION_MAGIC: [(&[u8], &str); 4] = [
    (
        b"\x81rforpl\xff",
        "a raw instrumentation profile (.profraw)",
    ),
    (
        b"\x81Rforpl\xff",
        "a raw instrumentation profile (.profraw)",
    ),
    (
        b"\xfflprofi\x81",
        "an indexed instrumentation profile (.profdata)",
    ),
    (HEAP_MAGIC, "a memory profile from an instrumented build"),
];

impl Encoding {
    /// The encoding of a file that starts with `head`.
    pub(crate) fn detect(head: &[u8]) -> Result<Self> {
        let has_nul = head.iter().take(64).any(|&byte| byte == 0);
        if head.starts_with(PLAIN_MAGIC) {
            Ok(Self::Binary(binary::read::read_plain))
        } else if head.starts_with(EXTENSIBLE_MAGIC) {
            Ok(Self::Binary(binary::read_extensible::read_extensible))
        } else if head.starts_with(gcc::layout::MAGIC) && !text::read::starts_with_header(head) {
            // GCC's magic is four letters, with which a function's name may start too.
            Ok(Self::Binary(gcc::read::read))
        } else if head.starts_with(partial::MAGIC) {
            Ok(Self::Binary(partial::read))
        } else if let Some(what) = instrumentation_kind(head) {
            let tool = if head.starts_with(HEAP_MAGIC) {
                "LLVM's llvm-profdata"
            } else {
                "instrprof"
            };
            Err(ErrorKind::Instrumentation { what, tool }.into())
        } else if has_nul {
            Err(ErrorKind::Unrecognized("it is binary, with an unknown signature").into())
        } else {
            Ok(Self::Text)
        }
    }

    pub(crate) fn decode(self, bytes: &[u8], decoder: &mut Decoder<'_>) -> Result<()> {
        match self {
            Self::Text => text::read::read(bytes, decoder),
            Self::Binary(decode) => decode(bytes, decoder),
        }
    }
}

fn instrumentation_kind(head: &[u8]) -> Option<&'static str> {
    for (magic, what) in INSTRUMENTATION_MAGIC {
        if head.starts_with(magic) {
            return Some(what);
        }
    }
    is_instrumentation_text(head).then_some("an instrumentation profile in text form")
}

/// Such a text starts with a header line, or else with a name and then a hash.
fn is_instrumentation_text(head: &[u8]) -> bool {
    const HEADERS: [&str; 5] = [
        ":ir",
        ":fe",
        ":csir",
        ":entry_first",
        ":temporal_prof_traces",
    ];
    let lines = pgokit_parse::text::lines(head).map(|(_, line)| line);
    let mut lines = lines.filter(|line| !line.is_empty());
    let Some(first) = lines.find(|line| !line.starts_with(b"#")) else {
        return false;
    };
    if HEADERS
        .iter()
        .any(|header| first.eq_ignore_ascii_case(header.as_bytes()))
    {
        return true;
    }
    let is_number = |line: &[u8]| line.iter().all(u8::is_ascii_digit);
    let is_hash = |line: &[u8]| line == b"# Func Hash:" || is_number(line);
    !text::read::starts_with_header(first) && !is_number(first) && lines.next().is_some_and(is_hash)
}
