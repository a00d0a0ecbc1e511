//! Running vector instructions, on values that may be partly unknown.

use crate::cpu::{Cpu, Flags, Value};
use crate::memory::{Memory, mask, signed};
use crate::op::{Op, Operand, Place};
use crate::vector_table::{Vector, all_if};

type Bytes = [u8; 32];

fn lane(bytes: &Bytes, size: u8, index: usize) -> u64 {
    let lane = bytes.chunks(size.into()).nth(index).unwrap_or_default();
    lane.iter()
        .rev()
        .fold(0, |value, &byte| value << 8 | u64::from(byte))
}

fn set_lane(bytes: &mut Bytes, size: u8, index: usize, value: u64) {
    let lane = bytes.chunks_mut(size.into()).nth(index).unwrap_or_default();
    for (byte, new) in lane.iter_mut().zip(value.to_le_bytes()) {
        *byte = new;
    }
}

fn float(bytes: &Bytes, size: u8, index: usize) -> f64 {
    let bits = lane(bytes, size, index);
    if size == 4 {
        f32::from_bits(bits as u32).into()
    } else {
        f64::from_bits(bits)
    }
}

/// Single precision comes out right too: a double has more than twice its digits.
fn float_bits(value: f64, size: u8) -> u64 {
    if size == 4 {
        (value as f32).to_bits().into()
    } else {
        value.to_bits()
    }
}

/// A bit for each of the first `size` bytes.
fn first_bytes(size: u8) -> u32 {
    !u32::MAX.unbounded_shl(size.into())
}

/// An instruction with its operands sorted out.
struct Shape {
    action: Vector,
    target: Operand,
    /// The last source. A first one, if there is any, is a register like the target.
    source: Operand,
    selector: usize,
}

fn is_register(operand: Operand) -> bool {
    matches!(operand.place, Place::Vector(_))
}

impl<M: Memory> Cpu<M> {
    fn get_vector(&mut self, op: &Op, operand: Operand) -> Option<Value> {
        let mut value = Value::default();
        match operand.place {
            Place::Vector(index) => value = self.vectors[usize::from(index) % 16],
            Place::Memory => {
                let address = self.address(op);
                self.memory
                    .read(address, &mut value.bytes[..operand.size.into()])?;
                value.unknown = self.memory.unknown_bytes(address, operand.size.into());
            }
            _ => set_lane(&mut value.bytes, 8, 0, self.get(op, operand)?),
        }
        value.unknown &= first_bytes(operand.size);
        Some(value)
    }

    fn set_vector(&mut self, op: &Op, operand: Operand, value: &Value) -> Option<()> {
        let written = &value.bytes[..operand.size.into()];
        let unknown = value.unknown & first_bytes(operand.size);
        match operand.place {
            Place::Vector(index) => {
                let register = &mut self.vectors[usize::from(index) % 16];
                if op.is_vex {
                    *register = Value::default();
                }
                register.bytes[..written.len()].copy_from_slice(written);
                register.unknown = register.unknown & !first_bytes(operand.size) | unknown;
                Some(())
            }
            Place::Memory => self.memory.write(self.address(op), written, unknown),
            _ if unknown != 0 => None,
            _ => self.set(op, operand, lane(&value.bytes, 8, 0)),
        }
    }

    #[inline(never)]
    pub(crate) fn vector(&mut self, action: Vector, op: &Op) -> Option<()> {
        // The sources are the last two operands that are no immediate, in SSE as in AVX.
        let all = &op.operands[..op.count.into()];
        let operands = all
            .split(|operand| operand.place == Place::Immediate)
            .next()?;
        let target = operands[0];
        let [mut first, source] = operands.last_chunk().copied().unwrap_or([target; 2]);
        // With two operands, an AVX instruction does not read its target.
        if op.is_vex && operands.len() < 3 && !matches!(action, Vector::Compare(_)) {
            first = source;
        }
        let selector = op.immediate as usize & 255;
        match action {
            // The count is in a register.
            Vector::Shift(..) if operands.len() == all.len() => return None,
            // AVX has predicates beyond the eight of SSE.
            Vector::FloatMask(_) if selector >= 8 => return None,
            _ => {}
        }
        let a = self.get_vector(op, first)?;
        let b = self.get_vector(op, source)?;
        if let Vector::Compare(size) = action {
            return self.compare(&a, &b, size);
        }
        let shape = Shape {
            action,
            target,
            source,
            selector,
        };
        let mut result = Value {
            bytes: shape.compute(&a.bytes, &b.bytes)?,
            unknown: 0,
        };
        if a.unknown | b.unknown != 0 && !op.is_constant {
            result.unknown = shape.spread_unknown(a.unknown, b.unknown)?;
        }
        self.set_vector(op, target, &result)
    }

    fn compare(&mut self, a: &Value, b: &Value, size: u8) -> Option<()> {
        if (a.unknown | b.unknown) & first_bytes(size) != 0 {
            return None;
        }
        let order = float(&a.bytes, size, 0).partial_cmp(&float(&b.bytes, size, 0));
        self.flags = Flags {
            carry: order.is_none_or(|order| order.is_lt()),
            zero: order.is_none_or(|order| order.is_eq()),
            low_byte: order.is_some().into(),
            ..Flags::default()
        };
        Some(())
    }
}

/// `base` with its first `count` lanes of `size` bytes replaced.
fn fill(base: &Bytes, size: u8, count: u8, value: impl Fn(usize) -> u64) -> Bytes {
    let mut result = *base;
    for index in 0..count.into() {
        set_lane(&mut result, size, index, value(index));
    }
    result
}

impl Shape {
    fn compute(&self, a: &Bytes, b: &Bytes) -> Option<Bytes> {
        use Vector::*;
        let Self {
            action,
            target,
            source,
            selector,
        } = *self;
        let lanes = |size: u8| target.size.checked_div(size);
        Some(match action {
            Move { size, merges } => {
                let mut result = if merges && is_register(source) {
                    *a
                } else {
                    [0; 32]
                };
                result[..size.into()].copy_from_slice(&b[..size.into()]);
                result
            }
            MoveHalf { to, .. } if !is_register(target) => fill(a, 8, 1, |_| lane(b, 8, to)),
            MoveHalf { to, from } => {
                let mut result = *a;
                set_lane(&mut result, 8, to, lane(b, 8, from));
                result
            }
            Lanes(size, f) => fill(a, size, lanes(size)?, |i| {
                f(lane(a, size, i), lane(b, size, i), size)
            }),
            Shift(size, f) => fill(a, size, lanes(size)?, |i| {
                f(lane(b, size, i), selector as u32, size)
            }),
            Float(size, is_packed, f) => {
                let count = if is_packed { lanes(size)? } else { 1 };
                let value = |i| f(float(a, size, i), float(b, size, i), selector as u64);
                fill(a, size, count, |i| float_bits(value(i), size))
            }
            FloatMask(size) => {
                let x = float(a, size, 0);
                let y = float(b, size, 0);
                let tests = [x == y, x < y, x <= y, x.is_nan() || y.is_nan()];
                fill(a, size, 1, |_| {
                    all_if(tests[selector % 4] != (selector >= 4))
                })
            }
            Compare(_) => return None,
            FromInteger(size) => {
                let integer = signed(lane(b, 8, 0), source.size);
                // Going through a double would round twice.
                let value = if size == 4 {
                    (integer as f32).into()
                } else {
                    integer as f64
                };
                fill(a, size, 1, |_| float_bits(value, size))
            }
            Truncate(size) => {
                let value = float(b, size, 0).trunc();
                let lowest = !(mask(target.size) >> 1);
                let fits = value.abs() < lowest.wrapping_neg() as f64;
                fill(a, 8, 1, |_| if fits { value as i64 as u64 } else { lowest })
            }
            Convert { from, to } => fill(a, to, 1, |_| float_bits(float(b, from, 0), to)),
            Pick(size, pick) => {
                let half = usize::from(16 / size);
                fill(a, size, lanes(size)?, |i| {
                    let (is_from_second, index) = pick(i % half, half, selector);
                    let from = if is_from_second { b } else { a };
                    lane(from, size, i / half * half + index)
                })
            }
            SignBits(size) => {
                let tops = b[..source.size.into()].iter().rev().step_by(size.into());
                let bits = tops.fold(0, |bits, top| bits << 1 | u64::from(top >> 7));
                fill(a, 8, 1, |_| bits)
            }
            Broadcast(size) => fill(a, size, lanes(size)?, |_| lane(b, size, 0)),
            Extract(size) => fill(a, 8, 1, |_| {
                lane(b, size, selector % usize::from(16 / size))
            }),
            Insert(size) => {
                let mut result = *a;
                set_lane(
                    &mut result,
                    size,
                    selector % usize::from(16 / size),
                    lane(b, 8, 0),
                );
                result
            }
        })
    }

    /// Which bytes of the result are unknown, given those of the sources.
    fn spread_unknown(&self, a: u32, b: u32) -> Option<u32> {
        use Vector::*;
        // The first lane comes from `read` bytes of the sources, and the rest from `a`.
        let scalar = |read: u32, size: u8| match read {
            0 => a & !first_bytes(size),
            _ => a | first_bytes(size),
        };
        let by_lane = |sources: u32, size: u8| {
            let lanes = (0..32)
                .step_by(size.into())
                .map(|start| first_bytes(size) << start);
            lanes.filter(|lane| lane & sources != 0).sum()
        };
        Some(match self.action {
            Lanes(size, _) | Float(size, true, _) => by_lane(a | b, size),
            Shift(size, _) => by_lane(b, size),
            Float(size, false, _) | FloatMask(size) => scalar((a | b) & first_bytes(size), size),
            FromInteger(size) => scalar(b, size),
            Convert { from, to } => scalar(b & first_bytes(from), to),
            Truncate(size) => scalar(b & first_bytes(size), 8),
            SignBits(_) | Compare(_) => scalar(b, 8),
            // These only move bytes, so marks in their place end up where the bytes do.
            Move { .. } | MoveHalf { .. } | Pick(..) | Broadcast(_) | Extract(_) | Insert(_) => {
                let marks = |bits: u32| std::array::from_fn(|index| (bits >> index & 1) as u8);
                let moved = self.compute(&marks(a), &marks(b))?;
                moved
                    .iter()
                    .rev()
                    .fold(0, |bits, &mark| bits << 1 | u32::from(mark))
            }
        })
    }
}
