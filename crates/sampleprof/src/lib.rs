//! The `sampleprof` command.

mod generate;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser};

/// Record, convert, merge and compare LLVM and GCC sample profiles
#[derive(Parser)]
#[command(name = "sampleprof", version, arg_required_else_help = true)]
struct Cli {
    #[command(subcommand)]
    job: Job,
    #[command(flatten)]
    common: pgokit_cli::CommonArgs,
}

#[derive(clap::Subcommand)]
enum Job {
    Gen(generate::Args),
}

/// The command's definition, for help, completions and man pages.
pub fn command() -> clap::Command {
    pgokit_cli::llvm_style::relax(Cli::command())
}

/// Runs the command. The first of `args` is the program's name.
pub fn run(args: Vec<OsString>) -> ExitCode {
    let tool = pgokit_cli::Tool::new("sampleprof").with_exit_codes(1, 1);
    let args = match pgokit_cli::llvm_style::rewrite(&command(), args) {
        Ok(args) => args,
        Err(error) => return tool.finish(Err(error)),
    };
    let matches = command().try_get_matches_from(args);
    match matches.and_then(|matches| Cli::from_arg_matches(&matches)) {
        Ok(Cli {
            job: Job::Gen(args),
            common,
        }) => tool.finish(generate::run(&args, &mut common.apply()).map(|()| 0)),
        Err(error) => tool.reject(&error),
    }
}
