//! Instruction boundaries, decoded one symbol at a time.

mod aarch64;
mod decoded;
mod instruction;
mod x86;

use std::cell::OnceCell;
use std::ops::Range;

use crate::Architecture;
use crate::symbols::Symbols;
use decoded::Decoded;
pub use instruction::{Flow, Instruction, Work};

/// The instruction that `bytes` start with, if they lie at `address`.
pub fn decode_instruction(
    architecture: Architecture,
    bytes: &[u8],
    address: u64,
) -> Option<Instruction> {
    // This also keeps the end of the longest instruction from overflowing.
    address.checked_add(16)?;
    decode(architecture, bytes, address..address + 1)
        .first()
        .copied()
}

fn decode(architecture: Architecture, bytes: &[u8], range: Range<u64>) -> Vec<Instruction> {
    match architecture {
        Architecture::X86_64 => x86::decode(bytes, range),
        Architecture::Aarch64 => aarch64::decode(bytes, range),
    }
}

/// The bytes from one symbol to the next.
struct Piece<'a> {
    start: u64,
    end: u64,
    /// Runs on to the end of the section, since the last instruction may cross `end`.
    bytes: &'a [u8],
    instructions: OnceCell<Decoded>,
}

pub(crate) struct Code<'a> {
    architecture: Architecture,
    pieces: Vec<Piece<'a>>,
    /// The span of all code is cut into about as many equal buckets as there are pieces. This has
    /// the first piece that ends after each bucket's start, and ends with the number of pieces.
    buckets: Vec<usize>,
    bucket_bits: u32,
}

impl<'a> Code<'a> {
    pub(crate) fn new(
        architecture: Architecture,
        sections: &[(u64, &'a [u8])],
        symbols: &Symbols<'_>,
    ) -> Self {
        let mut sections = sections.to_vec();
        sections.sort_by_key(|section| section.0);
        let mut pieces = Vec::new();
        let mut starts = symbols.all.iter().map(|symbol| symbol.address).peekable();
        for (address, bytes) in sections {
            let limit = address + bytes.len() as u64;
            while let Some(start) = starts.next_if(|&start| start < limit) {
                let end = starts.peek().map_or(limit, |&next| next.min(limit));
                if start >= address && end > start {
                    let bytes = &bytes[(start - address) as usize..];
                    pieces.push(Piece {
                        start,
                        end,
                        bytes,
                        instructions: OnceCell::new(),
                    });
                }
            }
        }
        let mut code = Self {
            architecture,
            pieces,
            buckets: Vec::new(),
            bucket_bits: 0,
        };
        code.fill_buckets();
        code
    }

    fn fill_buckets(&mut self) {
        let span = self.span();
        let mean_size = (span.end - span.start) / self.pieces.len().max(1) as u64;
        self.bucket_bits = mean_size.max(1).ilog2();
        for (index, piece) in self.pieces.iter().enumerate() {
            let last_bucket = (piece.end - 1 - span.start) >> self.bucket_bits;
            self.buckets.resize(last_bucket as usize + 1, index);
        }
        self.buckets.push(self.pieces.len());
    }

    #[inline]
    pub(crate) fn span(&self) -> Range<u64> {
        self.pieces.first().map_or(0, |p| p.start)..self.pieces.last().map_or(0, |p| p.end)
    }

    /// How many pieces end at or before `address`.
    #[inline]
    fn pieces_before(&self, address: u64) -> usize {
        let bucket = address.saturating_sub(self.span().start) >> self.bucket_bits;
        let bucket = usize::try_from(bucket).unwrap_or(usize::MAX);
        match self.buckets.get(bucket..) {
            Some(&[first, last, ..]) => {
                first + self.pieces[first..last].partition_point(|piece| piece.end <= address)
            }
            _ => self.pieces.len(),
        }
    }

    #[inline]
    fn decoded<'s>(&self, piece: &'s Piece<'a>) -> &'s Decoded {
        piece.instructions.get_or_init(|| {
            let range = piece.start..piece.end;
            Decoded::new(decode(self.architecture, piece.bytes, range.clone()), range)
        })
    }

    /// The instruction that starts at `address`.
    pub(crate) fn at(&self, address: u64) -> Option<Instruction> {
        let piece = self.pieces.get(self.pieces_before(address))?;
        if address < piece.start {
            return None;
        }
        let next = self.decoded(piece).split_at(address).1.first()?;
        (next.address == address).then_some(*next)
    }

    /// The instructions that start in `range`.
    pub(crate) fn within(&self, range: Range<u64>) -> impl Iterator<Item = Instruction> {
        let Range { start, end } = range;
        self.pieces[self.pieces_before(start)..]
            .iter()
            .take_while(move |piece| piece.start < end)
            .flat_map(move |piece| self.decoded(piece).split_at(start).1)
            .take_while(move |instruction| instruction.address < end)
            .copied()
    }

    /// The last instruction that starts before `address`.
    pub(crate) fn before(&self, address: u64) -> Option<Instruction> {
        let (ended, rest) = self.pieces.split_at(self.pieces_before(address));
        let piece = match rest.first() {
            Some(piece) if piece.start < address => piece,
            _ => ended.last()?,
        };
        self.decoded(piece).split_at(address).0.last().copied()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// Code whose pieces have these gaps before them and these lengths. Each is a run of `xor`.
    fn code_of(layout: &[(u64, u64)]) -> Code<'static> {
        let mut code = Code {
            architecture: Architecture::X86_64,
            pieces: Vec::new(),
            buckets: Vec::new(),
            bucket_bits: 0,
        };
        for &(gap, length) in layout {
            let start = code.span().end + gap;
            code.pieces.push(Piece {
                start,
                end: start + length,
                bytes: [[0x31, 0xc0]; 200].as_flattened(),
                instructions: OnceCell::new(),
            });
        }
        code.fill_buckets();
        code
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 32, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn look_ups_agree_with_a_search_of_the_listing(
            layout in prop::collection::vec((prop_oneof![Just(0), 0..300_u64], 1..200_u64), 0..8),
        ) {
            let code = code_of(&layout);
            let pieces = code.pieces.iter();
            let all: Vec<u64> = pieces.flat_map(|piece| (piece.start..piece.end).step_by(2)).collect();
            for address in (0..code.span().end + 70).chain([u64::MAX]) {
                let (before, rest) = all.split_at(all.partition_point(|&start| start < address));
                let start = |found: Option<Instruction>| found.map(|found| found.address);
                prop_assert_eq!(start(code.before(address)), before.last().copied());
                prop_assert_eq!(start(code.within(address..u64::MAX).next()), rest.first().copied());
                prop_assert_eq!(code.at(address).is_some(), rest.first() == Some(&address));
            }
        }
    }
}
