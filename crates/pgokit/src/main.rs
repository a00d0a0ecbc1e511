//! The front door: every tool as a subcommand, and the commands that belong to none of them.

mod manual;
mod profdata;
mod show;
mod tools;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::tools::TOOLS;

const PGOKIT: pgokit_cli::Tool = pgokit_cli::Tool::new("pgokit");

/// Tools for the whole profile-guided optimisation loop
#[derive(Parser)]
#[command(
    name = "pgokit",
    version,
    arg_required_else_help = true,
    after_help = "\
sample, instr, art, layout and jit are also installed as sampleprof, instrprof, artprof, codelayout and
jit-analyze.

Examples:
  pgokit optimize -- ARGS
  pgokit sample record -o app.prof -- ./app ARGS
  pgokit show app.prof --html app.html
  pgokit completions bash sampleprof"
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    #[command(flatten)]
    Loop(optimize_cli::Command),
    #[command(display_order = 100)]
    Show(show::Args),
    #[command(display_order = 101)]
    Completions(manual::CompletionsArgs),
    #[command(display_order = 102)]
    Man(manual::ManArgs),
}

/// The whole tree of commands.
fn command() -> clap::Command {
    let tools = TOOLS
        .iter()
        .zip(10..)
        .map(|(tool, order)| (tool.command)().name(tool.subcommand).display_order(order));
    Cli::command().subcommands(tools)
}

fn main() -> ExitCode {
    let args: Vec<OsString> = std::env::args_os().collect();
    if profdata::is_linked(&args) {
        return profdata::run(args);
    }
    // Each tool has its own way of spelling flags, so it gets its arguments untouched.
    if let Some(tool) = TOOLS
        .iter()
        .find(|tool| args.get(1).is_some_and(|name| name == tool.subcommand))
    {
        return tool.start(args.into_iter().skip(2));
    }
    let args = match pgokit_cli::expand_response_files(args) {
        Ok(args) => args,
        Err(error) => return PGOKIT.finish(Err(error)),
    };
    match command()
        .try_get_matches_from(args)
        .and_then(|matches| clap::FromArgMatches::from_arg_matches(&matches))
    {
        Ok(Command::Loop(command)) => PGOKIT.finish(command.run()),
        Ok(Command::Show(args)) => {
            show::run(args).unwrap_or_else(|error| PGOKIT.finish(Err(error)))
        }
        Ok(Command::Completions(args)) => {
            PGOKIT.finish(manual::completions(&args, command()).map(|()| 0))
        }
        Ok(Command::Man(args)) => PGOKIT.finish(manual::man_pages(&args, command()).map(|()| 0)),
        Err(error) => PGOKIT.reject(&error),
    }
}
