//! The `sampleprof` command.

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

/// Record, convert, merge and compare LLVM and GCC sample profiles
#[derive(Parser)]
#[command(name = "sampleprof", version, arg_required_else_help = true)]
struct Cli {}

/// The command's definition, for help, completions and man pages.
pub fn command() -> clap::Command {
    Cli::command()
}

/// Runs the command. The first of `args` is the program's name.
pub fn run(args: Vec<OsString>) -> ExitCode {
    pgokit_cli::Tool::new("sampleprof").run(args, |Cli {}| Ok(0))
}
