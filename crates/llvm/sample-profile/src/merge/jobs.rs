//! Cutting a series of inputs into jobs: a block of text, or a whole binary file.

use super::input::{Input, Label, Reader};
use crate::error::Result;
use crate::format::detect::Encoding;
use crate::format::read_options::ReadOptions;
use crate::format::text::blocks::{Block, Blocks};

/// A part of an input, and what has been made of it so far.
pub(super) struct Job<T> {
    /// The input, if this is its first job.
    pub(super) starts: Option<Label>,
    pub(super) is_last: bool,
    pub(super) content: Result<T>,
}

pub(super) struct Jobs<'a, 'r> {
    inputs: &'a mut (dyn Iterator<Item = Input<'r>> + Send),
    options: &'a ReadOptions,
    /// The text that is being read.
    open: Option<Blocks<Reader<'r>>>,
    bytes_read: &'a mut u64,
}

impl<'a, 'r> Jobs<'a, 'r> {
    pub(super) fn new(
        inputs: &'a mut (dyn Iterator<Item = Input<'r>> + Send),
        options: &'a ReadOptions,
        bytes_read: &'a mut u64,
    ) -> Self {
        Self {
            inputs,
            options,
            open: None,
            bytes_read,
        }
    }

    /// Fills `block` with the bytes of the next job.
    pub(super) fn next(&mut self, block: &mut Block) -> Option<Job<Encoding>> {
        let mut starts = None;
        let content = match self.open.take() {
            Some(blocks) => self.continue_text(blocks, block),
            None => {
                let (label, reader) = self.inputs.next()?.open();
                starts = Some(label);
                reader.and_then(|reader| self.start_input(Blocks::new(reader), block))
            }
        };
        if content.is_ok() {
            *self.bytes_read += block.bytes().len() as u64;
            self.options.progress.report(*self.bytes_read, None);
        }
        Some(Job {
            starts,
            is_last: self.open.is_none(),
            content,
        })
    }

    fn start_input(
        &mut self,
        mut blocks: Blocks<Reader<'r>>,
        block: &mut Block,
    ) -> Result<Encoding> {
        blocks.start(block)?;
        let encoding = Encoding::detect(block.bytes())?;
        match encoding {
            Encoding::Text => self.cut_text(blocks, block)?,
            Encoding::Binary(_) => blocks.read_rest(block)?,
        }
        Ok(encoding)
    }

    fn continue_text(
        &mut self,
        mut blocks: Blocks<Reader<'r>>,
        block: &mut Block,
    ) -> Result<Encoding> {
        blocks.start(block)?;
        self.cut_text(blocks, block)?;
        Ok(Encoding::Text)
    }

    fn cut_text(&mut self, mut blocks: Blocks<Reader<'r>>, block: &mut Block) -> Result<()> {
        blocks.cut(block, &self.options.limits)?;
        if !blocks.has_ended() {
            self.open = Some(blocks);
        }
        Ok(())
    }
}
