//! The SSE and AVX2 instructions that compilers and string routines use most.

use super::decode::{Op, Operand, Place};
use super::machine::{Flags, Machine};
use super::memory::{mask, signed};

type Bytes = [u8; 32];

/// What a vector instruction does. A number is the size of a lane, in bytes.
#[derive(Clone, Copy)]
pub(super) enum Vector {
    /// Copies this many bytes; from a register, `movss` and `movsd` keep the rest.
    Move {
        size: u8,
        merges: bool,
    },
    /// Moves eight bytes to or from one half of a register, from the given half of the source.
    MoveHalf {
        to: usize,
        from: usize,
    },
    Lanes(u8, fn(u64, u64, u8) -> u64),
    /// Shifts each lane by an immediate count.
    Shift(u8, fn(u64, u32, u8) -> u64),
    /// With the lane's size, whether all lanes take part, and the immediate as third argument.
    Float(u8, bool, fn(f64, f64, u64) -> f64),
    FloatMask(u8),
    Compare(u8),
    FromInteger(u8),
    Truncate(u8),
    Convert {
        from: u8,
        to: u8,
    },
    /// Gives each lane of a 16-byte half the lane that the function picks from the same half of
    /// the two sources, given its index, the lanes in a half and the immediate.
    Pick(u8, fn(usize, usize, usize) -> (bool, usize)),
    SignBits(u8),
    Broadcast(u8),
    Extract(u8),
    Insert(u8),
}

fn all_if(condition: bool) -> u64 {
    if condition { u64::MAX } else { 0 }
}

/// The action of an instruction, by its name without AVX's `v`.
pub(super) fn named(name: &str) -> Option<Vector> {
    use Vector::*;
    let (stem, last) = name.split_at_checked(name.len() - 1)?;
    let lane = "bwdq".find(last).map_or(0, |index| 1 << index);
    let float = if last == "s" { 4 } else { 8 };
    let packed = stem.ends_with('p');
    let low = |i: usize, _, _| (i % 2 == 1, i / 2);
    let high = |i: usize, lanes: usize, _| (i % 2 == 1, (lanes + i) / 2);
    Some(match (name, stem) {
        ("movaps" | "movups" | "movapd" | "movupd" | "movdqa" | "movdqu", _) => Move {
            size: 32,
            merges: false,
        },
        ("movd" | "movq", _) => Move {
            size: lane,
            merges: false,
        },
        (_, "movs") => Move {
            size: float,
            merges: true,
        },
        (_, "movlp") => MoveHalf { to: 0, from: 0 },
        ("movlhps", _) | (_, "movhp") => MoveHalf { to: 1, from: 0 },
        ("movhlps", _) => MoveHalf { to: 0, from: 1 },
        ("pxor", _) | (_, "xorp") => Lanes(8, |a, b, _| a ^ b),
        ("por", _) | (_, "orp") => Lanes(8, |a, b, _| a | b),
        ("pand", _) | (_, "andp") => Lanes(8, |a, b, _| a & b),
        ("pandn", _) | (_, "andnp") => Lanes(8, |a, b, _| !a & b),
        ("pmuludq", _) => Lanes(8, |a, b, _| (a & mask(4)) * (b & mask(4))),
        (_, "padd") => Lanes(lane, |a, b, _| a.wrapping_add(b)),
        (_, "psub") => Lanes(lane, |a, b, _| a.wrapping_sub(b)),
        (_, "pminu") => Lanes(lane, |a, b, _| a.min(b)),
        (_, "pmaxu") => Lanes(lane, |a, b, _| a.max(b)),
        (_, "pcmpeq") => Lanes(lane, |a, b, _| all_if(a == b)),
        (_, "pcmpgt") => Lanes(lane, |a, b, size| all_if(signed(a, size) > signed(b, size))),
        (_, "psll") => Shift(lane, |a, count, _| a.unbounded_shl(count)),
        (_, "psrl") => Shift(lane, |a, count, _| a.unbounded_shr(count)),
        (_, "psra") => Shift(lane, |a, count, size| {
            signed(a, size).unbounded_shr(count) as u64
        }),
        (_, "adds" | "addp") => Float(float, packed, |a, b, _| a + b),
        (_, "subs" | "subp") => Float(float, packed, |a, b, _| a - b),
        (_, "muls" | "mulp") => Float(float, packed, |a, b, _| a * b),
        (_, "divs" | "divp") => Float(float, packed, |a, b, _| a / b),
        (_, "mins" | "minp") => Float(float, packed, |a, b, _| if a < b { a } else { b }),
        (_, "maxs" | "maxp") => Float(float, packed, |a, b, _| if a > b { a } else { b }),
        (_, "sqrts") => Float(float, false, |_, b, _| b.sqrt()),
        (_, "rounds") => Float(float, false, |_, b, mode| {
            [b.round_ties_even(), b.floor(), b.ceil(), b.trunc()]
                [if mode & 4 == 0 { mode as usize % 4 } else { 0 }]
        }),
        (_, "cmps") => FloatMask(float),
        (_, "ucomis" | "comis") => Compare(float),
        (_, "cvtsi2s") => FromInteger(float),
        ("cvttsd2si", _) => Truncate(8),
        ("cvttss2si", _) => Truncate(4),
        ("cvtss2sd", _) => Convert { from: 4, to: 8 },
        ("cvtsd2ss", _) => Convert { from: 8, to: 4 },
        ("punpcklbw", _) => Pick(1, low),
        ("punpckhbw", _) => Pick(1, high),
        ("punpcklwd", _) => Pick(2, low),
        ("punpckhwd", _) => Pick(2, high),
        ("punpckldq" | "unpcklps", _) => Pick(4, low),
        ("punpckhdq" | "unpckhps", _) => Pick(4, high),
        ("punpcklqdq" | "unpcklpd", _) => Pick(8, low),
        ("punpckhqdq" | "unpckhpd", _) => Pick(8, high),
        ("pshufd", _) => Pick(4, |i, _, order| (true, order >> (2 * i) & 3)),
        ("pshuflw", _) => Pick(2, |i, _, order| {
            (true, if i < 4 { order >> (2 * i) & 3 } else { i })
        }),
        ("pshufhw", _) => Pick(2, |i, _, order| {
            (
                true,
                if i < 4 {
                    i
                } else {
                    4 + (order >> (2 * i - 8) & 3)
                },
            )
        }),
        ("shufps", _) => Pick(4, |i, _, order| (i >= 2, order >> (2 * i) & 3)),
        ("pmovmskb", _) => SignBits(1),
        (_, "movmskp") => SignBits(float),
        (_, "pbroadcast") => Broadcast(lane),
        (_, "pextr") => Extract(lane),
        (_, "pinsr") => Insert(lane),
        _ => return None,
    })
}

fn lane(bytes: &Bytes, size: u8, index: usize) -> u64 {
    let lane = bytes.chunks(size.into()).nth(index).unwrap_or_default();
    lane.iter()
        .rev()
        .fold(0, |value, &byte| value << 8 | u64::from(byte))
}

fn set_lane(bytes: &mut Bytes, size: u8, index: usize, value: u64) {
    let lane = bytes.chunks_mut(size.into()).nth(index).unwrap_or_default();
    lane.iter_mut()
        .zip(value.to_le_bytes())
        .for_each(|(byte, new)| *byte = new);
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

impl Machine {
    fn get_vector(&mut self, op: &Op, operand: Operand) -> Option<Bytes> {
        let mut bytes = [0; 32];
        match operand.place {
            Place::Vector(index)
                if operand.size > 16 && self.known_upper_halves >> (index % 16) & 1 == 0 =>
            {
                return None;
            }
            Place::Vector(index) => bytes = self.vectors[usize::from(index) % 16],
            Place::Memory => self
                .memory
                .read(self.address(op), &mut bytes[..operand.size.into()])?,
            _ => bytes[..8].copy_from_slice(&self.get(op, operand)?.to_le_bytes()),
        }
        Some(bytes)
    }

    fn set_vector(&mut self, op: &Op, operand: Operand, bytes: &Bytes) -> Option<()> {
        let written = &bytes[..operand.size.into()];
        match operand.place {
            Place::Vector(index) => {
                let register = &mut self.vectors[usize::from(index) % 16];
                if op.is_vex {
                    register.fill(0);
                    self.known_upper_halves |= 1 << (index % 16);
                }
                register[..written.len()].copy_from_slice(written);
                Some(())
            }
            Place::Memory => self.memory.write(self.address(op), written),
            _ => self.set(op, operand, lane(bytes, 8, 0)),
        }
    }

    #[inline(never)]
    pub(super) fn vector(&mut self, action: Vector, op: &Op) -> Option<()> {
        use Vector::*;
        // The sources are the last two operands that are no immediate, in SSE as in AVX.
        let operands = &op.operands[..op.count.into()];
        let operands = operands
            .split(|operand| operand.place == Place::Immediate)
            .next()?;
        let (target, &[first, second]) = (
            operands[0],
            operands.last_chunk().unwrap_or(&[operands[0]; 2]),
        );
        // With two operands, an AVX instruction does not read its target.
        let first = if op.is_vex && operands.len() < 3 && !matches!(action, Compare(_)) {
            second
        } else {
            first
        };
        let (a, b) = (self.get_vector(op, first)?, self.get_vector(op, second)?);
        let is_register = |operand: Operand| matches!(operand.place, Place::Vector(_));
        let (mut result, selector) = (a, op.immediate as usize & 255);
        let mut fill = |size: u8, count: u8, value: &dyn Fn(usize) -> u64| {
            (0..count.into()).for_each(|index| set_lane(&mut result, size, index, value(index)));
        };
        match action {
            Move { size, merges } => {
                if !(merges && is_register(second)) {
                    result = [0; 32];
                }
                result[..size.into()].copy_from_slice(&b[..size.into()]);
            }
            MoveHalf { to, .. } if !is_register(target) => fill(8, 1, &|_| lane(&b, 8, to)),
            MoveHalf { to, from } => set_lane(&mut result, 8, to, lane(&b, 8, from)),
            Lanes(size, f) => fill(size, target.size.checked_div(size)?, &|i| {
                f(lane(&a, size, i), lane(&b, size, i), size)
            }),
            Shift(size, f) if operands.len() < op.count.into() => {
                fill(size, target.size.checked_div(size)?, &|i| {
                    f(lane(&b, size, i), selector as u32, size)
                });
            }
            Shift(..) => return None,
            Float(size, packed, f) => {
                let count = if packed { target.size / size } else { 1 };
                fill(size, count, &|i| {
                    float_bits(
                        f(float(&a, size, i), float(&b, size, i), op.immediate),
                        size,
                    )
                });
            }
            FloatMask(size) => {
                let (x, y) = (float(&a, size, 0), float(&b, size, 0));
                let tests = [x == y, x < y, x <= y, x.is_nan() || y.is_nan()];
                let holds = tests[selector % 4] != (Some(selector).filter(|&s| s < 8)? >= 4);
                fill(size, 1, &|_| all_if(holds));
            }
            Compare(size) => {
                let order = float(&a, size, 0).partial_cmp(&float(&b, size, 0));
                let (carry, zero) = (
                    order.is_none_or(|o| o.is_lt()),
                    order.is_none_or(|o| o.is_eq()),
                );
                self.flags = Flags {
                    carry,
                    zero,
                    low_byte: order.is_some().into(),
                    ..Flags::default()
                };
                return Some(());
            }
            FromInteger(size) => fill(size, 1, &|_| {
                float_bits(signed(lane(&b, 8, 0), second.size) as f64, size)
            }),
            Truncate(size) => {
                let (value, lowest) = (float(&b, size, 0).trunc(), !(mask(target.size) >> 1));
                let fits = value.abs() < lowest.wrapping_neg() as f64;
                fill(8, 1, &|_| if fits { value as i64 as u64 } else { lowest });
            }
            Convert { from, to } => fill(to, 1, &|_| float_bits(float(&b, from, 0), to)),
            Pick(size, pick) => {
                let half = usize::from(16 / size);
                fill(size, target.size / size, &|i| {
                    let (from_second, index) = pick(i % half, half, selector);
                    lane(
                        if from_second { &b } else { &a },
                        size,
                        i / half * half + index,
                    )
                });
            }
            SignBits(size) => {
                let tops = b[..second.size.into()].iter().rev().step_by(size.into());
                let bits = tops.fold(0, |bits, top| bits << 1 | u64::from(top >> 7));
                fill(8, 1, &|_| bits);
            }
            Broadcast(size) => fill(size, target.size / size, &|_| lane(&b, size, 0)),
            Extract(size) => fill(8, 1, &|_| lane(&b, size, selector % usize::from(16 / size))),
            Insert(size) => set_lane(
                &mut result,
                size,
                selector % usize::from(16 / size),
                lane(&b, 8, 0),
            ),
        }
        self.set_vector(op, target, &result)
    }
}
