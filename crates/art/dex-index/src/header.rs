//! The header of a DEX file.
//!
//! ```text
//!   0  "dex\n", three digits, NUL        56  count and offset of string ids
//!   8  Adler-32 checksum                 64  ... of type ids
//!  12  SHA-1 signature                   72  ... of prototypes
//!  32  size of this DEX file             80  ... of field ids
//!  36  size of the header                88  ... of method ids
//!  40  byte order, links, map            96  ... of class definitions
//! 112  size of the container (041)      116  offset of this header (041)
//! ```
//!
//! From version 041 a file is a container: its DEX files follow one another, may share data, and
//! count all offsets from the container's start. See ART's `DexFileLoader::OpenFromZipEntry`.

use pgokit_parse::Cursor;

use crate::error::Error;

const TABLES_OFFSET: usize = 56;
const CONTAINER_FIELDS_OFFSET: usize = 112;
const CONTAINER_HEADER_SIZE: usize = 120;
const FIRST_CONTAINER_VERSION: [u8; 3] = *b"041";

pub(crate) struct Header<'a> {
    pub(crate) checksum: u32,
    /// The count and offset of each table, starting with the string ids.
    pub(crate) tables: Cursor<'a>,
    /// Where the container's next header is.
    pub(crate) next: Option<usize>,
}

impl<'a> Header<'a> {
    pub(crate) fn read(file: &'a [u8], start: usize) -> Result<Self, Error> {
        let field = |offset: usize| {
            let rest = file.get(start + offset..).unwrap_or_default();
            Cursor::at(rest, (start + offset) as u64)
        };
        let fault = |offset: usize, problem: String| {
            Error::malformed(problem).at_offset((start + offset) as u64)
        };
        let [b'd', b'e', b'x', b'\n', version @ .., 0] = field(0).array::<8>()? else {
            return Err(fault(0, "not a DEX file".to_owned()));
        };
        if !version.iter().all(u8::is_ascii_digit) {
            return Err(fault(0, "not a DEX file".to_owned()));
        }

        let end = start.saturating_add(field(32).u32()? as usize);
        let mut container_end = end;
        if version >= FIRST_CONTAINER_VERSION {
            let mut container = field(CONTAINER_FIELDS_OFFSET);
            container_end = container.u32()? as usize;
            let stated_start = container.u32()? as usize;
            if stated_start != start || end < start + CONTAINER_HEADER_SIZE || end > container_end {
                let problem = "the header does not fit its place in the DEX container";
                return Err(fault(CONTAINER_FIELDS_OFFSET, problem.to_owned()));
            }
        }
        if container_end > file.len() {
            let size = file.len();
            let problem = format!("the file is cut short: it has {size} of {container_end} bytes");
            return Err(fault(32, problem));
        }
        Ok(Self {
            checksum: field(8).u32()?,
            tables: field(TABLES_OFFSET),
            next: (end < container_end).then_some(end),
        })
    }
}

/// A cursor at an offset that the file states.
pub(crate) fn cursor_at(file: &[u8], offset: u32) -> Result<Cursor<'_>, Error> {
    match file.get(offset as usize..) {
        Some(rest) => Ok(Cursor::at(rest, offset.into())),
        None => Err(
            Error::malformed("an offset points past the end of the file").at_offset(offset.into()),
        ),
    }
}
