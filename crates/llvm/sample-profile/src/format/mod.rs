//! The encodings: which one a file is in, and reading and writing each.

mod binary;
mod decoder;
mod gcc;
mod options;
pub(crate) mod partial;
mod size_limit;
pub(crate) mod text;

use std::io::Write;

pub use binary::{Section, sections};
pub(crate) use decoder::{Decoder, Piece, Setup};
pub use options::{Format, GccVersion, Limits, ReadOptions, WriteOptions};

use crate::Profile;
use crate::error::{ErrorKind, Result};

/// Reads a whole file of one binary encoding.
pub(crate) type Decode = fn(&[u8], &mut Decoder<'_>) -> Result<()>;

/// The decoder for a file that starts with `head`, or `None` for text.
pub(crate) fn detect(head: &[u8]) -> Result<Option<Decode>> {
    const DECODERS: [(&[u8], Decode); 4] = [
        (binary::PLAIN_MAGIC, binary::read_plain),
        (binary::EXTENSIBLE_MAGIC, binary::read_extensible),
        (gcc::MAGIC, gcc::read),
        (partial::MAGIC, partial::read),
    ];
    const OTHERS: [(&[u8], &str); 4] = [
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
        (
            b"\x81rforpm\xff",
            "a memory profile from an instrumented build",
        ),
    ];
    let text_form =
        || text::is_instrumentation(head).then_some("an instrumentation profile in text form");
    if let Some(&(_, decode)) = DECODERS.iter().find(|(magic, _)| head.starts_with(magic)) {
        Ok(Some(decode))
    } else if let Some(what) = OTHERS
        .iter()
        .find(|(magic, _)| head.starts_with(magic))
        .map(|&(_, what)| what)
        .or_else(text_form)
    {
        Err(ErrorKind::Instrumentation {
            what,
            tool: "LLVM's llvm-profdata",
        }
        .into())
    } else if head.iter().take(64).any(|&byte| byte == 0) {
        Err(ErrorKind::Unrecognized("it is binary, with an unknown signature").into())
    } else {
        Ok(None)
    }
}

impl Profile {
    /// Writes the profile. `out` need not be buffered or seekable, and gets nothing if the
    /// format cannot hold the profile.
    pub fn write(&self, mut out: impl Write + Send, options: &WriteOptions) -> Result<()> {
        let refuse = |format: &str, kind: &str| {
            Err(ErrorKind::Unwritable(format!(
                "the {format} format cannot hold a {kind} profile; use extbinary or text"
            ))
            .into())
        };
        match (options.format, self.traits.contexts, self.traits.probes) {
            (Format::Text, ..) => text::write(self, &mut out, options),
            // The table of names must not hold those of vtables that are left out.
            (format, ..)
                if self.has_vtables && !(format == Format::Extbinary && options.vtables) =>
            {
                self.without_vtables().write(out, options)
            }
            (Format::Extbinary, ..) => binary::write_extensible(self, &mut out, options),
            (Format::Binary, true, _) => refuse("binary", "context-sensitive"),
            (Format::Binary, _, true) => refuse("binary", "probe-based"),
            (Format::Binary, ..) => binary::write_plain(self, &mut out),
            (_, true, _) => refuse("GCC", "context-sensitive"),
            (_, _, true) => refuse("GCC", "probe-based"),
            (Format::Gcc(version), ..) => gcc::write(self, &mut out, version),
            (Format::Gcc12, ..) => gcc::write(&self.for_gcc12(), &mut out, GccVersion::V2),
        }
    }
}

#[inline]
pub(crate) fn push_decimal(out: &mut Vec<u8>, value: u64) {
    match value {
        0..10 => out.push(b'0' + value as u8),
        _ => out.extend_from_slice(itoa::Buffer::new().format(value).as_bytes()),
    }
}

/// The start of `text`, quoted and escaped for a message.
pub(crate) fn excerpt(text: &[u8]) -> String {
    const SHOWN: usize = 60;
    format!(
        "{:?}{}",
        bstr::BStr::new(&text[..text.len().min(SHOWN)]),
        if text.len() > SHOWN { "..." } else { "" }
    )
}

/// `table[index]`, where the index came from `offset` in a file.
#[inline]
fn lookup<T>(table: &[T], index: u64, offset: u64) -> Result<&T> {
    let out_of_range = || {
        crate::Error::malformed(format!(
            "index {index} is past the end of a table of {} names",
            table.len()
        ))
        .at_offset(offset)
    };
    usize::try_from(index)
        .ok()
        .and_then(|index| table.get(index))
        .ok_or_else(out_of_range)
}
