//! Telling a file's encoding from its first bytes.

use pgokit_fs::FileKind;

use super::raw::header::identify;
use super::{indexed, partial, text};
use crate::error::{Error, ErrorKind, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Encoding {
    Raw,
    Indexed,
    Partial,
    Text,
}

impl Encoding {
    pub(crate) fn detect(file: &[u8]) -> Result<Self> {
        const HEAP_MAGIC: &[u8] = b"\x81rforpm\xff";
        /// UTF-16 text has NULs, but also one of these.
        const BYTE_ORDER_MARKS: [&[u8]; 2] = [b"\xff\xfe", b"\xfe\xff"];
        let head = &file[..file.len().min(4096)];
        if file.is_empty() {
            Err(ErrorKind::Empty.into())
        } else if identify(file).is_some() {
            Ok(Self::Raw)
        } else if file.starts_with(indexed::layout::MAGIC) {
            Ok(Self::Indexed)
        } else if file.starts_with(partial::MAGIC) {
            Ok(Self::Partial)
        } else if file.starts_with(HEAP_MAGIC) {
            Err(Error::heap_profile())
        } else if file.len() < 8
            && matches!(
                file,
                [0x81] | [0x81, b'r' | b'R', ..] | [0xff] | [0xff, b'l', ..]
            )
        {
            Err(ErrorKind::Truncated("header").into())
        } else if FileKind::detect(head) == Some(FileKind::SampleProfile) {
            Err(Error::unsupported(
                "this is a sample profile, not an instrumentation profile",
            ))
        } else if head.contains(&0) && !BYTE_ORDER_MARKS.iter().any(|mark| file.starts_with(mark)) {
            Err(Error::unsupported(
                "unrecognized instrumentation profile encoding format",
            ))
        } else {
            Ok(Self::Text)
        }
    }
}

/// Whether a file that starts with `head` is an instrumentation profile, in any encoding. A few
/// hundred bytes are enough, unless a text starts with long comments.
pub fn is_instrumentation_profile(head: &[u8]) -> bool {
    match Encoding::detect(head) {
        Ok(Encoding::Text) => {
            pgokit_parse::text::read_all(head).is_ok_and(|text| text::read::has_valid_start(&text))
        }
        Ok(_) => true,
        Err(_) => false,
    }
}
