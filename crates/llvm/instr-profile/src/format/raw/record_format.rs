//! Where the fields of a raw record are. It is the C struct `__llvm_profile_data`, with each field
//! aligned to its size and the whole to 8 bytes:
//!
//! ```text
//! u64 key, u64 hash, pointer to counters, pointer to uniform counters (11), pointer to bitmap (9),
//! function address, pointer to values, u32 counters, u16 sites of each kind (two kinds; three from
//! version 10), u16 wave size (11), u32 bitmap bytes (9)
//! ```

use crate::format::bytes::Endian;

const COUNTER_POINTER: usize = 16;

/// The version and the target of a raw profile.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct RecordFormat {
    pub(crate) version: u32,
    pub(crate) endian: Endian,
    /// 4 or 8.
    pub(crate) pointer_size: usize,
}

/// The fields of a record that are the same in every run.
pub(crate) struct RawRecord {
    pub(crate) key: u64,
    pub(crate) hash: u64,
    pub(crate) counter_pointer: u64,
    pub(crate) bitmap_pointer: u64,
    pub(crate) counters: usize,
    pub(crate) bitmap_bytes: usize,
    pub(crate) sites: [usize; 3],
}

impl RecordFormat {
    pub(crate) fn has_bitmaps(self) -> bool {
        self.version >= 9
    }

    pub(crate) fn has_vtables(self) -> bool {
        self.version >= 10
    }

    pub(crate) fn has_uniform_counters(self) -> bool {
        self.version >= 11
    }

    /// Whether pointers are relative to their own record, rather than addresses.
    pub(crate) fn has_relative_pointers(self) -> bool {
        self.version >= 8
    }

    pub(crate) fn value_kinds(self) -> usize {
        if self.has_vtables() { 3 } else { 2 }
    }

    /// The offset of the function's address.
    pub(super) fn address_offset(self) -> usize {
        let pointers =
            1 + usize::from(self.has_bitmaps()) + usize::from(self.has_uniform_counters());
        COUNTER_POINTER + pointers * self.pointer_size
    }

    fn counters_offset(self) -> usize {
        self.address_offset() + 2 * self.pointer_size
    }

    fn bitmap_bytes_offset(self) -> usize {
        self.counters_offset() + 4 + (2 * self.value_kinds()).next_multiple_of(4)
    }

    pub(crate) fn size(self) -> usize {
        let end = self.bitmap_bytes_offset() + if self.has_bitmaps() { 4 } else { 0 };
        end.next_multiple_of(8)
    }

    #[inline]
    pub(super) fn pointer(self, bytes: &[u8]) -> u64 {
        match self.pointer_size {
            8 => self.endian.number::<8>(bytes),
            _ => self.endian.number::<4>(bytes),
        }
    }

    /// `address`, wrapped to the width of a pointer.
    #[inline]
    pub(super) fn wrapped(self, address: u64) -> u64 {
        address & u64::MAX >> (64 - 8 * self.pointer_size)
    }

    pub(super) fn counter_pointer(self, record: &[u8]) -> u64 {
        self.pointer(&record[COUNTER_POINTER..])
    }

    /// Decodes a record of [`size`](Self::size) bytes.
    pub(crate) fn decode(self, record: &[u8]) -> RawRecord {
        let counters = self.counters_offset();
        let mut decoded = RawRecord {
            key: self.endian.number::<8>(record),
            hash: self.endian.number::<8>(&record[8..]),
            counter_pointer: self.counter_pointer(record),
            bitmap_pointer: 0,
            counters: self.endian.number::<4>(&record[counters..]) as usize,
            bitmap_bytes: 0,
            sites: [0; 3],
        };
        for (kind, sites) in decoded.sites[..self.value_kinds()].iter_mut().enumerate() {
            *sites = self.endian.number::<2>(&record[counters + 4 + 2 * kind..]) as usize;
        }
        if self.has_bitmaps() {
            decoded.bitmap_pointer =
                self.pointer(&record[self.address_offset() - self.pointer_size..]);
            decoded.bitmap_bytes =
                self.endian
                    .number::<4>(&record[self.bitmap_bytes_offset()..]) as usize;
        }
        decoded
    }

    /// A record with all bits set that are the same in every run of a program.
    pub(super) fn constant_bits(self, uses_bitmaps: bool) -> Vec<u8> {
        let mut mask = vec![0xff; self.size()];
        mask[COUNTER_POINTER..self.counters_offset()].fill(0);
        if self.has_relative_pointers() {
            mask[COUNTER_POINTER..][..self.pointer_size].fill(0xff);
        }
        if uses_bitmaps {
            mask[self.address_offset() - self.pointer_size..self.address_offset()].fill(0xff);
        }
        mask
    }
}
