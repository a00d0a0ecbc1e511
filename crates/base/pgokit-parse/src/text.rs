//! Reading text as people save it.

use std::io::{self, Read};

/// Drops a byte-order mark and decodes marked UTF-16. All other bytes pass through unchanged.
pub fn decode<R: Read>(reader: R) -> impl Read {
    encoding_rs_io::DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(reader)
}

/// All of `reader`, through [`decode`].
pub fn read_all(reader: impl Read) -> io::Result<Vec<u8>> {
    let mut text = Vec::new();
    decode(reader).read_to_end(&mut text)?;
    Ok(text)
}

/// The lines of `text` with their numbers, from 1, and without trailing white space. A line ends
/// in LF, CRLF or CR.
pub fn lines(text: &[u8]) -> impl Iterator<Item = (u64, &[u8])> {
    let lines = text
        .split_inclusive(|&byte| byte == b'\n')
        .flat_map(|line| line.trim_ascii_end().split(|&byte| byte == b'\r'));
    (1..).zip(lines.map(<[u8]>::trim_ascii_end))
}

/// Cuts a stream into blocks of whole lines, in one reused buffer.
#[derive(Debug)]
pub struct LineBlocks<R> {
    reader: R,
    buffer: Vec<u8>,
    /// The part of `buffer` that holds the start of the next block.
    carried: std::ops::Range<usize>,
    max_line: usize,
}

impl<R: Read> LineBlocks<R> {
    /// Reads up to `block_size` bytes at a time; a longer line gets a block of its own.
    pub fn new(reader: R, block_size: usize, max_line: usize) -> Self {
        Self {
            reader,
            buffer: vec![0; block_size.max(1)],
            carried: 0..0,
            max_line,
        }
    }

    /// The next block. Each ends in `\n`, except the last of a stream that does not.
    ///
    /// A line that outgrows both the block and `max_line` is an error of kind `InvalidData`
    /// that names the limit.
    pub fn next_block(&mut self) -> io::Result<Option<&[u8]>> {
        self.buffer.copy_within(self.carried.clone(), 0);
        let mut filled = std::mem::take(&mut self.carried).len();
        loop {
            if filled == self.buffer.len() {
                if filled > self.max_line {
                    let message =
                        format!("a line is longer than the limit of {} bytes", self.max_line);
                    return Err(io::Error::new(io::ErrorKind::InvalidData, message));
                }
                self.buffer
                    .resize((filled * 2).min(self.max_line.saturating_add(1)), 0);
            }
            let start = filled;
            match self.reader.read(&mut self.buffer[start..]) {
                Ok(0) => return Ok((filled > 0).then(|| &self.buffer[..filled])),
                Ok(read) => filled += read,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
            if let Some(last) = memchr::memrchr(b'\n', &self.buffer[start..filled]) {
                self.carried = start + last + 1..filled;
                return Ok(Some(&self.buffer[..=start + last]));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_end_in_any_way() {
        let found: Vec<_> = lines(b"a \r\n\nb\rc").collect();
        assert_eq!(found, [(1, &b"a"[..]), (2, b""), (3, b"b"), (4, b"c")]);
    }

    #[test]
    fn marks_are_dropped_and_other_bytes_kept() {
        assert_eq!(read_all(&b"\xef\xbb\xbfa\xff"[..]).unwrap(), b"a\xff");
        assert_eq!(read_all(&b"\xff\xfea\0\n\0"[..]).unwrap(), b"a\n");
    }

    #[test]
    fn blocks_hold_whole_lines_at_any_size() {
        let text = b"one\na much longer line\n\nlast";
        for size in 1..40 {
            let (mut blocks, mut seen) = (LineBlocks::new(&text[..], size, 18), Vec::new());
            while let Some(block) = blocks.next_block().unwrap() {
                assert!(block.ends_with(b"\n") || block == b"last");
                seen.extend_from_slice(block);
            }
            assert_eq!(seen, text);
        }
    }

    #[test]
    fn an_endless_line_is_refused() {
        let error = LineBlocks::new(io::repeat(b'x'), 16, 1000)
            .next_block()
            .unwrap_err();
        assert!(error.to_string().contains("limit of 1000 bytes"));
    }
}
