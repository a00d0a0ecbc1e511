//! The `codelayout` command.

mod advice;
mod flags;
mod html;
mod inputs;
mod json;
mod order;
mod outputs;
mod report;
mod summary;
mod trace;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

/// Order functions so that start-up reads fewer pages, and fewer calls cross one
#[derive(Parser)]
#[command(name = "codelayout", version, arg_required_else_help = true)]
#[command(after_help = "\
Examples:
  codelayout trace -o app.trace -- ./app input.txt
  codelayout order --symbols app --trace app.trace -o app.order
  codelayout report --symbols app --calls callgrind.out")]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    common: pgokit_cli::CommonArgs,
}

#[derive(Subcommand)]
enum Command {
    Trace(trace::Flags),
    Order(order::Flags),
    Report(report::Flags),
}

/// The command's definition, for help, completions and man pages.
pub fn command() -> clap::Command {
    Cli::command()
}

/// Runs the command. The first of `args` is the program's name.
pub fn run(args: Vec<OsString>) -> ExitCode {
    pgokit_cli::Tool::new("codelayout").run(args, |cli: Cli| {
        let mut clock = cli.common.apply();
        match cli.command {
            Command::Trace(flags) => return trace::run(&flags, &mut clock),
            Command::Report(flags) => report::run(&flags, &mut clock)?,
            Command::Order(flags) => order::run(&flags, &mut clock)?,
        }
        Ok(0)
    })
}
