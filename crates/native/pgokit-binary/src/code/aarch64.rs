//! AArch64 instructions. All are four bytes long, and a few masks tell the branches apart.

use std::ops::Range;

use super::instruction::{Flow, Instruction, Work};

pub(super) fn decode(bytes: &[u8], range: Range<u64>) -> Vec<Instruction> {
    let words = bytes
        .as_chunks::<4>()
        .0
        .iter()
        .map(|word| u32::from_le_bytes(*word));
    let decode = |(address, word)| Instruction {
        address,
        size: 4,
        flow: flow(word, address),
        work: work(word),
    };
    range.step_by(4).zip(words).map(decode).collect()
}

fn flow(word: u32, address: u64) -> Flow {
    // A signed count of words, `bits` wide, starting at bit `low`.
    let target = |low: u32, bits: u32| {
        let words = ((word << (32 - low - bits)) as i32) >> (32 - bits);
        address.wrapping_add_signed(i64::from(words) * 4)
    };
    let is = |mask: u32, value: u32| word & mask == value;
    if is(0xfc00_0000, 0x1400_0000) {
        Flow::Jump(Some(target(0, 26)))
    } else if is(0xfc00_0000, 0x9400_0000) {
        Flow::Call(Some(target(0, 26)))
    } else if is(0xff00_0000, 0x5400_0000) || is(0x7e00_0000, 0x3400_0000) {
        Flow::Branch(target(5, 19))
    } else if is(0x7e00_0000, 0x3600_0000) {
        Flow::Branch(target(5, 14))
    } else if is(0xfe1f_0000, 0xd61f_0000) {
        // Branches to a register, with or without pointer authentication.
        match word >> 21 & 7 {
            0 => Flow::Jump(None),
            1 => Flow::Call(None),
            _ => Flow::Return,
        }
    } else if is(0xffe0_001f, 0xd420_0000) || is(0xffff_0000, 0) {
        Flow::Trap
    } else {
        Flow::Next
    }
}

fn work(word: u32) -> Work {
    let is = |mask: u32, value: u32| word & mask == value;
    let divides = is(0x7fe0_f800, 0x1ac0_0800) || is(0xff20_fc00, 0x1e20_1800);
    if word == 0xd503_201f {
        Work::Padding
    } else if divides || is(0x3f20_0c00, 0x3820_0000) {
        Work::Slow
    } else if is(0x0a00_0000, 0x0800_0000) {
        Work::Memory
    } else {
        Work::Simple
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn branches() {
        let cases = [
            (0x17ff_ffff, Flow::Jump(Some(96))),  // b .-4
            (0x9400_0002, Flow::Call(Some(108))), // bl .+8
            (0x54ff_ffc1, Flow::Branch(92)),      // b.ne .-8
            (0xb400_0060, Flow::Branch(112)),     // cbz x0, .+12
            (0x3707_ffe0, Flow::Branch(96)),      // tbnz w0, #0, .-4
            (0xd61f_0100, Flow::Jump(None)),      // br x8
            (0xd63f_0100, Flow::Call(None)),      // blr x8
            (0xd73f_0909, Flow::Call(None)),      // blraa x8, x9
            (0xd65f_03c0, Flow::Return),          // ret
            (0xd65f_0bff, Flow::Return),          // retaa
            (0xd420_0020, Flow::Trap),            // brk #1
            (0x9100_0400, Flow::Next),            // add x0, x0, #1
        ];
        for (word, expected) in cases {
            assert_eq!(flow(word, 100), expected, "{word:#x}");
        }
    }
}
