//! The general-purpose instructions.

use iced_x86::Mnemonic::{self, *};

use crate::cpu::{Cpu, Flags, RAX, RBP, RDX, RSP};
use crate::memory::{Memory, mask, signed};
use crate::op::{Op, Place};

impl<M: Memory> Cpu<M> {
    /// Gives nothing if the instruction is unknown or would fault.
    #[inline]
    pub(crate) fn integer(&mut self, mnemonic: Mnemonic, op: &Op) -> Option<()> {
        let [target, source, ..] = op.operands;
        let size = target.size;
        let result = match mnemonic {
            Mov | Movzx => self.get(op, source)?,
            Movsx | Movsxd => signed(self.get(op, source)?, source.size) as u64,
            Lea => self.address(op),
            Add | Adc | Sub | Sbb | Cmp => {
                let a = self.get(op, target)?;
                let b = self.get(op, source)?;
                let carry = self.flags.carry && matches!(mnemonic, Adc | Sbb);
                let result = self.add(a, b, carry, !matches!(mnemonic, Add | Adc), size);
                if mnemonic == Cmp {
                    return Some(());
                }
                result
            }
            Test => {
                let result = self.get(op, target)? & self.get(op, source)?;
                self.logic(result, size);
                return Some(());
            }
            And | Or | Xor => {
                let a = self.get(op, target)?;
                let b = self.get(op, source)?;
                let result = match mnemonic {
                    And => a & b,
                    Or => a | b,
                    _ => a ^ b,
                };
                self.logic(result, size)
            }
            Inc | Dec => {
                let a = self.get(op, target)?;
                let carry = self.flags.carry;
                let result = self.add(a, 1, false, mnemonic == Dec, size);
                self.flags.carry = carry;
                result
            }
            Push if size == 8 => return self.get(op, target).and_then(|value| self.push(value)),
            Pop if size == 8 => self.pop()?,
            Call | Jmp => {
                self.next = self.get(op, target)?;
                return if mnemonic == Call {
                    self.push(op.next)
                } else {
                    Some(())
                };
            }
            Ret if op.count == 0 => return self.pop().map(|address| self.next = address),
            Nop | Endbr64 | Prefetcht0 | Prefetcht1 | Prefetcht2 | Prefetchnta | Prefetchw
            | Mfence | Sfence | Lfence => {
                return Some(());
            }
            _ => return self.rarer(mnemonic, op),
        };
        self.set(op, target, result)
    }

    #[inline(never)]
    fn rarer(&mut self, mnemonic: Mnemonic, op: &Op) -> Option<()> {
        let [target, source, third, _] = op.operands;
        let size = target.size;
        let rax = self.registers[RAX];
        let a = self.get(op, target)?;
        let b = self.get(op, source)?;
        let c = self.get(op, third)?;
        let bits = 8 * u32::from(size);
        let amount = |count: u64| count as u32 & if size == 8 { 63 } else { 31 };
        let result = match mnemonic {
            // On two bytes, the manuals leave some results of these undefined.
            Shld | Shrd | Bswap if size == 2 => return None,
            Shl | Sal | Shr | Sar | Rol | Ror | Shld | Shrd => self.shift(
                mnemonic,
                a,
                b,
                amount(if op.count == 3 { c } else { b }),
                size,
            ),
            Shlx => b << amount(c),
            Shrx => b >> amount(c),
            Sarx => (signed(b, size) >> amount(c)) as u64,
            Rorx => b >> amount(c) | b.unbounded_shl(bits - amount(c)),
            Not => !a,
            Neg => self.add(0, a, false, true, size),
            Imul if op.count > 1 => {
                let other = if op.count == 3 { c } else { a };
                let product = i128::from(signed(b, size)) * i128::from(signed(other, size));
                self.set_overflow(product != signed(product as u64, size).into());
                product as u64
            }
            Imul | Mul | Div | Idiv => return self.double_width(mnemonic, a, size),
            Bt | Bts | Btr | Btc if target.place != Place::Memory || b < bits.into() => {
                let bit = 1 << (b % u64::from(bits));
                self.flags.carry = a & bit != 0;
                match mnemonic {
                    Bts => a | bit,
                    Btr => a & !bit,
                    Btc => a ^ bit,
                    _ => return Some(()),
                }
            }
            Bsf | Bsr => {
                self.flags.zero = b == 0;
                match mnemonic {
                    _ if b == 0 => return Some(()),
                    Bsf => b.trailing_zeros().into(),
                    _ => b.ilog2().into(),
                }
            }
            Tzcnt | Lzcnt => {
                let zeros = if mnemonic == Tzcnt {
                    b.trailing_zeros().min(bits)
                } else {
                    b.leading_zeros() + bits - 64
                };
                self.flags.carry = b == 0;
                self.flags.zero = zeros == 0;
                zeros.into()
            }
            Popcnt => {
                let ones = self.logic(b.count_ones().into(), size);
                // It clears the parity flag, whatever the result.
                self.flags.low_byte = 1;
                ones
            }
            Andn => self.logic(!b & c, size),
            Bzhi => self.logic_with_carry(
                b & !u64::MAX.unbounded_shl(c as u32 & 255),
                c as u32 & 255 >= bits,
                size,
            ),
            Blsr => self.logic_with_carry(b & b.wrapping_sub(1), b == 0, size),
            Blsmsk => self.logic_with_carry(b ^ b.wrapping_sub(1), b == 0, size),
            Bswap => a.swap_bytes() >> (64 - bits),
            Movbe => b.swap_bytes() >> (64 - bits),
            Xchg | Xadd => {
                let result = if mnemonic == Xadd {
                    self.add(a, b, false, false, size)
                } else {
                    b
                };
                self.set(op, target, result)?;
                if source == target {
                    return Some(());
                }
                return self.set(op, source, a);
            }
            Cmpxchg if self.add(rax & mask(size), a, false, true, size) == 0 => b,
            _ => return self.implicit(mnemonic, a, size),
        };
        self.set(op, target, result)
    }

    /// Instructions whose results go to fixed registers.
    fn implicit(&mut self, mnemonic: Mnemonic, operand: u64, size: u8) -> Option<()> {
        let rax = self.registers[RAX];
        match mnemonic {
            Cmpxchg => self.set_register(RAX, size, operand),
            Cwde => self.set_register(RAX, 4, signed(rax, 2) as u64),
            Cdqe => self.set_register(RAX, 8, signed(rax, 4) as u64),
            Cdq => self.set_register(RDX, 4, (signed(rax, 4) >> 63) as u64),
            Cqo => self.set_register(RDX, 8, (signed(rax, 8) >> 63) as u64),
            Leave => {
                self.registers[RSP] = self.registers[RBP];
                self.registers[RBP] = self.pop()?;
            }
            Vzeroupper => {
                for vector in &mut self.vectors {
                    vector.bytes[16..].fill(0);
                    vector.unknown &= 0xffff;
                }
            }
            _ => return None,
        }
        Some(())
    }

    fn push(&mut self, value: u64) -> Option<()> {
        self.registers[RSP] = self.registers[RSP].wrapping_sub(8);
        self.memory.store(self.registers[RSP], 8, value)
    }

    fn pop(&mut self) -> Option<u64> {
        let value = self.memory.load(self.registers[RSP], 8)?;
        self.registers[RSP] = self.registers[RSP].wrapping_add(8);
        Some(value)
    }

    #[inline]
    fn logic(&mut self, result: u64, size: u8) -> u64 {
        self.logic_with_carry(result, false, size)
    }

    #[inline]
    fn logic_with_carry(&mut self, result: u64, carry: bool, size: u8) -> u64 {
        let value = signed(result, size);
        self.flags = Flags {
            carry,
            zero: value == 0,
            sign: value < 0,
            overflow: false,
            low_byte: result as u8,
        };
        result & mask(size)
    }

    fn set_overflow(&mut self, overflow: bool) {
        self.flags.carry = overflow;
        self.flags.overflow = overflow;
    }

    /// Subtraction is addition of the complement, with the carry inverted on both sides.
    #[inline]
    fn add(&mut self, a: u64, b: u64, carry: bool, subtract: bool, size: u8) -> u64 {
        let b = if subtract { !b & mask(size) } else { b };
        let sum = u128::from(a) + u128::from(b) + u128::from(carry != subtract);
        let result = self.logic_with_carry(sum as u64, (sum > mask(size).into()) != subtract, size);
        self.flags.overflow = signed((a ^ result) & (b ^ result), size) < 0;
        result
    }

    /// `fill` supplies the bits that a double shift moves in.
    fn shift(&mut self, mnemonic: Mnemonic, value: u64, fill: u64, amount: u32, size: u8) -> u64 {
        let bits = 8 * u32::from(size);
        let is_negative = |value: u64| signed(value, size) < 0;
        let left = |amount: u32, fill: u64| {
            value.unbounded_shl(amount) | fill.unbounded_shr(bits.wrapping_sub(amount))
        };
        let right = |amount: u32, fill: u64| {
            value.unbounded_shr(amount) | fill.unbounded_shl(bits.wrapping_sub(amount))
        };
        let (result, carry) = match mnemonic {
            _ if amount == 0 => return value,
            Rol | Ror => {
                let result = if mnemonic == Rol {
                    left(amount % bits, value)
                } else {
                    right(amount % bits, value)
                };
                self.flags.carry = if mnemonic == Rol {
                    result & 1 != 0
                } else {
                    is_negative(result)
                };
                return result;
            }
            Shl | Sal => (left(amount, 0), is_negative(left(amount - 1, 0))),
            Shld => (left(amount, fill), is_negative(left(amount - 1, 0))),
            Shrd => (right(amount, fill), right(amount - 1, 0) & 1 != 0),
            Shr => (right(amount, 0), right(amount - 1, 0) & 1 != 0),
            _ => (
                (signed(value, size) >> amount) as u64,
                signed(value, size) >> (amount - 1) & 1 != 0,
            ),
        };
        self.logic_with_carry(result, carry, size);
        self.flags.overflow = is_negative(result) != is_negative(value);
        result
    }

    /// Multiplication and division on `rdx:rax`.
    fn double_width(&mut self, mnemonic: Mnemonic, operand: u64, size: u8) -> Option<()> {
        // With one byte, the registers are others.
        if size == 1 {
            return None;
        }
        let bits = 8 * u32::from(size);
        let low = self.registers[RAX] & mask(size);
        let high = self.registers[RDX] & mask(size);
        let wide = |value: u64| i128::from(signed(value, size));
        let (low, high) = match mnemonic {
            Mul => {
                let product = u128::from(low) * u128::from(operand);
                self.set_overflow(product >> bits != 0);
                (product as u64, (product >> bits) as u64)
            }
            Imul => {
                let product = wide(low) * wide(operand);
                self.set_overflow(product != wide(product as u64));
                (product as u64, (product >> bits) as u64)
            }
            Div => {
                let dividend = u128::from(high) << bits | u128::from(low);
                let divisor = operand.into();
                let quotient = dividend.checked_div(divisor)?;
                if quotient >> bits != 0 {
                    return None;
                }
                (quotient as u64, (dividend % divisor) as u64)
            }
            _ => {
                let dividend = wide(high) << bits | i128::from(low);
                let divisor = wide(operand);
                let quotient = dividend.checked_div(divisor)?;
                if quotient != wide(quotient as u64) {
                    return None;
                }
                (quotient as u64, (dividend % divisor) as u64)
            }
        };
        self.set_register(RAX, size, low);
        self.set_register(RDX, size, high);
        Some(())
    }
}
