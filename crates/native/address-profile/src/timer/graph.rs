//! The flow graph of one function's machine code.

use pgokit_binary::{Binary, Flow, FunctionId, Instruction};

/// Instructions that always run together. A call does not end a block.
pub(super) struct Block {
    pub(super) instructions: Vec<Instruction>,
    pub(super) successors: Vec<usize>,
    /// Whether callers enter the function here.
    pub(super) is_entry: bool,
    /// Whether it can return, or jump to another function.
    pub(super) is_exit: bool,
    /// Whether an indirect jump of this function may land here.
    pub(super) is_case: bool,
    /// Whether it is known to have run, however seldom: a trace or a call stack went through it, or
    /// it lies on the way to code that ran.
    pub(super) has_run: bool,
}

impl Block {
    pub(super) fn first(&self) -> &Instruction {
        &self.instructions[0]
    }

    pub(super) fn last(&self) -> &Instruction {
        &self.instructions[self.instructions.len() - 1]
    }
}

/// The index of the block that holds the instruction at `address`.
pub(super) fn find(blocks: &[Block], address: u64) -> Option<usize> {
    let index = blocks
        .partition_point(|block| block.first().address <= address)
        .checked_sub(1)?;
    (address <= blocks[index].last().address).then_some(index)
}

fn jump_target(instruction: &Instruction) -> Option<u64> {
    match instruction.flow {
        Flow::Jump(target) => target,
        Flow::Branch(target) => Some(target),
        _ => None,
    }
}

/// The function's blocks, by address.
pub(super) fn blocks(binary: &mut Binary<'_>, id: FunctionId) -> Vec<Block> {
    let function = binary.function(id).clone();
    let ranges = function.ranges.iter().cloned();
    let instructions: Vec<Instruction> = ranges.flat_map(|r| binary.instructions(r)).collect();
    let has_switch = instructions
        .iter()
        .any(|instruction| instruction.flow == Flow::Jump(None));
    let cases = if has_switch {
        binary.jump_table_targets(id)
    } else {
        Vec::new()
    };
    let mut leaders: Vec<u64> = instructions.iter().filter_map(jump_target).collect();
    leaders.extend(cases.iter().chain(&function.entries));
    leaders.sort_unstable();

    let mut blocks: Vec<Block> = Vec::new();
    for instruction in instructions {
        let address = instruction.address;
        let joins = |block: &&mut Block| {
            let last = block.last();
            matches!(last.flow, Flow::Next | Flow::Call(_))
                && last.end() == address
                && leaders.binary_search(&address).is_err()
        };
        match blocks.last_mut().filter(joins) {
            Some(block) => block.instructions.push(instruction),
            None => blocks.push(Block {
                instructions: vec![instruction],
                successors: Vec::new(),
                is_entry: function.entries.contains(&address),
                is_exit: false,
                is_case: cases.binary_search(&address).is_ok(),
                has_run: false,
            }),
        }
    }

    let is_padding = |block: &Block| {
        block
            .instructions
            .iter()
            .all(|i| i.work == pgokit_binary::Work::Padding)
    };
    let mut is_reached = vec![false; blocks.len()];
    for index in 0..blocks.len() {
        let last = *blocks[index].last();
        // Alignment after a jump is never run, so it does not lead to the block behind it.
        let is_dead = is_padding(&blocks[index]) && !is_reached[index];
        let onward = (last.goes_on() && !is_dead).then(|| last.end());
        blocks[index].is_exit = matches!(last.flow, Flow::Return | Flow::Jump(None));
        for target in onward.into_iter().chain(jump_target(&last)) {
            match find(&blocks, target) {
                Some(next) => {
                    blocks[index].successors.push(next);
                    is_reached[next] = true;
                }
                None => blocks[index].is_exit = true,
            }
        }
    }
    // Where no table was found, the blocks that nothing else leads to must be the cases.
    for (block, is_reached) in blocks.iter_mut().zip(is_reached) {
        block.instructions.shrink_to_fit();
        block.successors.shrink_to_fit();
        let is_orphan = !is_reached && !block.is_entry && !is_padding(block);
        block.is_case |= has_switch && cases.is_empty() && is_orphan;
        block.is_entry |= function.entries.is_empty()
            && function
                .ranges
                .iter()
                .any(|r| r.start == block.first().address);
    }
    blocks
}
