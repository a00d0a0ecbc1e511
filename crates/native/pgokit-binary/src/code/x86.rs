//! x86-64 instructions.

use std::ops::Range;

use iced_x86::{Decoder, DecoderOptions, FlowControl, Mnemonic, OpKind};

use super::instruction::{Flow, Instruction, Work};

const LOCK: u8 = 0xf0;

pub(super) fn decode(bytes: &[u8], range: Range<u64>) -> Vec<Instruction> {
    let mut decoder = Decoder::with_ip(64, bytes, range.start, DecoderOptions::NONE);
    let mut decoded = iced_x86::Instruction::default();
    let mut found = Vec::with_capacity((range.end - range.start) as usize / 4);
    while decoder.ip() < range.end && decoder.can_decode() {
        let mut address = decoder.ip();
        let position = decoder.position();
        decoder.decode_out(&mut decoded);
        if decoded.is_invalid() {
            if decoder.set_position(position + 1).is_err() {
                break;
            }
            decoder.set_ip(address + 1);
            continue;
        }
        let mut size = decoded.len() as u8;
        // Branches can skip a lock prefix, and LLVM counts it as an instruction.
        if bytes[position] == LOCK {
            found.push(Instruction {
                address,
                size: 1,
                flow: Flow::Next,
                work: Work::Simple,
            });
            address += 1;
            size -= 1;
        }
        found.push(Instruction {
            address,
            size,
            flow: flow(&decoded),
            work: work(&decoded),
        });
    }
    found
}

fn flow(instruction: &iced_x86::Instruction) -> Flow {
    let target = instruction.near_branch_target();
    match instruction.flow_control() {
        FlowControl::Call if instruction.is_call_near() => Flow::Call(Some(target)),
        FlowControl::IndirectCall => Flow::Call(None),
        FlowControl::Return => Flow::Return,
        FlowControl::UnconditionalBranch => Flow::Jump(Some(target)),
        FlowControl::IndirectBranch => Flow::Jump(None),
        FlowControl::ConditionalBranch => Flow::Branch(target),
        FlowControl::Exception => Flow::Trap,
        _ if matches!(instruction.mnemonic(), Mnemonic::Int3 | Mnemonic::Hlt) => Flow::Trap,
        _ => Flow::Next,
    }
}

fn work(instruction: &iced_x86::Instruction) -> Work {
    use Mnemonic::*;
    let touches_memory = instruction.op_kinds().any(|kind| kind == OpKind::Memory);
    match instruction.mnemonic() {
        Nop | Int3 => Work::Padding,
        Lea => Work::Simple,
        Div | Idiv | Divsd | Divss | Divpd | Divps | Sqrtsd | Sqrtss | Vdivsd | Vdivss | Vdivpd
        | Vdivps | Vsqrtsd | Vsqrtss | Mfence | Pause | Syscall | Rdtsc => Work::Slow,
        Xchg if touches_memory => Work::Slow,
        _ if instruction.has_lock_prefix() || instruction.is_string_instruction() => Work::Slow,
        _ if touches_memory => Work::Memory,
        _ => Work::Simple,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn flow_and_boundaries() {
        // syscall; lock incl (%rax); je +0; call +0; an invalid byte; jmp *%rax; ret
        let bytes = b"\x0f\x05\xf0\xff\x00\x74\x00\xe8\0\0\0\0\x06\xff\xe0\xc3";
        let found: Vec<_> = decode(bytes, 16..32)
            .iter()
            .map(|i| (i.address, i.flow))
            .collect();
        let expected = [
            (16, Flow::Next),
            (18, Flow::Next),
            (19, Flow::Next),
            (21, Flow::Branch(23)),
            (23, Flow::Call(Some(28))),
            (29, Flow::Jump(None)),
            (31, Flow::Return),
        ];
        assert_eq!(found, expected);
    }
}
