//! Who calls whom, and how often, by name.

mod callchain;
mod callgrind;
mod lines;

use std::io::Read;

use bstr::ByteSlice;
use foldhash::fast::RandomState;
use indexmap::{IndexMap, IndexSet};

pub use callchain::CallchainNotes;

use crate::text::{content_lines, for_each_line};
use crate::{Error, ErrorKind, MAX_ITEMS, MAX_PAIRS};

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
    pub(crate) names: IndexSet<Box<[u8]>, RandomState>,
    counts: IndexMap<(u32, u32), u64, RandomState>,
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
        match format {
            CallsFormat::Lld => for_each_line(reader, |line| lines::lld(&mut calls, line)),
            CallsFormat::Fdata => for_each_line(reader, |line| lines::fdata(&mut calls, line)),
            CallsFormat::Folded => for_each_line(reader, |line| lines::folded(&mut calls, line)),
            CallsFormat::Callgrind => callgrind::read(&mut calls, reader),
            CallsFormat::Callchain => callchain::read(&mut calls, reader),
        }?;
        Ok(calls)
    }

    /// Adds `count` calls. Repeated pairs add up, and a count of 0 still makes a pair.
    pub fn add(&mut self, caller: &[u8], callee: &[u8], count: u64) -> Result<(), Error> {
        let (caller, callee) = (self.intern(caller)?, self.intern(callee)?);
        self.add_pair(caller, callee, count)
    }

    /// Each pair with its count, in order of first appearance.
    pub fn pairs(&self) -> impl ExactSizeIterator<Item = (&[u8], &[u8], u64)> {
        self.numbered()
            .map(|(caller, callee, count)| (&*self.names[caller], &*self.names[callee], count))
    }

    /// The sum of all counts.
    pub fn total(&self) -> u64 {
        self.total
    }

    pub(crate) fn numbered(&self) -> impl ExactSizeIterator<Item = (usize, usize, u64)> {
        self.counts
            .iter()
            .map(|(&(caller, callee), &count)| (caller as usize, callee as usize, count))
    }

    fn intern(&mut self, name: &[u8]) -> Result<u32, Error> {
        match self.names.get_index_of(name) {
            Some(id) => Ok(id as u32),
            None if self.names.len() == MAX_ITEMS => {
                Err(ErrorKind::TooMany("names", MAX_ITEMS).into())
            }
            None => Ok(self.names.insert_full(name.into()).0 as u32),
        }
    }

    fn add_pair(&mut self, caller: u32, callee: u32, count: u64) -> Result<(), Error> {
        if self.counts.len() == MAX_PAIRS && !self.counts.contains_key(&(caller, callee)) {
            return Err(ErrorKind::TooMany("pairs of caller and callee", MAX_PAIRS).into());
        }
        // No part of a total that fits can overflow.
        self.total = self
            .total
            .checked_add(count)
            .ok_or(ErrorKind::Overflow("the sum of the counts"))?;
        *self.counts.entry((caller, callee)).or_default() += count;
        Ok(())
    }
}
