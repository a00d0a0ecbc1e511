//! Writing the pieces that the formats share.

use std::io::{self, BufWriter, Write};

use flate2::{Compression, write::ZlibEncoder};

use super::{Coding, bitmap_bits, bitmap_size};
use crate::error::Result;
use crate::model::{Entry, bits::Bits};
use crate::{Error, limits};

/// Appending the formats' fields to a buffer.
pub(super) trait Put {
    fn u16(&mut self, value: u16);
    fn u32(&mut self, value: u32);
    /// A length that must fit 16 bits.
    fn count(&mut self, count: usize, what: &str) -> Result<()>;
    fn indices(&mut self, indices: impl Iterator<Item = u32>, coding: Coding);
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

    fn indices(&mut self, indices: impl Iterator<Item = u32>, coding: Coding) {
        let mut last = 0;
        for index in indices {
            self.u16((index - last) as u16);
            last = if coding == Coding::Plain { 0 } else { index };
        }
    }

    fn body(&mut self, size: usize, stream: &[u8]) {
        self.u32(size as u32);
        self.u32(stream.len() as u32);
        self.extend(stream);
    }
}

/// Takes data to compress.
pub(super) type Deflater = BufWriter<ZlibEncoder<Vec<u8>>>;

/// The zlib stream of the `size` bytes that `fill` writes. A boot profile's bitmaps are mostly
/// zeros and far larger than the profile in memory, so they are compressed as they are made.
pub(super) fn deflate(
    size: usize,
    fill: impl FnOnce(&mut Deflater) -> io::Result<()>,
) -> Result<Vec<u8>> {
    let encoder = ZlibEncoder::new(Vec::new(), Compression::default());
    let mut out = BufWriter::with_capacity(size.min(limits::APP_PROFILE_BYTES), encoder);
    fill(&mut out)?;
    Ok(out.into_inner().map_err(io::Error::from)?.finish()?)
}

/// The caller has checked [`bitmap_size`] against the budget.
pub(super) fn write_bitmaps(out: &mut impl Write, entry: &Entry, flags: u16) -> io::Result<()> {
    const BLOCK: usize = 4096;
    let size = bitmap_size(entry, flags) as usize;
    let methods = entry.fingerprint.method_ids.unwrap_or(0) as usize;
    let plane = |(number, bit): (usize, usize)| {
        let members = entry.planes.get(bit).into_iter().flat_map(Bits::iter);
        members.map(move |method| number * methods + method as usize)
    };
    let mut ones = bitmap_bits(flags).enumerate().flat_map(plane).peekable();
    (0..size).step_by(BLOCK).try_for_each(|start| {
        let mut block = [0; BLOCK];
        while let Some(at) = ones.next_if(|at| at / 8 < start + BLOCK) {
            block[at / 8 - start] |= 1 << (at % 8);
        }
        out.write_all(&block[..BLOCK.min(size - start)])
    })
}
