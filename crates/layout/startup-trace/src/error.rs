//! The crate's error type.

use std::io;

/// The cause of an [`Error`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A file could not be read, or a traced process could not be controlled.
    #[error("{0}")]
    Io(#[from] io::Error),
    /// The command could not be started under `ptrace`.
    #[error("cannot start it{hint}: {0}", hint = hint(.0))]
    Spawn(#[source] io::Error),
    /// A file that was named in the options has nothing to trace.
    #[error("this is no x86-64 program or library with a symbol table; give the unstripped file")]
    NoSymbols,
    /// The traces are past a limit of their format.
    #[error("{0}")]
    Traces(#[from] code_layout::Error),
    /// This is not x86-64 Linux.
    #[error("programs can be traced only on x86-64 Linux")]
    Unsupported,
}

fn hint(error: &io::Error) -> &'static str {
    const EPERM: i32 = 1;
    if error.raw_os_error() == Some(EPERM) {
        " under ptrace, which a debugger, a container's rules or kernel.yama.ptrace_scope may forbid"
    } else {
        ""
    }
}

pgokit_parse::error_type! {
    /// Why a command could not be traced.
    pub struct Error(ErrorKind);
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        ErrorKind::Io(error).into()
    }
}

impl From<code_layout::Error> for Error {
    fn from(error: code_layout::Error) -> Self {
        ErrorKind::Traces(error).into()
    }
}
