//! Finds the few lines of a listing that carry figures, without splitting the rest into lines.

use std::io::Read;

use crate::error::{Error, Result};
use crate::input::fill;
use crate::options::Limits;

/// Small enough to stay in the L2 cache between the kernel's copy and the search.
const BLOCK: usize = 128 << 10;
const LANES: usize = 64;
const LONGEST_PREFIX: usize = PREFIXES[0].1.len();
const PREFIXES: [(Kind, &[u8]); 3] = [
    (Kind::Header, b"; Assembly listing for method"),
    (Kind::Footer, b"; Total bytes of code"),
    (Kind::Debug, b"; Variable debug info:"),
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Header,
    Footer,
    Debug,
}

/// A header, footer or debug line, without its ending.
pub(crate) struct Line<'a> {
    pub(crate) kind: Kind,
    pub(crate) text: &'a [u8],
    /// Position in the decoded text.
    pub(crate) offset: u64,
    /// Whether other text precedes it on its line. It then carries no figures.
    pub(crate) is_embedded: bool,
}

/// Reads decoded text a block at a time, so that two files can advance together.
pub(crate) struct Scanner<'b, R> {
    reader: R,
    /// Byte 0 is the one before the unscanned text: it tells whether a line starts there.
    buffer: &'b mut Vec<u8>,
    filled: usize,
    /// Position of `buffer[1]` in the text.
    offset: u64,
    done: bool,
    max_line: usize,
}

impl<'b, R: Read> Scanner<'b, R> {
    pub(crate) fn new(reader: R, buffer: &'b mut Vec<u8>, limits: &Limits) -> Self {
        if buffer.len() < BLOCK {
            // Unlike resizing, this touches no page, so threads that read only small files stay small.
            *buffer = vec![0; BLOCK];
        }
        buffer.truncate(BLOCK);
        buffer[0] = b'\n';
        Self {
            reader,
            buffer,
            filled: 1,
            offset: 0,
            done: false,
            max_line: limits.line_bytes,
        }
    }

    pub(crate) fn is_done(&self) -> bool {
        self.done
    }

    /// Bytes of text read so far.
    pub(crate) fn position(&self) -> u64 {
        self.offset + self.filled as u64 - 1
    }

    /// Reads one more block and visits the lines that end in it.
    pub(crate) fn step(&mut self, mut visit: impl FnMut(Line<'_>) -> Result<()>) -> Result<()> {
        if self.done {
            return Ok(());
        }
        self.filled += fill(&mut self.reader, &mut self.buffer[self.filled..])?;
        self.done = self.filled < self.buffer.len();
        let text = &self.buffer[..self.filled];
        // A prefix may be cut by the block's end; the next step sees it whole.
        let mut resume = if self.done {
            text.len()
        } else {
            text.len() - LONGEST_PREFIX
        };
        let mut at = 1;
        while let Some(start) = next_candidate(text, at).filter(|&start| start < resume) {
            at = start + 1;
            let rest = &text[start..];
            let known = PREFIXES.iter().find(|(_, prefix)| rest.starts_with(prefix));
            let Some(&(kind, _)) = known else {
                continue;
            };
            let is_embedded = !matches!(text[start - 1], b'\n' | b'\r');
            let offset = self.offset + start as u64 - 1;
            let end = memchr::memchr2(b'\n', b'\r', rest);
            let length = end.unwrap_or(rest.len());
            if length > self.max_line {
                let error = Error::limit(self.max_line, "bytes in a header or footer");
                return Err(error.at_offset(offset));
            }
            if end.is_none() && !self.done {
                resume = start;
                break;
            }
            visit(Line {
                kind,
                text: &rest[..length],
                offset,
                is_embedded,
            })?;
            at = start + length;
        }
        self.buffer.copy_within(resume - 1..self.filled, 0);
        self.filled -= resume - 1;
        self.offset += resume as u64 - 1;
        if self.filled > self.buffer.len() / 2 {
            self.buffer.resize(self.buffer.len() * 2, 0);
        }
        Ok(())
    }
}

/// The next `;` with `A`, `T` or `V` two bytes on: one pass serves all three prefixes.
fn next_candidate(text: &[u8], mut at: usize) -> Option<usize> {
    // `T` and `V` differ in one bit. No branches, so the compiler vectorises the fold below.
    let hit = |first: u8, third: u8| (first == b';') & ((third == b'A') | (third | 2 == b'V'));
    while let Some(window) = text
        .get(at..)
        .and_then(<[u8]>::first_chunk::<{ LANES + 2 }>)
    {
        if (0..LANES).fold(false, |any, i| any | hit(window[i], window[i + 2])) {
            break;
        }
        at += LANES;
    }
    let found = text.get(at..)?.windows(3).position(|w| hit(w[0], w[2]));
    found.map(|i| at + i)
}
