//! The direct calls of the whole binary, found without decoding it.

use foldhash::HashSet;

use super::tables::Binary;
use crate::Architecture;

impl Binary<'_> {
    /// Each direct call or jump to the start of a symbol, as that start and an address within the
    /// instruction. Sorted. On x86-64 other bytes that look like one are listed too, though seldom.
    pub fn direct_calls(&self) -> Vec<(u64, u64)> {
        let starts: HashSet<u64> = self.symbols().iter().map(|s| s.address).collect();
        let span = self.code_span();
        let bytes = self.bytes_at(span.start).unwrap_or_default();
        let bytes = &bytes[..bytes.len().min((span.end - span.start) as usize)];
        let mut calls = Vec::new();
        let mut add = |at: usize, offset: i64| {
            let site = span.start + at as u64;
            let target = site.wrapping_add_signed(offset);
            if starts.contains(&target) {
                calls.push((target, site));
            }
        };
        match self.architecture() {
            // `call rel32` and `jmp rel32`, whose offsets count from their end.
            Architecture::X86_64 => {
                for at in memchr::memchr2_iter(0xe8, 0xe9, bytes) {
                    if let Some(&offset) = bytes[at + 1..].first_chunk() {
                        add(at, i64::from(i32::from_le_bytes(offset)) + 5);
                    }
                }
            }
            // `bl` and `b`, which end in an offset of 26 bits, in words.
            Architecture::Aarch64 => {
                for (index, &word) in bytes.as_chunks().0.iter().enumerate() {
                    let word = u32::from_le_bytes(word);
                    if word & 0x7c00_0000 == 0x1400_0000 {
                        add(4 * index, i64::from((word << 6) as i32 >> 4));
                    }
                }
            }
        }
        calls.sort_unstable();
        calls
    }
}
