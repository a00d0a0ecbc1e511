//! The cache of decoded blocks.

use std::ops::Range;

use foldhash::HashMap;

use crate::decode;
use crate::memory::{Memory, Pages};
use crate::op::Op;

const MAX_BLOCK_LENGTH: usize = 64;

/// Names a block of one [`Code`].
#[derive(Clone, Copy)]
pub(crate) struct BlockId(u32);

struct Block {
    ops: Range<u32>,
    /// The last two blocks that came after it, with their addresses. A run starts with cold caches,
    /// where a look-up in the hash table costs more than running a block.
    successors: [(u64, BlockId); 2],
}

/// The decoded code of one process. Drop it when the process maps other code.
#[derive(Default)]
pub struct Code {
    /// In the order in which they were first run, which is mostly the order of later runs too.
    ops: Vec<Op>,
    blocks: Vec<Block>,
    ids: HashMap<u64, BlockId>,
}

impl Code {
    /// None yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Roughly how many bytes it takes.
    pub fn size(&self) -> usize {
        size_of_val(&self.ops[..])
            + size_of_val(&self.blocks[..])
            + self.ids.capacity() * size_of::<(u64, BlockId)>()
    }

    #[inline]
    pub(crate) fn ops(&self, id: BlockId) -> &[Op] {
        let range = &self.blocks[id.0 as usize].ops;
        &self.ops[range.start as usize..range.end as usize]
    }

    /// The block at `address`.
    pub(crate) fn find(&mut self, address: u64, pages: &mut Pages<impl Memory>) -> BlockId {
        *self.ids.entry(address).or_insert_with(|| {
            let id = BlockId(self.blocks.len() as u32);
            let start = self.ops.len() as u32;
            decode::block(pages, address, MAX_BLOCK_LENGTH, &mut self.ops);
            self.blocks.push(Block {
                ops: start..self.ops.len() as u32,
                successors: [(address, id); 2],
            });
            id
        })
    }

    /// The block at `address`, which comes after `previous`.
    #[inline]
    pub(crate) fn follow(
        &mut self,
        previous: BlockId,
        address: u64,
        pages: &mut Pages<impl Memory>,
    ) -> BlockId {
        let known = self.blocks[previous.0 as usize].successors;
        if let Some((_, id)) = known.into_iter().find(|successor| successor.0 == address) {
            return id;
        }
        let id = self.find(address, pages);
        self.blocks[previous.0 as usize].successors = [(address, id), known[0]];
        id
    }
}

impl std::fmt::Debug for Code {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Code")
            .field("blocks", &self.blocks.len())
            .finish_non_exhaustive()
    }
}
