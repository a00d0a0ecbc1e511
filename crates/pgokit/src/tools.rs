//! The tools that `pgokit` holds as subcommands.

use std::ffi::OsString;
use std::process::ExitCode;

/// A tool that is also a program of its own.
pub(crate) struct Tool {
    pub(crate) subcommand: &'static str,
    pub(crate) command: fn() -> clap::Command,
    run: fn(Vec<OsString>) -> ExitCode,
}

pub(crate) const SAMPLE: Tool = Tool {
    subcommand: "sample",
    command: sampleprof_cli::command,
    run: sampleprof_cli::run,
};
pub(crate) const INSTR: Tool = Tool {
    subcommand: "instr",
    command: instrprof_cli::command,
    run: instrprof_cli::run,
};
pub(crate) const ART: Tool = Tool {
    subcommand: "art",
    command: artprof_cli::command,
    run: artprof_cli::run,
};
pub(crate) const LAYOUT: Tool = Tool {
    subcommand: "layout",
    command: codelayout_cli::command,
    run: codelayout_cli::run,
};
pub(crate) const JIT: Tool = Tool {
    subcommand: "jit",
    command: jit_analyze_cli::command,
    run: jit_analyze_cli::run,
};
pub(crate) const TOOLS: &[Tool] = &[SAMPLE, INSTR, ART, LAYOUT, JIT];

impl Tool {
    pub(crate) fn start(&self, args: impl IntoIterator<Item = OsString>) -> ExitCode {
        (self.run)(
            [format!("pgokit {}", self.subcommand).into()]
                .into_iter()
                .chain(args)
                .collect(),
        )
    }
}
