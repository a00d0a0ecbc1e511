//! The `codelayout` command.

mod flags;
mod html;
mod inputs;
mod order;
mod outputs;
mod report;
mod summary;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

/// Find the calls that cross a page, and order functions so that fewer do
#[derive(Parser)]
#[command(name = "codelayout", version, arg_required_else_help = true)]
#[command(after_help = "\
Examples:
  codelayout report --symbols app.map --calls callgrind.out --page-size 4096
  codelayout order --symbols app.map --calls app.prof --page-size 4096 -o app.order")]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    common: pgokit_cli::CommonArgs,
}

#[derive(Subcommand)]
enum Command {
    Report(report::Flags),
    Order(order::Flags),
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
            Command::Report(flags) => report::run(&flags, &mut clock)?,
            Command::Order(flags) => order::run(&flags, &mut clock)?,
        }
        Ok(0)
    })
}
