//! Cutting a stream into blocks of whole functions, which can be parsed independently.

use std::io::{self, Read};

use crate::error::Result;
use crate::format::limits::Limits;

/// A block and what it decodes to both fit a core's own cache.
const BLOCK_BYTES: usize = 192 << 10;

/// A reusable buffer.
#[derive(Default)]
pub(crate) struct Block {
    bytes: Vec<u8>,
    len: usize,
}

impl Block {
    pub(crate) fn bytes(&self) -> &[u8] {
        &self.bytes[..self.len]
    }

    /// Reads until there are `len` bytes, and tells whether the stream ended first.
    fn fill(&mut self, reader: &mut impl Read, len: usize) -> io::Result<bool> {
        while self.len < len {
            // Growing by steps zeroes memory just before it is overwritten, and no more than that.
            let end = len.min(self.len + BLOCK_BYTES);
            if self.bytes.len() < end {
                self.bytes.resize(end, 0);
            }
            match reader.read(&mut self.bytes[self.len..end]) {
                Ok(0) => return Ok(true),
                Ok(read) => self.len += read,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(false)
    }

    /// Lets go of a buffer that one large input made large.
    pub(crate) fn release(&mut self) {
        if self.bytes.len() > 32 * BLOCK_BYTES {
            *self = Self::default();
        }
    }
}

/// A stream that is being cut into blocks.
pub(crate) struct Blocks<R> {
    reader: R,
    /// The start of the next block.
    carried: Vec<u8>,
    ended: bool,
}

impl<R: Read> Blocks<R> {
    pub(crate) fn new(reader: R) -> Self {
        Self {
            reader,
            carried: Vec::new(),
            ended: false,
        }
    }

    pub(crate) fn has_ended(&self) -> bool {
        self.ended
    }

    /// Starts a block. Follow this with [`cut`](Self::cut) or [`read_rest`](Self::read_rest).
    pub(crate) fn start(&mut self, block: &mut Block) -> io::Result<()> {
        block.len = 0;
        block.fill(&mut &self.carried[..], self.carried.len())?;
        self.ended = block.fill(&mut self.reader, self.carried.len() + BLOCK_BYTES)?;
        Ok(())
    }

    /// Extends the block to the end of the stream.
    pub(crate) fn read_rest(&mut self, block: &mut Block) -> io::Result<()> {
        self.ended = self.ended || block.fill(&mut self.reader, usize::MAX)?;
        Ok(())
    }

    /// Ends the block before its last header, reading on until it has a whole function.
    pub(crate) fn cut(&mut self, block: &mut Block, limits: &Limits) -> Result<()> {
        let mut searched = 0;
        while !self.ended {
            let text = &block.bytes()[searched..];
            let starts_function = |&at: &usize| {
                text.get(at + 1)
                    .is_some_and(|next| !next.is_ascii_whitespace() && *next != b'#')
            };
            if let Some(newline) = memchr::memrchr_iter(b'\n', text).find(starts_function) {
                text[newline + 1..].clone_into(&mut self.carried);
                block.len = searched + newline + 1;
                break;
            }
            if block.len > limits.function_bytes {
                return Err(limits.function_too_long().at_line(1));
            }
            searched = block.len - 1;
            self.ended = block.fill(&mut self.reader, block.len + BLOCK_BYTES)?;
        }
        Ok(())
    }
}
