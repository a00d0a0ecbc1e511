//! Writing the pieces that the formats share.

use std::io::{self, BufWriter};

use flate2::{Compression, write::ZlibEncoder};

use crate::error::{Error, Result};

/// Appending the formats' fields to a buffer.
pub(super) trait Put {
    fn u16(&mut self, value: u16);
    fn u32(&mut self, value: u32);
    /// A length that must fit 16 bits.
    fn count(&mut self, count: usize, what: &str) -> Result<()>;
    /// Both sizes, then the zlib stream.
    fn body(&mut self, size: usize, stream: &[u8]);
}

impl Put for Vec<u8> {
    fn u16(&mut self, value: u16) {
        self.extend(value.to_le_bytes());
    }

    fn u32(&mut self, value: u32) {
        self.extend(value.to_le_bytes());
    }

    fn count(&mut self, count: usize, what: &str) -> Result<()> {
        let too_many = |_| {
            Error::limit(format!(
                "{count} {what} are over the format's limit of 65535"
            ))
        };
        self.u16(u16::try_from(count).map_err(too_many)?);
        Ok(())
    }

    fn body(&mut self, size: usize, stream: &[u8]) {
        self.u32(size as u32);
        self.u32(stream.len() as u32);
        self.extend(stream);
    }
}

/// Takes data to compress.
pub(super) type Deflater = BufWriter<ZlibEncoder<Vec<u8>>>;

/// The zlib stream of the `size` bytes that `fill` writes, which are compressed as they are made.
pub(super) fn deflate(
    size: usize,
    compression: Compression,
    fill: impl FnOnce(&mut Deflater) -> io::Result<()>,
) -> Result<Vec<u8>> {
    /// zlib's output depends on how its input is cut up, so a change here changes large files.
    const MAX_BUFFER: usize = 1_500_000;
    let encoder = ZlibEncoder::new(Vec::new(), compression);
    let mut out = BufWriter::with_capacity(size.min(MAX_BUFFER), encoder);
    fill(&mut out)?;
    Ok(out.into_inner().map_err(io::Error::from)?.finish()?)
}
