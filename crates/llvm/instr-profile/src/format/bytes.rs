//! Reading numbers in either byte order.

use crate::error::{Error, ErrorKind, Result};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Endian {
    #[default]
    Little,
    Big,
}

impl Endian {
    #[inline]
    pub(crate) fn word(self, bytes: [u8; 8]) -> u64 {
        match self {
            Self::Little => u64::from_le_bytes(bytes),
            Self::Big => u64::from_be_bytes(bytes),
        }
    }

    /// The number of `N` bytes at the start of `bytes`, which must be long enough.
    #[inline]
    pub(crate) fn number<const N: usize>(self, bytes: &[u8]) -> u64 {
        let mut word = [0; 8];
        match self {
            Self::Little => word[..N].copy_from_slice(&bytes[..N]),
            Self::Big => word[8 - N..].copy_from_slice(&bytes[..N]),
        }
        self.word(word)
    }
}

/// A position in a part of a file. Running past its end is an error that names the part.
#[derive(Clone, Debug)]
pub(crate) struct Bytes<'a> {
    rest: &'a [u8],
    offset: u64,
    pub(crate) endian: Endian,
    /// What is being read.
    pub(crate) part: &'static str,
    /// Whether `rest` runs to the end of the file, rather than to an end that the file states.
    is_to_end: bool,
}

impl<'a> Bytes<'a> {
    pub(crate) fn new(file: &'a [u8], part: &'static str) -> Self {
        Self {
            rest: file,
            offset: 0,
            endian: Endian::Little,
            part,
            is_to_end: true,
        }
    }

    pub(crate) fn offset(&self) -> u64 {
        self.offset
    }

    #[inline]
    pub(crate) fn rest(&self) -> &'a [u8] {
        self.rest
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.rest.is_empty()
    }

    #[cold]
    pub(crate) fn malformed(&self, cause: impl Into<String>) -> Error {
        Error::malformed(cause).at_offset(self.offset)
    }

    #[cold]
    fn too_short(&self) -> Error {
        if self.is_to_end {
            Error::from(ErrorKind::Truncated(self.part)).at_offset(self.offset)
        } else {
            self.malformed(format!("the {} run past their stated size", self.part))
        }
    }

    #[inline]
    pub(crate) fn take(&mut self, len: u64) -> Result<&'a [u8]> {
        let Some((taken, rest)) = self
            .rest
            .split_at_checked(usize::try_from(len).unwrap_or(usize::MAX))
        else {
            return Err(self.too_short());
        };
        self.rest = rest;
        self.offset += len;
        Ok(taken)
    }

    /// Takes `len` bytes as a part of their own.
    #[inline]
    pub(crate) fn section(&mut self, len: u64, part: &'static str) -> Result<Self> {
        self.part = part;
        let offset = self.offset;
        Ok(Self {
            rest: self.take(len)?,
            offset,
            endian: self.endian,
            part,
            is_to_end: false,
        })
    }

    /// Skips the zeros that fill `len` bytes up to a multiple of 8.
    #[inline]
    pub(crate) fn skip_padding(&mut self, len: u64) -> Result<()> {
        self.take(len.wrapping_neg() % 8).map(drop)
    }

    pub(crate) fn skip_zeros(&mut self) {
        let zeros = self.rest.iter().take_while(|&&byte| byte == 0).count();
        self.rest = &self.rest[zeros..];
        self.offset += zeros as u64;
    }

    #[inline]
    pub(crate) fn number<const N: usize>(&mut self) -> Result<u64> {
        Ok(self.endian.number::<N>(self.take(N as u64)?))
    }

    #[inline]
    pub(crate) fn u64(&mut self) -> Result<u64> {
        self.number::<8>()
    }

    /// A count, and then that many 64-bit numbers.
    pub(crate) fn counted_words(&mut self) -> Result<Vec<u64>> {
        let count = self.u64()?;
        let (words, _) = self.take(count.saturating_mul(8))?.as_chunks();
        Ok(words.iter().map(|&word| self.endian.word(word)).collect())
    }

    /// A length, that many bytes, and padding.
    pub(crate) fn padded_bytes(&mut self) -> Result<&'a [u8]> {
        let len = self.u64()?;
        let bytes = self.take(len)?;
        self.skip_padding(len)?;
        Ok(bytes)
    }

    /// Reads all that is left as binary ids.
    pub(crate) fn binary_ids(mut self) -> Result<Vec<Vec<u8>>> {
        let mut ids = Vec::new();
        while !self.is_empty() {
            match self.padded_bytes()? {
                [] => return Err(self.malformed("a binary id has no bytes")),
                id => ids.push(id.to_vec()),
            }
        }
        Ok(ids)
    }
}

#[inline]
pub(crate) fn push_word(out: &mut Vec<u8>, word: u64) {
    out.extend_from_slice(&word.to_le_bytes());
}

/// The counterpart of [`Bytes::counted_words`].
pub(crate) fn push_counted_words(out: &mut Vec<u8>, words: &[u64]) {
    push_word(out, words.len() as u64);
    out.extend(words.iter().flat_map(|word| word.to_le_bytes()));
}

/// The counterpart of [`Bytes::padded_bytes`].
pub(crate) fn push_padded_bytes(out: &mut Vec<u8>, bytes: &[u8]) {
    push_word(out, bytes.len() as u64);
    out.extend_from_slice(bytes);
    out.resize(out.len() + bytes.len().wrapping_neg() % 8, 0);
}
