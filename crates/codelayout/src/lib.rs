//! The `codelayout` command.

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

/// Measure and remove calls that cross a page
#[derive(Parser)]
#[command(name = "codelayout", version, arg_required_else_help = true)]
struct Cli {}

/// The command's definition, for help, completions and man pages.
pub fn command() -> clap::Command {
    Cli::command()
}

/// Runs the command. The first of `args` is the program's name.
pub fn run(args: Vec<OsString>) -> ExitCode {
    pgokit_cli::Tool::new("codelayout").run(args, |Cli {}| Ok(0))
}
