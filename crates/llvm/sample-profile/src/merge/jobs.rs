//! Cutting a series of inputs into jobs: a block of text, or a whole binary file.

use std::io::Read;

use pgokit_parse::Position;

use super::Input;
use crate::Limits;
use crate::error::{ErrorKind, Result};
use crate::format::text::{Block, Blocks};
use crate::format::{Decode, detect};

/// What to do with the bytes in a [`Block`].
pub(super) struct Job<L> {
    /// The input's label and weight, in its first job.
    pub(super) start: Option<(L, u64)>,
    /// `None` for text.
    pub(super) decode: Result<Option<Decode>>,
    pub(super) is_last: bool,
}

pub(super) struct Jobs<I, R> {
    inputs: std::iter::Fuse<I>,
    /// The text that is being read.
    open: Option<Blocks<R>>,
    limits: Limits,
}

impl<L, R: Read, I: Iterator<Item = Input<L, R>>> Jobs<I, R> {
    pub(super) fn new(inputs: I, limits: Limits) -> Self {
        Self {
            inputs: inputs.fuse(),
            open: None,
            limits,
        }
    }

    pub(super) fn next(&mut self, block: &mut Block) -> Option<Job<L>> {
        let (start, blocks) = match self.open.take() {
            Some(blocks) => (None, Ok(blocks)),
            None => self.inputs.next().map(|input| {
                (
                    Some((input.label, input.weight)),
                    input.reader.map(Blocks::new),
                )
            })?,
        };
        let decode = blocks
            .map_err(Into::into)
            .and_then(|blocks| self.fill(blocks, block, start.is_some()));
        Some(Job {
            start,
            decode,
            is_last: self.open.is_none(),
        })
    }

    fn fill(
        &mut self,
        mut blocks: Blocks<R>,
        block: &mut Block,
        is_first: bool,
    ) -> Result<Option<Decode>> {
        blocks.start(block)?;
        let decode = if is_first {
            detect(block.bytes())?
        } else {
            None
        };
        match decode {
            Some(_) => blocks.read_rest(block)?,
            None => blocks
                .cut(block, self.limits.function_bytes)
                .map_err(|error| match error.kind() {
                    ErrorKind::Limit { .. } => error.at(Position::Line(1)),
                    _ => error,
                })?,
        }
        self.open = Some(blocks).filter(|blocks| !blocks.has_ended());
        Ok(decode)
    }
}
