//! A command's way from its arguments to its exit code.

use std::ffi::OsString;
use std::process::ExitCode;

use crate::advice::advice_if_foreign;
use crate::diagnostics::{InputError, UsageError, print};
use crate::response_files::{Quoting, ResponseFiles};

/// A tool's name and its exit codes for failure.
#[derive(Clone, Copy, Debug)]
pub struct Tool {
    name: &'static str,
    failure: u8,
    usage: u8,
}

impl Tool {
    /// A tool that exits with 1 on bad input and 2 on bad usage.
    pub const fn new(name: &'static str) -> Self {
        Self {
            name,
            failure: 1,
            usage: 2,
        }
    }

    /// The same tool with the exit codes of the program that it replaces.
    pub const fn with_exit_codes(self, failure: u8, usage: u8) -> Self {
        Self {
            failure,
            usage,
            ..self
        }
    }

    /// Expands `@file` in `args`, whose first is the program's name, parses them, and runs `body`,
    /// which returns the exit code. Help and errors are printed here.
    pub fn run<P: clap::Parser>(
        self,
        args: Vec<OsString>,
        body: impl FnOnce(P) -> anyhow::Result<u8>,
    ) -> ExitCode {
        self.run_with_syntax(args, Quoting::Gnu, |args| args, body)
    }

    /// Like [`run`](Self::run), for a replaced tool's syntax: its `quoting` in response files, and
    /// its forms of flags, which `respell` turns into clap's.
    pub fn run_with_syntax<P: clap::Parser>(
        self,
        args: Vec<OsString>,
        quoting: Quoting,
        respell: impl FnOnce(Vec<OsString>) -> Vec<OsString>,
        body: impl FnOnce(P) -> anyhow::Result<u8>,
    ) -> ExitCode {
        let args = match ResponseFiles::new(quoting).expand_all(args) {
            Ok(args) => respell(args),
            Err(error) => return self.finish(Err(error)),
        };
        match P::try_parse_from(args) {
            Ok(flags) => self.finish(body(flags)),
            Err(error) => self.reject(&error),
        }
    }

    /// Prints what clap has to say, which may be help, and gives the exit code.
    pub fn reject(self, error: &clap::Error) -> ExitCode {
        // If the stream is closed there is nobody to tell.
        let _ = error.print();
        ExitCode::from(if error.use_stderr() { self.usage } else { 0 })
    }

    /// Prints the error in `result`, if any, and gives the exit code.
    pub fn finish(self, result: anyhow::Result<u8>) -> ExitCode {
        let error = match result {
            Ok(code) => return ExitCode::from(code),
            Err(error) => error,
        };
        print(format_args!("error: {}", describe(&error)));
        if let Some(input) = error.downcast_ref::<InputError>()
            && let Some(advice) = advice_if_foreign(self.name, &input.path)
        {
            print(format_args!("hint: {advice}"));
        }
        if error.is::<UsageError>() {
            ExitCode::from(self.usage)
        } else {
            ExitCode::from(self.failure)
        }
    }
}

/// The error and its causes, without those that the libraries' messages include already.
fn describe(error: &anyhow::Error) -> String {
    let mut text = error.to_string();
    for cause in error.chain().skip(1) {
        let cause = cause.to_string();
        if !text.ends_with(&cause) {
            text = format!("{text}: {cause}");
        }
    }
    text
}
