//! Running ahead of a thread.

use crate::code::Code;
use crate::cpu::{Cpu, Flags, RAX, RCX, RDI, RSI, Value};
use crate::decode;
use crate::memory::{Memory, Pages};
use crate::op::{Action, FS_BASE, Op};

/// Stands for an unknown thread pointer. No page lies near it, so a run stops where it is used.
const NO_FS_BASE: u64 = 1 << 63;

/// A branch that was taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Branch {
    /// The branch instruction.
    pub from: u64,
    /// Its target.
    pub to: u64,
}

/// A thread's registers.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Registers {
    /// The next instruction.
    pub rip: u64,
    /// In the order of their encoding: `rax`, `rcx`, `rdx`, `rbx`, `rsp`, `rbp`, `rsi`, `rdi`, `r8`…
    pub general: [u64; 16],
    /// Only the carry, parity, zero, sign and overflow flags are followed.
    pub rflags: u64,
    /// The thread pointer, if it is known.
    pub fs_base: Option<u64>,
    /// Each of `ymm0` to `ymm15` that is known.
    pub vectors: [Option<[u8; 32]>; 16],
}

impl Registers {
    /// At `rip`, with zeros in the general registers and the rest unknown.
    pub fn new(rip: u64) -> Self {
        Self {
            rip,
            general: [0; 16],
            rflags: 0,
            fs_base: None,
            vectors: [None; 16],
        }
    }
}

/// Why a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// It ran as many instructions as it was asked to, and can go on.
    Limit,
    /// The next instruction is unknown, would fault, or needs an unknown value.
    Stuck,
}

/// An x86-64 processor, as far as compiled code needs one to decide its branches.
pub struct Machine<M> {
    cpu: Cpu<M>,
}

impl<M: Memory> Machine<M> {
    /// A machine that fetches pages from `memory`, and writes only to its own copies of them.
    pub fn new(memory: M) -> Self {
        let cpu = Cpu {
            next: 0,
            registers: [0; 32],
            vectors: [Value::default(); 16],
            flags: Flags::default(),
            memory: Pages::new(memory),
        };
        Self { cpu }
    }

    /// Where pages come from.
    pub fn memory_mut(&mut self) -> &mut M {
        &mut self.cpu.memory.source
    }

    /// Takes these registers, and forgets all pages.
    pub fn start(&mut self, registers: &Registers) {
        let cpu = &mut self.cpu;
        cpu.next = registers.rip;
        cpu.registers[..16].copy_from_slice(&registers.general);
        cpu.registers[usize::from(FS_BASE)] = registers.fs_base.unwrap_or(NO_FS_BASE);
        cpu.flags = Flags::from_rflags(registers.rflags);
        cpu.vectors = registers.vectors.map(|vector| Value {
            bytes: vector.unwrap_or_default(),
            unknown: if vector.is_some() { 0 } else { u32::MAX },
        });
        cpu.memory.forget();
    }

    /// The registers now. They mean nothing after [`Stop::Stuck`].
    pub fn registers(&self) -> Registers {
        let cpu = &self.cpu;
        let fs_base = cpu.registers[usize::from(FS_BASE)];
        Registers {
            rip: cpu.next,
            general: std::array::from_fn(|index| cpu.registers[index]),
            rflags: cpu.flags.to_rflags(),
            fs_base: (fs_base != NO_FS_BASE).then_some(fs_base),
            vectors: cpu
                .vectors
                .map(|value| (value.unknown == 0).then_some(value.bytes)),
        }
    }

    /// The byte at `address` as the instructions so far have left it, if it is known.
    pub fn byte(&mut self, address: u64) -> Option<u8> {
        self.cpu.memory.load(address, 1).map(|value| value as u8)
    }

    /// Runs one instruction.
    pub fn step(&mut self) -> Stop {
        let mut block = Vec::new();
        decode::block(&mut self.cpu.memory, self.cpu.next, 1, &mut block);
        match execute_block(&mut self.cpu, &block) {
            Some(_) => Stop::Limit,
            None => Stop::Stuck,
        }
    }

    /// Runs `limit` instructions and on to the end of that block, and adds each taken branch to
    /// `branches`, oldest first.
    pub fn run(&mut self, code: &mut Code, limit: usize, branches: &mut Vec<Branch>) -> Stop {
        let cpu = &mut self.cpu;
        let mut done = 0;
        let mut id = code.find(cpu.next, &mut cpu.memory);
        while done < limit {
            let block = code.ops(id);
            let Some(last) = execute_block(cpu, block) else {
                return Stop::Stuck;
            };
            if cpu.next != last.next {
                branches.push(Branch {
                    from: last.address,
                    to: cpu.next,
                });
            }
            done += block.len();
            id = code.follow(id, cpu.next, &mut cpu.memory);
        }
        Stop::Limit
    }
}

/// Gives the block's last instruction, unless it got stuck.
#[inline]
fn execute_block<'b>(cpu: &mut Cpu<impl Memory>, block: &'b [Op]) -> Option<&'b Op> {
    let last = block.last()?;
    cpu.next = last.next;
    for op in block {
        execute(cpu, op)?;
    }
    Some(last)
}

#[inline]
fn execute(cpu: &mut Cpu<impl Memory>, op: &Op) -> Option<()> {
    let [target, source, ..] = op.operands;
    match op.action {
        Action::Integer(mnemonic) => cpu.integer(mnemonic, op),
        Action::Vector(action) => cpu.vector(action, op),
        Action::Branch => {
            if cpu.holds(op.condition) {
                cpu.next = op.immediate;
            }
            Some(())
        }
        Action::Set => cpu.set(op, target, cpu.holds(op.condition).into()),
        Action::MoveIf => {
            let chosen = if cpu.holds(op.condition) {
                source
            } else {
                target
            };
            let value = cpu.get(op, chosen)?;
            cpu.set(op, target, value)
        }
        Action::RepeatCopy | Action::RepeatStore => repeat(cpu, op),
    }
}

/// The direction flag is taken as clear, as the ABI has it outside a few string routines.
fn repeat(cpu: &mut Cpu<impl Memory>, op: &Op) -> Option<()> {
    /// A longer one takes more time than the branches behind it are worth.
    const MAX_ITEMS: u64 = 4096;
    let size = op.immediate as u8;
    if cpu.registers[RCX] > MAX_ITEMS {
        return None;
    }
    for _ in 0..cpu.registers[RCX] {
        let mut value = cpu.registers[RAX];
        if matches!(op.action, Action::RepeatCopy) {
            value = cpu.memory.load(cpu.registers[RSI], size)?;
            cpu.registers[RSI] = cpu.registers[RSI].wrapping_add(size.into());
        }
        cpu.memory.store(cpu.registers[RDI], size, value)?;
        cpu.registers[RDI] = cpu.registers[RDI].wrapping_add(size.into());
    }
    cpu.registers[RCX] = 0;
    Some(())
}

impl<M> std::fmt::Debug for Machine<M> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Machine")
            .field("rip", &self.cpu.next)
            .finish_non_exhaustive()
    }
}
