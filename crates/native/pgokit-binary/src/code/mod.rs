//! Instruction boundaries, decoded one symbol at a time.

mod aarch64;
mod x86;

use std::cell::OnceCell;
use std::ops::Range;

use crate::Architecture;
use crate::symbols::Symbols;

/// What an instruction does to the flow of control.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Flow {
    /// Goes on to the next instruction.
    Next,
    /// Calls a function; the target is known if the call is direct.
    Call(Option<u64>),
    /// Returns to the caller.
    Return,
    /// Always jumps; the target is known if the jump is direct.
    Jump(Option<u64>),
    /// Jumps to the target or goes on.
    Branch(u64),
    /// Stops the program.
    Trap,
}

/// The kind of work that dominates an instruction's time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Work {
    /// None: padding.
    Padding,
    /// Simple arithmetic on registers.
    Simple,
    /// Reading or writing memory.
    Memory,
    /// Tens of cycles: division, a square root, an atomic update or a string operation.
    Slow,
}

/// One machine instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Instruction {
    /// Where it starts.
    pub address: u64,
    /// Its length in bytes.
    pub size: u8,
    /// Where control goes next.
    pub flow: Flow,
    /// What it spends its time on.
    pub work: Work,
}

impl Instruction {
    /// The address just past it.
    pub fn end(&self) -> u64 {
        self.address + u64::from(self.size)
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
        piece.instructions.get_or_init(|| {
            let decode = match self.architecture {
                Architecture::X86_64 => x86::decode,
                Architecture::Aarch64 => aarch64::decode,
            };
            decode(piece.bytes, piece.start..piece.end).into()
        })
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
