//! The `sampleprof` command: flags in, calls to the sample-profile libraries out.

mod carry;
mod generate;
mod merge;
mod overlap;
mod profile_io;
mod record;
mod refused;
mod report;
mod show;
mod thresholds;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use pgokit_cli::{CommonArgs, Tool, llvm_style};

/// LLVM's tools exit with 1 on bad usage too.
const TOOL: Tool = Tool::new("sampleprof").with_exit_codes(1, 1);
/// `gen` reads other kinds of file than the rest, so it gives other hints.
const GEN_TOOL: Tool = Tool::new("sampleprof gen").with_exit_codes(1, 1);

/// Record, convert, merge and compare LLVM and GCC sample profiles
#[derive(Parser)]
#[command(
    name = "sampleprof",
    version,
    propagate_version = true,
    arg_required_else_help = true,
    after_help = "\
Flags take one dash or two, as in LLVM, and @FILE reads more of them from a file.

Examples:
  sampleprof record -o app.prof -- ./app ARGS
  sampleprof merge profiles/ -o all.prof
  sampleprof show all.prof --html all.html"
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    common: CommonArgs,
}

#[derive(Subcommand)]
enum Command {
    Record(Box<record::Args>),
    Gen(Box<generate::Args>),
    Merge(Box<merge::Args>),
    Show(show::Args),
    Overlap(overlap::Args),
    Carry(carry::Args),
}

/// The command's definition, for help, completions and man pages.
pub fn command() -> clap::Command {
    let own = [
        "record",
        "bolt",
        "folded",
        "discriminators",
        "html",
        "json",
        "report-json",
        "gcc-version",
        "for-gcc",
        "keep-version",
        "allow-moved-lines",
        "min-applied",
    ];
    llvm_style::relax(Cli::command(), &own)
}

/// Whether `args` can only be meant for this command: they are valid for it, or have `--sample`.
pub fn is_meant(args: Vec<OsString>) -> bool {
    let command = command();
    let Ok(args) = llvm_style::rewrite(&command, args) else {
        return false;
    };
    args.iter().any(|arg| arg == "--sample") || command.try_get_matches_from(args).is_ok()
}

/// Runs the command. The first of `args` is the program's name; if that is `llvm-profgen`, with
/// or without a version, the rest are the arguments of `gen`.
pub fn run(mut args: Vec<OsString>) -> ExitCode {
    let program = args
        .first()
        .and_then(|program| Path::new(program).file_name());
    if program.is_some_and(|name| name.as_encoded_bytes().starts_with(b"llvm-profgen")) {
        args.insert(1, "gen".into());
    }
    let cli: Cli = match llvm_style::parse(command(), args) {
        Ok(Ok(cli)) => cli,
        Err(error) => return TOOL.finish(Err(error)),
        Ok(Err(error)) => {
            return match refused::explain(&error) {
                Some(reason) => TOOL.finish(Err(reason)),
                None => TOOL.reject(&error),
            };
        }
    };
    let stopwatch = &mut cli.common.apply();
    match cli.command {
        Command::Record(args) => GEN_TOOL.finish(record::run(&args, stopwatch)),
        Command::Gen(args) => GEN_TOOL.finish(generate::run(&args, stopwatch).map(|()| 0)),
        Command::Merge(args) => TOOL.finish(merge::run(&args, stopwatch).map(|()| 0)),
        Command::Show(args) => TOOL.finish(show::run(&args, stopwatch).map(|()| 0)),
        Command::Carry(args) => TOOL.finish(carry::run(&args).map(|()| 0)),
        Command::Overlap(args) => TOOL.finish(overlap::run(&args, stopwatch).map(|()| 0)),
    }
}
