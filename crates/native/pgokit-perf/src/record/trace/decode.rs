//! Instructions in the form that the interpreter runs.

use iced_x86::{
    ConditionCode, Decoder, DecoderOptions, EncodingKind, FlowControl, Instruction, Mnemonic,
    OpKind, Register,
};

use super::memory::{Memory, mask};
use super::vector::{self, Vector};

/// The index of a register that always holds 0, and of one that holds the thread's own base.
pub(super) const ZERO: u8 = 16;
pub(super) const FS_BASE: u8 = 17;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    Register(u8),
    /// `ah`, `ch`, `dh` or `bh`.
    SecondByte(u8),
    Vector(u8),
    Memory,
    Immediate,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Operand {
    pub(super) place: Place,
    /// In bytes.
    pub(super) size: u8,
}

#[derive(Clone, Copy)]
pub(super) enum Action {
    Integer(Mnemonic),
    Branch,
    Set,
    MoveIf,
    /// `movs` if true, and otherwise `stos`, with a `rep` prefix.
    Repeat(bool),
    Vector(Vector),
}

#[derive(Clone, Copy)]
pub(super) struct Op {
    pub(super) address: u64,
    pub(super) next: u64,
    pub(super) action: Action,
    pub(super) condition: ConditionCode,
    pub(super) operands: [Operand; 4],
    pub(super) count: u8,
    pub(super) immediate: u64,
    /// A memory operand lies at `segment + base + index × scale + displacement`.
    pub(super) segment: u8,
    pub(super) base: u8,
    pub(super) index: u8,
    pub(super) scale: u8,
    pub(super) displacement: u64,
    /// Whether writing part of a vector register clears the rest.
    pub(super) is_vex: bool,
}

/// The instructions from `address` through the next branch, or up to one that is not understood.
pub(super) fn block(memory: &mut Memory, mut address: u64) -> Box<[Op]> {
    const MAX_LENGTH: usize = 64;
    let mut ops = Vec::new();
    while ops.len() < MAX_LENGTH {
        let mut bytes = [0; 15];
        // The page after the last instruction may not exist.
        _ = memory.read(address, &mut bytes);
        let instruction = Decoder::with_ip(64, &bytes, address, DecoderOptions::NONE).decode();
        let Some(op) = op(&instruction).filter(|_| bytes != [0; 15]) else {
            break;
        };
        ops.push(op);
        if instruction.flow_control() != FlowControl::Next {
            break;
        }
        address = op.next;
    }
    ops.into()
}

fn op(instruction: &Instruction) -> Option<Op> {
    let address_register = |register: Register| match register {
        Register::None | Register::RIP => Some(ZERO),
        _ => register.is_gpr64().then(|| register.number() as u8),
    };
    let unused = Operand {
        place: Place::Immediate,
        size: 8,
    };
    let mut op = Op {
        address: instruction.ip(),
        next: instruction.next_ip(),
        action: Action::Integer(instruction.mnemonic()),
        condition: instruction.condition_code(),
        operands: [unused; 4],
        count: instruction.op_count() as u8,
        immediate: 0,
        segment: if instruction.segment_prefix() == Register::FS {
            FS_BASE
        } else {
            ZERO
        },
        base: address_register(instruction.memory_base())?,
        index: address_register(instruction.memory_index())?,
        scale: instruction.memory_index_scale() as u8,
        displacement: instruction.memory_displacement64(),
        is_vex: instruction.encoding() == EncodingKind::VEX,
    };
    let is_plain = op.is_vex || instruction.encoding() == EncodingKind::Legacy;
    if !is_plain || instruction.segment_prefix() == Register::GS || instruction.is_loopcc() {
        return None;
    }
    let name = format!("{:?}", instruction.mnemonic()).to_ascii_lowercase();
    if instruction.is_string_instruction() {
        op.action = Action::Repeat(name.starts_with("movs"));
        op.immediate = instruction.memory_size().size() as u64;
        let is_known = name.starts_with("movs") || name.starts_with("stos");
        return (is_known && instruction.has_rep_prefix()).then_some(op);
    }
    for (index, kind) in instruction.op_kinds().enumerate() {
        let register = instruction.op_register(index as u32);
        let number = register.full_register().number() as u8;
        let (place, size) = match kind {
            OpKind::Register if (Register::AH..=Register::BH).contains(&register) => {
                (Place::SecondByte(number), 1)
            }
            OpKind::Register if register.is_gpr() => (Place::Register(number), register.size()),
            OpKind::Register if register.is_xmm() || register.is_ymm() => {
                (Place::Vector(number), register.size())
            }
            OpKind::Memory => (Place::Memory, instruction.memory_size().size()),
            OpKind::NearBranch64 => {
                op.immediate = instruction.near_branch64();
                continue;
            }
            _ => {
                let size = if index == 0 {
                    8
                } else {
                    op.operands[0].size.min(8)
                };
                op.immediate = instruction.try_immediate(index as u32).ok()? & mask(size);
                (Place::Immediate, size.into())
            }
        };
        *op.operands.get_mut(index)? = Operand {
            place,
            size: u8::try_from(size).ok().filter(|&size| size <= 32)?,
        };
    }
    if op
        .operands
        .iter()
        .any(|operand| matches!(operand.place, Place::Vector(_)))
    {
        op.action = Action::Vector(vector::named(&name[usize::from(op.is_vex)..])?);
    } else if instruction.is_jcc_short_or_near() {
        op.action = Action::Branch;
    } else if op.condition != ConditionCode::None {
        op.action = if name.starts_with("set") {
            Action::Set
        } else {
            name.starts_with("cmov").then_some(Action::MoveIf)?
        };
    }
    Some(op)
}
