//! Inflating with a bound on the result.

use flate2::{Decompress, FlushDecompress, Status};

use crate::{Cursor, Error, ErrorKind};

/// An inflater that can be used for many streams.
#[derive(Debug)]
pub struct Inflater {
    state: Decompress,
}

impl Inflater {
    /// An inflater of zlib streams.
    pub fn zlib() -> Self {
        Self {
            state: Decompress::new(true),
        }
    }

    /// Replaces `out` with the inflated stream at `input`, and moves `input` past it.
    ///
    /// Memory follows what the stream really yields, so `limit` may come from the file itself.
    pub fn inflate(
        &mut self,
        input: &mut Cursor<'_>,
        limit: usize,
        out: &mut Vec<u8>,
    ) -> Result<(), Error> {
        let offset = input.offset();
        let fail = |kind| Err(Error { offset, kind });
        self.state.reset(true);
        out.clear();
        loop {
            if out.len() == out.capacity() {
                let wanted = out
                    .len()
                    .max(input.rest().len().saturating_mul(4))
                    .max(4096);
                // The byte past the limit tells a stream that fits exactly from one that does not.
                out.reserve_exact(wanted.min((limit - out.len()).saturating_add(1)));
            }
            let (read, written) = (self.state.total_in(), out.len());
            let status = self
                .state
                .decompress_vec(input.rest(), out, FlushDecompress::None);
            let consumed = (self.state.total_in() - read) as usize;
            input.bytes(consumed)?;
            match status {
                Err(_) => return fail(ErrorKind::Deflate),
                Ok(_) if out.len() > limit => return fail(ErrorKind::InflateLimit(limit)),
                Ok(Status::StreamEnd) => return Ok(()),
                Ok(_) if consumed == 0 && out.len() == written => {
                    return fail(ErrorKind::Truncated);
                }
                Ok(_) => {}
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn the_limit_is_exact_and_damage_is_told_apart() {
        let mut encoder =
            flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::default());
        encoder.write_all(&[7; 100_000]).unwrap();
        let packed = encoder.finish().unwrap();
        let inflate = |data: &[u8], limit| {
            let mut out = Vec::new();
            Inflater::zlib()
                .inflate(&mut Cursor::new(data), limit, &mut out)
                .map(|()| out)
                .map_err(|error| error.kind)
        };
        assert_eq!(inflate(&packed, 100_000), Ok(vec![7; 100_000]));
        assert_eq!(
            inflate(&packed, 99_999),
            Err(ErrorKind::InflateLimit(99_999))
        );
        assert_eq!(
            inflate(&packed[..packed.len() - 1], usize::MAX),
            Err(ErrorKind::Truncated)
        );
        assert_eq!(inflate(&packed[1..], usize::MAX), Err(ErrorKind::Deflate));
    }
}
