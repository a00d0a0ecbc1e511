//! Reading who calls whom from profiles.

mod batch;
mod callchain;
mod callgrind;
mod lines;
mod names;
#[cfg(feature = "sample-profile")]
mod sample;
mod table;

use std::io::Read;

use bstr::ByteSlice;

use self::batch::Batch;
pub use self::callchain::CallchainNotes;
pub use self::table::Calls;
use crate::error::Error;
use crate::limits::Limits;
use crate::text::{content_lines, for_each_line};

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

impl Calls {
    /// Reads a file.
    pub fn read(reader: impl Read, format: CallsFormat) -> Result<Self, Error> {
        Self::read_with(reader, format, &Limits::default())
    }

    /// Like [`read`](Self::read), with other limits.
    pub fn read_with(
        reader: impl Read,
        format: CallsFormat,
        limits: &Limits,
    ) -> Result<Self, Error> {
        let mut calls = Self::with_limits(limits);
        calls.numbers_locals = format == CallsFormat::Fdata;
        Batch::run(&mut calls, |batch| match format {
            CallsFormat::Lld => for_each_line(reader, limits, |line| lines::lld(batch, line)),
            CallsFormat::Fdata => for_each_line(reader, limits, |line| lines::fdata(batch, line)),
            CallsFormat::Folded => for_each_line(reader, limits, |line| lines::folded(batch, line)),
            CallsFormat::Callgrind => callgrind::read(batch, reader, limits),
            CallsFormat::Callchain => callchain::read(batch, reader, limits),
        })?;
        Ok(calls)
    }
}
