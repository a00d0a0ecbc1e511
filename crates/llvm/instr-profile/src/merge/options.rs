//! Choices for a merge.

use std::path::PathBuf;
use std::sync::Arc;

use foldhash::HashMap;
use pgokit_fs::FailureMode;
use pgokit_parallel::Progress;
use pgokit_symbol::NameFilter;

use crate::error::Error;
use crate::format::read::ReadOptions;

/// New names, by the key of the old one.
pub(super) type Renames = HashMap<u64, Arc<[u8]>>;

/// What a merge does. The default is that of `llvm-profdata merge`.
#[derive(Clone, Debug)]
pub struct MergeOptions {
    pub(super) read: ReadOptions,
    pub(super) failure_mode: FailureMode,
    pub(super) output: Option<PathBuf>,
    pub(super) progress: Progress,
    pub(super) renames: Renames,
    pub(super) max_traces: usize,
    pub(super) max_trace_length: usize,
    pub(super) sparse: bool,
    pub(super) keep_vtable_names: bool,
    pub(super) filter: NameFilter,
}

impl Default for MergeOptions {
    fn default() -> Self {
        Self::new(ReadOptions::new())
    }
}

impl MergeOptions {
    /// Adds up inputs that are read with `read`.
    pub fn new(read: ReadOptions) -> Self {
        Self {
            read,
            failure_mode: FailureMode::Any,
            output: None,
            progress: Progress::default(),
            renames: Renames::default(),
            max_traces: 100,
            max_trace_length: 10_000,
            sparse: false,
            keep_vtable_names: false,
            filter: NameFilter::default(),
        }
    }

    /// Says when damaged inputs make the merge fail. One that cannot be opened always does.
    #[must_use]
    pub fn failure_mode(self, failure_mode: FailureMode) -> Self {
        Self {
            failure_mode,
            ..self
        }
    }

    /// Names the file that the result will replace. If that is among the inputs and is damaged, the
    /// merge fails in any mode.
    #[must_use]
    pub fn output(mut self, path: impl Into<PathBuf>) -> Self {
        self.output = Some(path.into());
        self
    }

    /// Reports how many bytes have been read.
    #[must_use]
    pub fn progress(self, progress: Progress) -> Self {
        Self { progress, ..self }
    }

    /// Renames a function's records, once and not in chains. As in LLVM, call targets and traces
    /// keep the old name; [`Profile::rename`](crate::Profile::rename) changes those too.
    #[must_use]
    pub fn rename(mut self, old: &[u8], new: &[u8]) -> Self {
        self.renames.insert(pgokit_symbol::guid(old), new.into());
        self
    }

    /// Applies [`rename`](Self::rename) to each line `OLD NEW` of a remapping file.
    pub fn remapping_file(self, text: &[u8]) -> Result<Self, Error> {
        let renames = pgokit_symbol::parse_renames(text)?.into_iter();
        Ok(renames.fold(self, |options, line| options.rename(line.old, line.new)))
    }

    /// Keeps a sample of at most this many temporal traces. The default is 100.
    #[must_use]
    pub fn max_traces(self, max_traces: usize) -> Self {
        Self { max_traces, ..self }
    }

    /// Cuts each trace after this many functions. The default is 10,000.
    #[must_use]
    pub fn max_trace_length(mut self, functions: usize) -> Self {
        self.max_trace_length = functions;
        self
    }

    /// Ends with [`Profile::drop_uncovered`](crate::Profile::drop_uncovered), which suits coverage
    /// but not optimisation.
    #[must_use]
    pub fn sparse(self, sparse: bool) -> Self {
        Self { sparse, ..self }
    }

    /// Keeps the names of vtables, which compilers do not need.
    #[must_use]
    pub fn keep_vtable_names(mut self, keep: bool) -> Self {
        self.keep_vtable_names = keep;
        self
    }

    /// Keeps only the functions that `filter` accepts.
    #[must_use]
    pub fn filter(self, filter: NameFilter) -> Self {
        Self { filter, ..self }
    }
}
