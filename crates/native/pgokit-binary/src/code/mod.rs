//! Instruction boundaries, decoded one symbol at a time.

mod aarch64;
mod instruction;
mod x86;

use std::cell::OnceCell;
use std::ops::Range;

use crate::Architecture;
use crate::symbols::Symbols;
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
    instructions: OnceCell<Box<[Instruction]>>,
}

pub(crate) struct Code<'a> {
    architecture: Architecture,
    pieces: Vec<Piece<'a>>,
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
        Self {
            architecture,
            pieces,
        }
    }

    pub(crate) fn span(&self) -> Range<u64> {
        self.pieces.first().map_or(0, |p| p.start)..self.pieces.last().map_or(0, |p| p.end)
    }

    fn decoded<'s>(&self, piece: &'s Piece<'a>) -> &'s [Instruction] {
        piece
            .instructions
            .get_or_init(|| decode(self.architecture, piece.bytes, piece.start..piece.end).into())
    }

    /// The instructions that start in `range`.
    pub(crate) fn within(&self, range: Range<u64>) -> impl Iterator<Item = Instruction> {
        let Range { start, end } = range;
        self.pieces[self.pieces.partition_point(|piece| piece.end <= start)..]
            .iter()
            .take_while(move |piece| piece.start < end)
            .flat_map(move |piece| {
                let all = self.decoded(piece);
                &all[all.partition_point(|instruction| instruction.address < start)..]
            })
            .take_while(move |instruction| instruction.address < end)
            .copied()
    }

    /// The last instruction that starts before `address`.
    pub(crate) fn before(&self, address: u64) -> Option<Instruction> {
        let pieces = &self.pieces[..self.pieces.partition_point(|piece| piece.start < address)];
        let all = self.decoded(pieces.last()?);
        all[..all.partition_point(|instruction| instruction.address < address)]
            .last()
            .copied()
    }
}
