//! Just enough of the bytecode to find the call sites that inline caches belong to.

use crate::tables::cursor_at;

/// An `invoke-virtual` or `invoke-interface`, or the range form of either.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct VirtualCall {
    /// Where it is in its method, in 16-bit units.
    pub pc: u32,
    /// The method id that it names.
    pub method: u16,
}

/// The instructions of the code item at `offset`.
fn instructions(file: &[u8], offset: u32) -> Option<&[[u8; 2]]> {
    let mut item = cursor_at(file, offset).ok()?;
    item.bytes(12).ok()?;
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

pub(crate) fn virtual_calls(file: &[u8], offset: u32) -> Vec<VirtualCall> {
    let code = instructions(file, offset).unwrap_or_default();
    let (mut calls, mut rest) = (Vec::new(), code);
    while let Some(next) = length(rest).and_then(|units| rest.get(usize::try_from(units).ok()?..)) {
        if let [[0x6e | 0x72 | 0x74 | 0x78, _], method, ..] = *rest {
            calls.push(VirtualCall {
                pc: (code.len() - rest.len()) as u32,
                method: u16::from_le_bytes(method),
            });
        }
        rest = next;
    }
    calls
}
