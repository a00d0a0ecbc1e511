//! Just enough of the bytecode to find a method's calls and its extent.

use std::ops::Range;

use crate::header::cursor_at;

/// How a call finds its target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CallKind {
    /// By the receiver's class: `invoke-virtual` or `invoke-interface`. These have inline caches.
    Virtual,
    /// By name alone: `invoke-static`, `invoke-direct` or `invoke-super`.
    Direct,
}

/// An `invoke-` instruction, or its range form.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Call {
    /// Where it is in its method, in 16-bit units.
    pub pc: u32,
    /// The method id that it names.
    pub method: u16,
    /// How it finds its target.
    pub kind: CallKind,
}

/// The bytes of a `code_item` before its instructions. The last four are their length.
const CODE_HEADER_SIZE: usize = 16;

/// The instructions of the code item at `offset`.
fn instructions(file: &[u8], offset: u32) -> Option<&[[u8; 2]]> {
    let mut item = cursor_at(file, offset).ok()?;
    item.bytes(CODE_HEADER_SIZE - 4).ok()?;
    let units = item.u32().ok()? as usize;
    item.rest().as_chunks().0.get(..units)
}

/// The length in units of the instruction or data block that `code` starts with.
fn length(code: &[[u8; 2]]) -> Option<u64> {
    let unit = |at: usize| {
        code.get(at)
            .map(|&unit| u64::from(u16::from_le_bytes(unit)))
    };
    Some(match *code.first()? {
        // The tables of packed-switch, sparse-switch and fill-array-data lie among the instructions.
        [0x00, 1] => 4 + 2 * unit(1)?,
        [0x00, 2] => 2 + 4 * unit(1)?,
        [0x00, 3] => 4 + (unit(1)? * (unit(2)? | unit(3)? << 16)).div_ceil(2),
        [opcode, _] => match opcode {
            0x18 => 5,
            0xfa | 0xfb => 4,
            0x03 | 0x06 | 0x09 | 0x14 | 0x17 | 0x1b | 0x24..=0x26 | 0x2a..=0x2c => 3,
            0x6e..=0x72 | 0x74..=0x78 | 0xfc | 0xfd => 3,
            0x02 | 0x05 | 0x08 | 0x13 | 0x15 | 0x16 | 0x19 | 0x1a | 0x1c | 0x1f | 0x20 | 0x22
            | 0x23 => 2,
            0x29 | 0x2d..=0x3d | 0x44..=0x6d | 0x90..=0xaf | 0xd0..=0xe2 | 0xfe | 0xff => 2,
            _ => 1,
        },
    })
}

/// Where the header and instructions of the code item at `offset` are in the file.
pub(crate) fn extent(file: &[u8], offset: u32) -> Option<Range<u32>> {
    let size = CODE_HEADER_SIZE + 2 * instructions(file, offset)?.len();
    Some(offset..offset.saturating_add(size as u32))
}

pub(crate) fn calls(file: &[u8], offset: u32) -> Vec<Call> {
    let code = instructions(file, offset).unwrap_or_default();
    let mut calls = Vec::new();
    let mut pc = 0;
    while let Some(units) = length(&code[pc..])
        && units <= (code.len() - pc) as u64
    {
        let [opcode, _] = code[pc];
        let kind = match opcode {
            0x6e | 0x72 | 0x74 | 0x78 => Some(CallKind::Virtual),
            0x6f..=0x71 | 0x75..=0x77 => Some(CallKind::Direct),
            _ => None,
        };
        if let Some(kind) = kind {
            calls.push(Call {
                pc: pc as u32,
                method: u16::from_le_bytes(code[pc + 1]),
                kind,
            });
        }
        pc += units as usize;
    }
    calls
}
