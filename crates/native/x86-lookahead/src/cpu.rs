//! The state of the interpreted processor, and access to operands.

use iced_x86::ConditionCode;

use crate::memory::{Memory, Pages, mask};
use crate::op::{Op, Operand, Place};

pub(crate) const RAX: usize = 0;
pub(crate) const RCX: usize = 1;
pub(crate) const RDX: usize = 2;
pub(crate) const RSP: usize = 4;
pub(crate) const RBP: usize = 5;
pub(crate) const RSI: usize = 6;
pub(crate) const RDI: usize = 7;

#[derive(Clone, Copy, Default)]
pub(crate) struct Flags {
    pub(crate) carry: bool,
    pub(crate) zero: bool,
    pub(crate) sign: bool,
    pub(crate) overflow: bool,
    /// The parity flag is set if this has an even number of bits.
    pub(crate) low_byte: u8,
}

impl Flags {
    pub(crate) fn from_rflags(rflags: u64) -> Self {
        let bit = |index: u32| rflags >> index & 1 != 0;
        Self {
            carry: bit(0),
            low_byte: (!bit(2)).into(),
            zero: bit(6),
            sign: bit(7),
            overflow: bit(11),
        }
    }

    pub(crate) fn to_rflags(self) -> u64 {
        let parity = self.low_byte.count_ones().is_multiple_of(2);
        u64::from(self.carry)
            | u64::from(parity) << 2
            | u64::from(self.zero) << 6
            | u64::from(self.sign) << 7
            | u64::from(self.overflow) << 11
    }
}

/// The contents of a vector register.
#[derive(Clone, Copy, Default)]
pub(crate) struct Value {
    pub(crate) bytes: [u8; 32],
    /// A bit for each byte whose value is not known.
    pub(crate) unknown: u32,
}

pub(crate) struct Cpu<M> {
    pub(crate) next: u64,
    /// The sixteen in the order of their encoding, then those that [`op`](crate::op) adds.
    pub(crate) registers: [u64; 32],
    pub(crate) vectors: [Value; 16],
    pub(crate) flags: Flags,
    pub(crate) memory: Pages<M>,
}

impl<M: Memory> Cpu<M> {
    #[inline]
    pub(crate) fn holds(&self, condition: ConditionCode) -> bool {
        use ConditionCode::*;
        let Flags {
            carry,
            zero,
            sign,
            overflow,
            low_byte,
        } = self.flags;
        match condition {
            e | ne => zero == (condition == e),
            b | ae => carry == (condition == b),
            be | a => (carry || zero) == (condition == be),
            l | ge => (sign != overflow) == (condition == l),
            le | g => (zero || sign != overflow) == (condition == le),
            s | ns => sign == (condition == s),
            o | no => overflow == (condition == o),
            _ => low_byte.count_ones().is_multiple_of(2) == (condition == p),
        }
    }

    #[inline]
    pub(crate) fn address(&self, op: &Op) -> u64 {
        let register = |index: u8| self.registers[usize::from(index) % 32];
        let offset = register(op.index)
            .wrapping_mul(op.scale.into())
            .wrapping_add(op.displacement);
        register(op.segment)
            .wrapping_add(register(op.base))
            .wrapping_add(offset)
    }

    /// An integer operand's value.
    #[inline(always)]
    pub(crate) fn get(&mut self, op: &Op, operand: Operand) -> Option<u64> {
        match operand.place {
            Place::Register(index) => {
                Some(self.registers[usize::from(index) % 32] & mask(operand.size))
            }
            Place::Immediate => Some(op.immediate),
            Place::Memory => self.memory.load(self.address(op), operand.size.min(8)),
            Place::SecondByte(index) => Some(self.registers[usize::from(index) % 32] >> 8 & 0xff),
            Place::Vector(_) => None,
        }
    }

    #[inline(always)]
    pub(crate) fn set(&mut self, op: &Op, operand: Operand, value: u64) -> Option<()> {
        match operand.place {
            Place::Register(index) => self.set_register(index.into(), operand.size, value),
            Place::Memory => self.memory.store(self.address(op), operand.size, value)?,
            Place::SecondByte(index) => {
                let register = &mut self.registers[usize::from(index) % 32];
                *register = *register & !0xff00 | (value & 0xff) << 8;
            }
            Place::Vector(_) | Place::Immediate => return None,
        }
        Some(())
    }

    /// Writing four bytes clears the rest of a register; writing fewer keeps it.
    #[inline]
    pub(crate) fn set_register(&mut self, index: usize, size: u8, value: u64) {
        let register = &mut self.registers[index % 32];
        let kept = if size < 4 { *register & !mask(size) } else { 0 };
        *register = kept | value & mask(size);
    }
}
