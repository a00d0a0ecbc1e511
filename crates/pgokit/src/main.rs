//! The front door: every tool as a subcommand, and the commands that belong to none of them.

mod manual;
mod show;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

/// One of the four tools.
struct Tool {
    subcommand: &'static str,
    command: fn() -> clap::Command,
    run: fn(Vec<OsString>) -> ExitCode,
}

const SAMPLE: Tool = Tool {
    subcommand: "sample",
    command: sampleprof_cli::command,
    run: sampleprof_cli::run,
};
const ART: Tool = Tool {
    subcommand: "art",
    command: artprof_cli::command,
    run: artprof_cli::run,
};
const LAYOUT: Tool = Tool {
    subcommand: "layout",
    command: codelayout_cli::command,
    run: codelayout_cli::run,
};
const JIT: Tool = Tool {
    subcommand: "jit",
    command: jit_analyze_cli::command,
    run: jit_analyze_cli::run,
};
const TOOLS: [Tool; 4] = [SAMPLE, ART, LAYOUT, JIT];

const PGOKIT: pgokit_cli::Tool = pgokit_cli::Tool::new("pgokit");

impl Tool {
    fn start(&self, args: impl IntoIterator<Item = OsString>) -> ExitCode {
        (self.run)(
            [format!("pgokit {}", self.subcommand).into()]
                .into_iter()
                .chain(args)
                .collect(),
        )
    }
}

/// Tools for the whole profile-guided optimisation loop
#[derive(Parser)]
#[command(
    name = "pgokit",
    version,
    arg_required_else_help = true,
    after_help = "\
sample, art, layout and jit are also installed as sampleprof, artprof, codelayout and jit-analyze.

Examples:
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
        .zip(0..)
        .map(|(tool, order)| (tool.command)().name(tool.subcommand).display_order(order));
    Cli::command().subcommands(tools)
}

fn main() -> ExitCode {
    let args: Vec<OsString> = std::env::args_os().collect();
    // Each tool has its own way of spelling flags, so it gets its arguments untouched.
    if let Some(tool) = TOOLS
        .iter()
        .find(|tool| args.get(1).is_some_and(|name| name == tool.subcommand))
    {
        return tool.start(args.into_iter().skip(2));
    }
    match command()
        .try_get_matches_from(args)
        .and_then(|matches| clap::FromArgMatches::from_arg_matches(&matches))
    {
        Ok(Command::Show(args)) => {
            show::run(args).unwrap_or_else(|error| PGOKIT.finish(Err(error)))
        }
        Ok(Command::Completions(args)) => PGOKIT.finish(manual::completions(&args).map(|()| 0)),
        Ok(Command::Man(args)) => PGOKIT.finish(manual::man_pages(&args).map(|()| 0)),
        Err(error) => PGOKIT.reject(&error),
    }
}
