//! The SSE and AVX2 instructions that compilers and string routines use most, by name.

use crate::memory::{mask, signed};

/// What a vector instruction does. A number is the size of a lane, in bytes.
#[derive(Clone, Copy)]
pub(crate) enum Vector {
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

pub(crate) fn all_if(condition: bool) -> u64 {
    if condition { u64::MAX } else { 0 }
}

/// The action of an instruction, by its name without AVX's `v`.
pub(crate) fn named(name: &str) -> Option<Vector> {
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

/// Whether the instruction gives a constant when both its sources are one register.
pub(crate) fn cancels(name: &str) -> bool {
    ["pxor", "xorp", "psub", "pcmp", "pandn", "andnp"]
        .iter()
        .any(|stem| name.starts_with(stem))
}
