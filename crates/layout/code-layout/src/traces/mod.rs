//! The order in which runs of a program first called its functions.

mod file;
#[cfg(feature = "instr-profile")]
mod instr;

use bstr::ByteSlice;
use foldhash::fast::RandomState;
use indexmap::{Equivalent, IndexSet};

use crate::error::Error;
use crate::limits::{self, Limits, NameBytes};
use crate::symbols::Function;

/// The most traces in one file, and in one order. The work on each grows with their number.
pub(crate) const MAX_TRACES: usize = 4096;

/// A function as the traced build had it. Its address and size are 0 if they are unknown.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Traced<Name = Box<[u8]>> {
    pub(crate) name: Name,
    pub(crate) address: u64,
    pub(crate) size: u64,
}

impl Equivalent<Traced> for Traced<&[u8]> {
    fn equivalent(&self, other: &Traced) -> bool {
        (self.name, self.address, self.size) == (&other.name, other.address, other.size)
    }
}

/// One run of one program or library.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Trace {
    pub(crate) file: String,
    pub(crate) weight: u64,
    /// Indexes of [`Traces::functions`].
    pub(crate) first_calls: Vec<u32>,
}

/// Traces of any number of runs, programs and libraries. Each lists the functions that ran, in the
/// order of their first calls.
#[derive(Debug, Clone, Default)]
pub struct Traces {
    pub(crate) functions: IndexSet<Traced, RandomState>,
    pub(crate) list: Vec<Trace>,
    limits: Limits,
    name_bytes: NameBytes,
    first_calls: usize,
}

impl Traces {
    /// Whether a function can have this name in a trace.
    pub fn can_hold(name: &[u8]) -> bool {
        !name.is_empty() && name.trim_ascii() == name && name.find_byteset(b"\r\n").is_none()
    }

    /// Adds a run of the program or library at the path `file`.
    pub fn push<'n>(
        &mut self,
        file: &str,
        functions: impl IntoIterator<Item = Function<'n>>,
    ) -> Result<(), Error> {
        self.start_trace(file, 1)?;
        functions
            .into_iter()
            .try_for_each(|function| self.add_call(function))
    }

    /// The file of each trace, and how many functions ran.
    pub fn runs(&self) -> impl ExactSizeIterator<Item = (&str, usize)> {
        self.list
            .iter()
            .map(|trace| (trace.file.as_str(), trace.first_calls.len()))
    }

    /// Keeps only the traces of the files that `wanted` accepts.
    pub fn retain_files(&mut self, wanted: impl Fn(&str) -> bool) {
        self.list.retain(|trace| wanted(&trace.file));
    }

    /// Changes the path that each trace has for its file.
    pub fn rename_files(&mut self, new_name: impl Fn(&str) -> String) {
        for trace in &mut self.list {
            trace.file = one_line(&new_name(&trace.file));
        }
    }

    fn start_trace(&mut self, file: &str, weight: u64) -> Result<(), Error> {
        limits::check(self.list.len() + 1, "traces", MAX_TRACES)?;
        self.name_bytes.add(file.as_bytes(), &self.limits)?;
        self.list.push(Trace {
            file: one_line(file),
            weight,
            first_calls: Vec::new(),
        });
        Ok(())
    }

    fn add_call(&mut self, function: Function<'_>) -> Result<(), Error> {
        let Function {
            name,
            address,
            size,
            ..
        } = function;
        let Some(trace) = self.list.last_mut() else {
            return Err(Error::malformed("a function comes before the first `run`"));
        };
        self.first_calls += 1;
        limits::check(self.first_calls, "first calls", self.limits.first_calls)?;
        let mut index = self.functions.get_index_of(&Traced {
            name,
            address,
            size,
        });
        if index.is_none() {
            if !Self::can_hold(name) {
                return Err(Error::malformed(
                    "a function's name is empty, has a line break, or starts or ends with a blank",
                ));
            }
            limits::check(
                self.functions.len() + 1,
                "functions",
                self.limits.profile_names,
            )?;
            self.name_bytes.add(name, &self.limits)?;
            index = Some(self.functions.len());
            self.functions.insert(Traced {
                name: name.into(),
                address,
                size,
            });
        }
        trace.first_calls.extend(index.map(|index| index as u32));
        Ok(())
    }
}

fn one_line(path: &str) -> String {
    path.trim().replace(['\r', '\n'], "?")
}
