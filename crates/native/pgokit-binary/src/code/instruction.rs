//! What a profile needs to know about one machine instruction.

/// What an instruction does to the flow of control.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Flow {
    /// Goes on to the next instruction.
    Next,
    /// Calls a function; the target is known if the call is direct.
    Call(Option<u64>),
    /// Returns to the caller.
    Return,
    /// Always jumps; the target is known if the jump is direct.
    Jump(Option<u64>),
    /// Jumps to the target or goes on.
    Branch(u64),
    /// Stops the program.
    Trap,
}

/// The kind of work that dominates an instruction's time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Work {
    /// None: padding.
    Padding,
    /// Simple arithmetic on registers.
    Simple,
    /// Reading or writing memory.
    Memory,
    /// Tens of cycles: division, a square root, an atomic update or a string operation.
    Slow,
}

/// One machine instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Instruction {
    /// Where it starts.
    pub address: u64,
    /// Its length in bytes.
    pub size: u8,
    /// Where control goes next.
    pub flow: Flow,
    /// What it spends its time on.
    pub work: Work,
}

impl Instruction {
    /// The address just past it.
    pub fn end(&self) -> u64 {
        self.address + u64::from(self.size)
    }

    /// Whether control can go on to the next instruction, be it after a call.
    pub fn goes_on(&self) -> bool {
        matches!(self.flow, Flow::Next | Flow::Call(_) | Flow::Branch(_))
    }
}
