//! An x86-64 processor, as far as compiled code needs one to decide its branches.

use foldhash::HashMap;
use iced_x86::ConditionCode;

use super::decode::{self, Action, Op, Operand, Place};
use super::memory::{Memory, mask};
use crate::Branch;

pub(super) const RAX: usize = 0;
pub(super) const RCX: usize = 1;
pub(super) const RDX: usize = 2;
pub(super) const RSP: usize = 4;
pub(super) const RBP: usize = 5;
pub(super) const RSI: usize = 6;
pub(super) const RDI: usize = 7;

/// Decoded blocks by address.
pub(super) type Code = HashMap<u64, Box<[Op]>>;

#[derive(Clone, Copy, Default)]
pub(super) struct Flags {
    pub(super) carry: bool,
    pub(super) zero: bool,
    pub(super) sign: bool,
    pub(super) overflow: bool,
    /// The parity flag is set if this has an even number of bits.
    pub(super) low_byte: u8,
}

pub(super) struct Machine {
    pub(super) next: u64,
    /// The sixteen in the order of their encoding, then those that [`decode`] adds.
    pub(super) registers: [u64; 32],
    pub(super) vectors: [[u8; 32]; 16],
    /// A bit for each vector whose upper half has been written.
    pub(super) known_upper_halves: u16,
    pub(super) flags: Flags,
    pub(super) memory: Memory,
}

impl Machine {
    pub(super) fn new() -> Self {
        Self {
            next: 0,
            registers: [0; 32],
            vectors: [[0; 32]; 16],
            known_upper_halves: 0,
            flags: Flags::default(),
            memory: Memory::new(),
        }
    }

    /// Runs at least `limit` instructions, unless it meets one that it cannot run, such as a
    /// system call. Adds each taken branch to `branches`.
    pub(super) fn run(&mut self, code: &mut Code, limit: usize, branches: &mut Vec<Branch>) {
        let mut done = 0;
        while done < limit {
            let start = self.next;
            let block = match code.get(&start) {
                Some(block) => block,
                None => code
                    .entry(start)
                    .or_insert(decode::block(&mut self.memory, start)),
            };
            let Some(last) = block.last() else { return };
            self.next = last.next;
            if block.iter().try_for_each(|op| self.execute(op)).is_none() {
                return;
            }
            if self.next != last.next {
                branches.push(Branch {
                    from: last.address,
                    to: self.next,
                });
            }
            done += block.len();
        }
    }

    #[inline]
    fn execute(&mut self, op: &Op) -> Option<()> {
        let [target, source, ..] = op.operands;
        match op.action {
            Action::Integer(mnemonic) => self.integer(mnemonic, op),
            Action::Vector(action) => self.vector(action, op),
            Action::Branch => {
                self.next = if self.holds(op.condition) {
                    op.immediate
                } else {
                    op.next
                };
                Some(())
            }
            Action::Set => self.set(op, target, self.holds(op.condition).into()),
            Action::MoveIf => {
                let value = self.get(
                    op,
                    if self.holds(op.condition) {
                        source
                    } else {
                        target
                    },
                )?;
                self.set(op, target, value)
            }
            Action::Repeat(copies) => self.repeat(copies, op.immediate as u8),
        }
    }

    fn repeat(&mut self, copies: bool, size: u8) -> Option<()> {
        const MAX_ITEMS: u64 = 4096;
        for _ in 0..Some(self.registers[RCX]).filter(|&count| count <= MAX_ITEMS)? {
            let value = if copies {
                self.memory.load(self.registers[RSI], size)?
            } else {
                self.registers[RAX]
            };
            self.memory.store(self.registers[RDI], size, value)?;
            self.registers[RDI] += u64::from(size);
            self.registers[RSI] += u64::from(size) * u64::from(copies);
        }
        self.registers[RCX] = 0;
        Some(())
    }

    #[inline]
    fn holds(&self, condition: ConditionCode) -> bool {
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
    pub(super) fn address(&self, op: &Op) -> u64 {
        let register = |index: u8| self.registers[usize::from(index) % 32];
        let offset = register(op.index)
            .wrapping_mul(op.scale.into())
            .wrapping_add(op.displacement);
        register(op.segment)
            .wrapping_add(register(op.base))
            .wrapping_add(offset)
    }

    /// An operand's value, or the low eight bytes of it.
    #[inline(always)]
    pub(super) fn get(&mut self, op: &Op, operand: Operand) -> Option<u64> {
        match operand.place {
            Place::Register(index) => {
                Some(self.registers[usize::from(index) % 32] & mask(operand.size))
            }
            Place::Immediate => Some(op.immediate),
            Place::Memory => self.memory.load(self.address(op), operand.size.min(8)),
            Place::SecondByte(index) => Some(self.registers[usize::from(index) % 32] >> 8 & 0xff),
            Place::Vector(index) => self.vectors[usize::from(index) % 16]
                .first_chunk()
                .copied()
                .map(u64::from_le_bytes),
        }
    }

    #[inline(always)]
    pub(super) fn set(&mut self, op: &Op, operand: Operand, value: u64) -> Option<()> {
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
    pub(super) fn set_register(&mut self, index: usize, size: u8, value: u64) {
        let register = &mut self.registers[index % 32];
        let kept = if size < 4 { *register & !mask(size) } else { 0 };
        *register = kept | value & mask(size);
    }
}
