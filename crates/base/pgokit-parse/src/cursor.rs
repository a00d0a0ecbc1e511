//! Bounds-checked reading of binary data.

use crate::{Error, ErrorKind};

/// A reader over a byte slice. Fixed-width numbers are little-endian.
#[derive(Clone, Debug)]
pub struct Cursor<'a> {
    rest: &'a [u8],
    /// The offset just past `rest`.
    end: u64,
}

impl<'a> Cursor<'a> {
    /// Reads `data`, whose first byte is at offset 0.
    pub fn new(data: &'a [u8]) -> Self {
        Self::at(data, 0)
    }

    /// Reads `data`, which is the part of a file that starts at `offset`.
    pub fn at(data: &'a [u8], offset: u64) -> Self {
        Self {
            rest: data,
            end: offset.saturating_add(data.len() as u64),
        }
    }

    /// The offset of the next byte.
    #[inline]
    pub fn offset(&self) -> u64 {
        self.end - self.rest.len() as u64
    }

    /// The bytes not yet read.
    #[inline]
    pub fn rest(&self) -> &'a [u8] {
        self.rest
    }

    /// Whether everything has been read.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.rest.is_empty()
    }

    #[cold]
    fn error(&self, kind: ErrorKind) -> Error {
        Error {
            offset: self.offset(),
            kind,
        }
    }

    /// The next `len` bytes.
    #[inline]
    pub fn bytes(&mut self, len: usize) -> Result<&'a [u8], Error> {
        self.rest
            .split_off(..len)
            .ok_or_else(|| self.error(ErrorKind::Truncated))
    }

    /// A cursor over the next `len` bytes, which keeps their offsets.
    #[inline]
    pub fn take(&mut self, len: usize) -> Result<Self, Error> {
        let offset = self.offset();
        Ok(Self::at(self.bytes(len)?, offset))
    }

    /// The next `N` bytes.
    #[inline]
    pub fn array<const N: usize>(&mut self) -> Result<[u8; N], Error> {
        let (head, rest) = self
            .rest
            .split_first_chunk()
            .ok_or_else(|| self.error(ErrorKind::Truncated))?;
        self.rest = rest;
        Ok(*head)
    }

    /// One byte.
    #[inline]
    pub fn u8(&mut self) -> Result<u8, Error> {
        self.array().map(u8::from_le_bytes)
    }

    /// Two bytes.
    #[inline]
    pub fn u16(&mut self) -> Result<u16, Error> {
        self.array().map(u16::from_le_bytes)
    }

    /// Four bytes.
    #[inline]
    pub fn u32(&mut self) -> Result<u32, Error> {
        self.array().map(u32::from_le_bytes)
    }

    /// Eight bytes.
    #[inline]
    pub fn u64(&mut self) -> Result<u64, Error> {
        self.array().map(u64::from_le_bytes)
    }

    /// An unsigned LEB128 number.
    #[inline(always)]
    pub fn uleb(&mut self) -> Result<u64, Error> {
        match *self.rest {
            [low @ ..0x80, ref rest @ ..] => {
                self.rest = rest;
                Ok(low.into())
            }
            [low, high @ ..0x80, ref rest @ ..] => {
                self.rest = rest;
                Ok(u64::from(low & 0x7f) | u64::from(high) << 7)
            }
            _ => self.long_uleb(),
        }
    }

    #[inline]
    fn long_uleb(&mut self) -> Result<u64, Error> {
        let mut value = 0;
        for (index, &byte) in self.rest.iter().enumerate() {
            if index == 9 && byte > 1 {
                return Err(self.error(ErrorKind::Overflow));
            }
            value |= u64::from(byte & 0x7f) << (7 * index);
            if byte < 0x80 {
                self.rest = &self.rest[index + 1..];
                return Ok(value);
            }
        }
        Err(self.error(ErrorKind::Truncated))
    }

    /// An unsigned LEB128 number that must fit 32 bits.
    #[inline(always)]
    pub fn uleb32(&mut self) -> Result<u32, Error> {
        let start = self.clone();
        u32::try_from(self.uleb()?).map_err(|_| start.error(ErrorKind::Overflow))
    }

    /// The bytes up to the next NUL, which is passed over.
    #[inline]
    pub fn c_str(&mut self) -> Result<&'a [u8], Error> {
        let len = memchr::memchr(0, self.rest).ok_or_else(|| self.error(ErrorKind::Truncated))?;
        Ok(&self.bytes(len + 1)?[..len])
    }

    /// Checks that `count` items of at least `item_size` bytes each can still follow, so that it
    /// is safe to allocate for them.
    #[inline]
    pub fn check_count(&self, count: u64, item_size: usize) -> Result<usize, Error> {
        match count.checked_mul(item_size.max(1) as u64) {
            Some(size) if size <= self.rest.len() as u64 => Ok(count as usize),
            _ => Err(self.error(ErrorKind::Count(count))),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::leb128;

    #[test]
    fn errors_carry_the_offset_in_the_file() {
        let mut cursor = Cursor::at(&[1, 2, 3, 4, 5], 100);
        assert_eq!(cursor.u16(), Ok(0x201));
        assert_eq!(cursor.take(2).unwrap().u32().unwrap_err().offset(), 102);
        assert_eq!(
            cursor.check_count(u64::MAX, 2).unwrap_err().kind(),
            &ErrorKind::Count(u64::MAX)
        );
        assert_eq!(cursor.c_str().unwrap_err().kind(), &ErrorKind::Truncated);
    }

    #[test]
    fn leb128_past_64_bits_is_refused() {
        assert_eq!(
            Cursor::new(&[0xff; 11]).uleb().unwrap_err().kind(),
            &ErrorKind::Overflow
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn leb128_round_trips(bits: u64, shift in 0..64_u32) {
            let (value, mut bytes) = (bits >> shift, Vec::new());
            leb128::push(&mut bytes, value);
            prop_assert_eq!(Cursor::new(&bytes).uleb(), Ok(value));
            prop_assert!(Cursor::new(&bytes[..bytes.len() - 1]).uleb().is_err());
        }
    }
}
