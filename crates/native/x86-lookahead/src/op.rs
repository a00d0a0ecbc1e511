//! Instructions in the form that the interpreter runs.

use iced_x86::{ConditionCode, Mnemonic};

use crate::vector_table::Vector;

/// The index of a register that always holds 0, and of one that holds the thread's own base.
pub(crate) const ZERO: u8 = 16;
pub(crate) const FS_BASE: u8 = 17;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Place {
    Register(u8),
    /// `ah`, `ch`, `dh` or `bh`.
    SecondByte(u8),
    Vector(u8),
    Memory,
    Immediate,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Operand {
    pub(crate) place: Place,
    /// In bytes.
    pub(crate) size: u8,
}

#[derive(Clone, Copy)]
pub(crate) enum Action {
    Integer(Mnemonic),
    Branch,
    Set,
    MoveIf,
    /// `rep movs`; the immediate is the size of an item.
    RepeatCopy,
    /// `rep stos`, likewise.
    RepeatStore,
    Vector(Vector),
}

#[derive(Clone, Copy)]
pub(crate) struct Op {
    pub(crate) address: u64,
    pub(crate) next: u64,
    pub(crate) action: Action,
    pub(crate) condition: ConditionCode,
    pub(crate) operands: [Operand; 4],
    pub(crate) count: u8,
    pub(crate) immediate: u64,
    /// A memory operand lies at `segment + base + index × scale + displacement`.
    pub(crate) segment: u8,
    pub(crate) base: u8,
    pub(crate) index: u8,
    pub(crate) scale: u8,
    pub(crate) displacement: u64,
    /// Whether writing part of a vector register clears the rest.
    pub(crate) is_vex: bool,
    /// Whether it is an idiom such as `pxor xmm0, xmm0`, whose result depends on no value.
    pub(crate) is_constant: bool,
}
