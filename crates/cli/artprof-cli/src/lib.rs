//! The `artprof` command.

mod carry;
mod check;
mod compile;
mod diff;
mod dm;
mod dump;
mod embed;
mod input;
mod merge;
mod names;
mod output;
mod profman;
mod rule_files;
mod save;
mod text;
mod transcode;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use pgokit_cli::{CommonArgs, Tool};

const EXAMPLES: &str = "\
Examples:
  artprof compile --apk app.apk -o baseline.prof baseline-prof.txt
  artprof dump primary.prof --apk app.apk
  artprof merge --skip-bad --min-percent 5 -o fleet.prof devices/
  artprof check app.aab
  artprof dm app.apk --api 34
  artprof --dump-only --profile-file=primary.prof     (any of profman's flags)";

/// Read, merge, compile and check Android ART profiles
#[derive(Parser)]
#[command(name = "artprof", version, arg_required_else_help = true, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    common: CommonArgs,
}

#[derive(Subcommand)]
enum Command {
    Dump(dump::Args),
    Merge(merge::Args),
    Transcode(transcode::Args),
    Compile(compile::Args),
    Carry(carry::Args),
    Diff(diff::Args),
    Check(check::Args),
    Dm(dm::Args),
    Embed(embed::Args),
    Save(save::Args),
    Profman(Box<profman::Args>),
}

/// The command's definition, for help, completions and man pages.
pub fn command() -> clap::Command {
    Cli::command()
}

/// Runs the command. The first of `args` is the program's name.
pub fn run(mut args: Vec<OsString>) -> ExitCode {
    let mut tool = Tool::new("artprof");
    if has_profman_flags(&args) {
        args.insert(1, "profman".into());
    }
    if args.get(1).is_some_and(|first| first == "profman") {
        tool = tool.with_exit_codes(profman::FAILURE, profman::USAGE);
    }
    tool.run(args, |Cli { command, common }| {
        let mut stopwatch = common.apply();
        let code = match command {
            Command::Dump(args) => dump::run(&args),
            Command::Merge(args) => merge::run(&args, &mut stopwatch),
            Command::Transcode(args) => transcode::run(&args),
            Command::Compile(args) => compile::run(&args, &mut stopwatch),
            Command::Carry(args) => carry::run(&args, &mut stopwatch),
            Command::Dm(args) => dm::run(&args),
            Command::Embed(args) => embed::run(&args),
            Command::Diff(args) => diff::run(&args),
            Command::Check(args) => check::run(&args),
            Command::Save(args) => save::run(&args),
            Command::Profman(args) => profman::run(&args),
        };
        stopwatch.lap("report and write");
        code
    })
}

/// Whether the arguments start with a long flag that is not one of our own.
fn has_profman_flags(args: &[OsString]) -> bool {
    let Some(flag) = args
        .get(1)
        .and_then(|first| first.as_encoded_bytes().strip_prefix(b"--"))
    else {
        return false;
    };
    let name = flag.split(|&byte| byte == b'=').next().unwrap_or(flag);
    !["help", "version", "quiet", "time", "threads", "num-threads"]
        .iter()
        .any(|own| own.as_bytes() == name)
}
