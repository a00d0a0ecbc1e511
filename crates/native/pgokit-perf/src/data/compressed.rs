//! `perf record -z`: the compressed records of a file are the pieces of one Zstandard frame, which
//! holds ordinary records. One of those may start in one piece and end in the next.

use std::io::Read;

use super::format::kind;
use super::records::Record;
use crate::{Error, ErrorKind};

/// Real recordings shrink by a factor of 5 to 50, and by a few hundred if they copy stacks.
const MAX_RATIO: u64 = 1024;
const ALLOWANCE: u64 = 16 << 20;

/// perf flushes its frame but never ends it, and a decoder holds back the last window until then.
const EMPTY_LAST_BLOCK: [u8; 3] = [1, 0, 0];

#[derive(Default)]
pub(super) struct Frame {
    bytes: Vec<u8>,
    /// Of the first piece, for errors.
    offset: Option<u64>,
}

impl Frame {
    pub(super) fn is_empty(&self) -> bool {
        self.offset.is_none()
    }

    pub(super) fn add(&mut self, mut record: Record<'_>) -> Result<(), Error> {
        self.offset.get_or_insert(record.body.offset());
        let size = if record.kind == kind::COMPRESSED2 {
            // This newer kind is padded.
            record.body.u64()? as usize
        } else {
            record.body.rest().len()
        };
        self.bytes.extend(record.body.bytes(size)?);
        Ok(())
    }

    pub(super) fn expand(mut self) -> Result<Vec<u8>, Error> {
        let offset = self.offset.unwrap_or(0);
        let damaged = |cause: &dyn std::fmt::Display| {
            Error::damaged(offset, &format!("cannot decompress its records: {cause}"))
        };
        let limit = ALLOWANCE + MAX_RATIO * self.bytes.len() as u64;
        self.bytes.extend(EMPTY_LAST_BLOCK);
        let decoder = ruzstd::decoding::StreamingDecoder::new(&self.bytes[..]);
        let mut decoder = decoder.map_err(|error| damaged(&error))?.take(limit);
        let mut records = Vec::new();
        decoder
            .read_to_end(&mut records)
            .map_err(|error| damaged(&error))?;
        if decoder.limit() == 0 {
            return Err(Error::from(ErrorKind::InflationLimit(MAX_RATIO)).at_offset(offset));
        }
        Ok(records)
    }
}
