//! The first eight bytes of every file.

use std::borrow::Cow;

use pgokit_parse::Cursor;

use crate::error::{Error, ErrorKind, Result};

pub(crate) const PROFILE_MAGIC: &[u8; 4] = b"pro\0";
pub(crate) const METADATA_MAGIC: &[u8; 4] = b"prm\0";
pub(crate) const PARTIAL_MAGIC: &[u8; 4] = b"prp\0";
pub(crate) const ZIP_MAGIC: &[u8] = b"PK";
pub(crate) const ONLY_METADATA: &str = "this is a profile's metadata (.profm), not a profile";

/// Checks the magic word, and returns the version's digits and what follows them.
pub(super) fn read<'a>(bytes: &'a [u8], magic: &[u8; 4]) -> Result<(Cow<'a, str>, Cursor<'a>)> {
    if !magic.starts_with(&bytes[..bytes.len().min(4)]) {
        let reason = match bytes.first_chunk() {
            Some(METADATA_MAGIC) => ONLY_METADATA,
            Some(PROFILE_MAGIC) => "this is a profile, not its metadata (.profm)",
            Some(b"dex\n") => "this is a dex file, not a profile",
            Some(PARTIAL_MAGIC) => "this is a partial result, which only a merge can read",
            _ if magic == METADATA_MAGIC => "not profile metadata: it does not start with `prm`",
            _ => "not a binary ART profile: it does not start with `pro`",
        };
        return Err(Error::new(ErrorKind::NotAProfile, reason).at_offset(0));
    }
    let mut input = Cursor::new(bytes);
    let version = &input.bytes(8)?[4..];
    let digits = version.strip_suffix(b"\0").unwrap_or(version);
    Ok((String::from_utf8_lossy(digits), input))
}

pub(super) fn write(magic: &[u8; 4], digits: &str) -> Vec<u8> {
    [magic, digits.as_bytes(), b"\0"].concat()
}
