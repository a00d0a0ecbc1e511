//! From machine code to [`Op`]s.

use iced_x86::{
    Code, ConditionCode, Decoder, DecoderOptions, EncodingKind, FlowControl, Instruction, Mnemonic,
    OpKind, Register,
};

use crate::memory::{Memory, PAGE_SIZE, Pages, mask};
use crate::op::{Action, FS_BASE, Op, Operand, Place, ZERO};
use crate::vector_table;

/// Adds to `ops` up to `limit` instructions from `address` through the next branch, or up to one that is not
/// understood.
pub(crate) fn block(pages: &mut Pages<impl Memory>, address: u64, limit: usize, ops: &mut Vec<Op>) {
    let mut bytes = [0; 256];
    let mut length = bytes.len();
    // The page after the last instruction may not exist.
    if pages.read(address, &mut bytes).is_none() {
        length = length.min(PAGE_SIZE - address as usize % PAGE_SIZE);
        if pages.read(address, &mut bytes[..length]).is_none() {
            return;
        }
    }
    let mut decoder = Decoder::with_ip(64, &bytes[..length], address, DecoderOptions::NONE);
    for instruction in decoder.iter().take(limit) {
        let Some(op) = op(&instruction) else { break };
        ops.push(op);
        if instruction.flow_control() != FlowControl::Next {
            break;
        }
    }
}

fn op(instruction: &Instruction) -> Option<Op> {
    if instruction.is_invalid()
        || instruction.is_jmp_far_indirect()
        || instruction.is_call_far_indirect()
    {
        return None;
    }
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
        is_constant: false,
    };
    let is_plain = op.is_vex || instruction.encoding() == EncodingKind::Legacy;
    if !is_plain || instruction.segment_prefix() == Register::GS || instruction.is_loopcc() {
        return None;
    }
    // Making the name is slow, and most instructions do not need it.
    let name = || format!("{:?}", instruction.mnemonic()).to_ascii_lowercase();
    if instruction.is_string_instruction() {
        op.action = match (instruction.op0_kind(), instruction.op1_kind()) {
            (OpKind::MemoryESRDI, OpKind::MemorySegRSI) if op.segment == ZERO => Action::RepeatCopy,
            (OpKind::MemoryESRDI, OpKind::Register) if name().starts_with("stos") => {
                Action::RepeatStore
            }
            _ => return None,
        };
        op.immediate = instruction.memory_size().size() as u64;
        return instruction.has_rep_prefix().then_some(op);
    }
    // A push or pop of two bytes is not worth knowing.
    if instruction.stack_pointer_increment() % 8 != 0 || instruction.code() == Code::Leavew {
        return None;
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
    let has_vector = (op.operands.iter()).any(|operand| matches!(operand.place, Place::Vector(_)));
    // These can go from memory to a general register.
    let is_conversion = matches!(
        instruction.mnemonic(),
        Mnemonic::Cvttsd2si | Mnemonic::Cvttss2si | Mnemonic::Vcvttsd2si | Mnemonic::Vcvttss2si
    );
    if has_vector || is_conversion {
        let name = name();
        let name = &name[usize::from(op.is_vex)..];
        op.action = Action::Vector(vector_table::named(name)?);
        let sources = op.operands[..op.count.into()].last_chunk();
        op.is_constant = sources.is_some_and(|[a, b]| a == b) && vector_table::cancels(name);
    } else if instruction.is_jcc_short_or_near() {
        op.action = Action::Branch;
    } else if op.condition != ConditionCode::None {
        op.action = if name().starts_with("set") {
            Action::Set
        } else {
            name().starts_with("cmov").then_some(Action::MoveIf)?
        };
    }
    Some(op)
}
