//! Who calls whom, and how often, by name.

mod batch;
mod callchain;
mod callgrind;
mod lines;
mod names;

use std::io::Read;

use bstr::ByteSlice;

pub use callchain::CallchainNotes;

use self::batch::Batch;
use crate::index::Index;
use crate::text::{content_lines, for_each_line};
use crate::{Error, ErrorKind, MAX_PAIRS, limits};

/// A file format that holds weighted calls.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum CallsFormat {
    /// Lines of `caller callee count`, as for lld's `--call-graph-ordering-file`.
    Lld,
    /// crossgen2's call-chain JSON.
    Callchain,
    /// The output of valgrind's callgrind.
    Callgrind,
    /// BOLT's branch profile.
    Fdata,
    /// Folded stacks: `root;...;leaf count`.
    Folded,
}

impl CallsFormat {
    /// The format whose signature is in `head`, the decoded start of a file; else [`Self::Lld`].
    pub fn detect(head: &[u8]) -> Self {
        let first = content_lines(head).next().unwrap_or_default();
        let in_object = head
            .trim_ascii_start()
            .strip_prefix(b"{")
            .and_then(|rest| rest.trim_ascii_start().first());
        if matches!(in_object, Some(b'"' | b'}')) {
            Self::Callchain
        } else if head.starts_with(b"# callgrind format")
            || content_lines(head).any(|line| line.starts_with(b"events: "))
        {
            Self::Callgrind
        } else if lines::is_fdata(first) {
            Self::Fdata
        } else if content_lines(head)
            .any(|line| line.contains_str(";") && lines::stack_and_count(line).is_ok())
        {
            Self::Folded
        } else {
            Self::Lld
        }
    }
}

/// A call graph whose functions are only names.
#[derive(Debug, Clone, Default)]
pub struct Calls {
    pub(crate) names: names::Names,
    counts: Vec<((u32, u32), u64)>,
    index: Index<u32>,
    total: u64,
    /// Whether a local function may be called `name/N` or `name/file/N`.
    pub(crate) numbers_locals: bool,
}

impl Calls {
    /// Reads a file.
    pub fn read(reader: impl Read, format: CallsFormat) -> Result<Self, Error> {
        let mut calls = Self {
            numbers_locals: format == CallsFormat::Fdata,
            ..Self::default()
        };
        Batch::run(&mut calls, |batch| match format {
            CallsFormat::Lld => for_each_line(reader, |line| lines::lld(batch, line)),
            CallsFormat::Fdata => for_each_line(reader, |line| lines::fdata(batch, line)),
            CallsFormat::Folded => for_each_line(reader, |line| lines::folded(batch, line)),
            CallsFormat::Callgrind => callgrind::read(batch, reader),
            CallsFormat::Callchain => callchain::read(batch, reader),
        })?;
        Ok(calls)
    }

    /// Adds `count` calls. Repeated pairs add up, and a count of 0 still makes a pair.
    pub fn add(&mut self, caller: &[u8], callee: &[u8], count: u64) -> Result<(), Error> {
        let mut intern = |name| self.names.intern(name, self.names.hash(name));
        let pair = (intern(caller)?, intern(callee)?);
        self.add_pair(pair, self.index.hash(pair), count)
    }

    /// The calls of each caller, callee and count. For many, this is faster than [`Calls::add`].
    pub fn from_pairs<N: AsRef<[u8]>>(
        pairs: impl IntoIterator<Item = (N, N, u64)>,
    ) -> Result<Self, Error> {
        let mut calls = Self::default();
        Batch::run(&mut calls, |batch| {
            pairs.into_iter().try_for_each(|(caller, callee, count)| {
                batch.add(caller.as_ref(), callee.as_ref(), count)
            })
        })?;
        Ok(calls)
    }

    /// Each pair with its count, in order of first appearance.
    pub fn pairs(&self) -> impl ExactSizeIterator<Item = (&[u8], &[u8], u64)> {
        self.numbered()
            .map(|(caller, callee, count)| (self.names.get(caller), self.names.get(callee), count))
    }

    /// The sum of all counts.
    pub fn total(&self) -> u64 {
        self.total
    }

    pub(crate) fn numbered(&self) -> impl ExactSizeIterator<Item = (usize, usize, u64)> {
        self.counts
            .iter()
            .map(|&((caller, callee), count)| (caller as usize, callee as usize, count))
    }

    fn add_pair(&mut self, pair: (u32, u32), hash: u32, count: u64) -> Result<(), Error> {
        // No part of a total that fits can overflow.
        let total = sum(self.total, count)?;
        let known = self
            .index
            .candidates(hash)
            .find(|&at| self.counts[at as usize].0 == pair);
        if let Some(at) = known {
            self.counts[at as usize].1 += count;
        } else {
            limits::check(
                self.counts.len() + 1,
                "pairs of caller and callee",
                MAX_PAIRS,
            )?;
            self.index.insert(hash, self.counts.len() as u32);
            self.counts.push((pair, count));
        }
        self.total = total;
        Ok(())
    }
}

fn sum(total: u64, count: u64) -> Result<u64, Error> {
    total
        .checked_add(count)
        .ok_or_else(|| ErrorKind::Overflow("the sum of the counts").into())
}
