//! From arguments to a subcommand.

use std::ffi::OsString;
use std::process::ExitCode;

use clap::error::{ContextKind, ContextValue};
use clap::{CommandFactory, Parser, Subcommand};
use pgokit_cli::{CommonArgs, Tool, llvm_style, usage_error};

use crate::{merge, order, overlap, show};

/// LLVM's tools exit with 1 on bad usage too.
const TOOL: Tool = Tool::new("instrprof").with_exit_codes(1, 1);

/// Merge, show, compare and order LLVM instrumentation profiles of any version
#[derive(Parser)]
#[command(
    name = "instrprof",
    version,
    propagate_version = true,
    arg_required_else_help = true,
    after_help = "\
Flags take one dash or two, as in LLVM, and @FILE reads more of them from a file.

Examples:
  instrprof merge raw/ -o app.profdata
  instrprof show app.profdata --html app.html
  LLVM_PROFDATA=instrprof LLVM_COV=llvm-cov cargo llvm-cov"
)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub(crate) command: Command,
    #[command(flatten)]
    common: CommonArgs,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    Merge(Box<merge::Args>),
    Show(Box<show::Args>),
    Overlap(overlap::Args),
    Order(order::Args),
}

/// The command's definition, for help, completions and man pages.
pub fn command() -> clap::Command {
    llvm_style::relax(
        Cli::command(),
        &["html", "json", "report-json", "llvm-version"],
    )
}

pub(crate) fn parse(args: Vec<OsString>) -> anyhow::Result<Result<Cli, clap::Error>> {
    llvm_style::parse(command(), args)
}

/// Runs the command. The first of `args` is the program's name.
pub fn run(args: Vec<OsString>) -> ExitCode {
    let cli = match parse(args) {
        Ok(Ok(cli)) => cli,
        Ok(Err(error)) => {
            return match why_unsupported(&error) {
                Some(reason) => TOOL.finish(Err(usage_error(reason))),
                None => TOOL.reject(&error),
            };
        }
        Err(error) => return TOOL.finish(Err(error)),
    };
    let stopwatch = &mut cli.common.apply();
    let result = match cli.command {
        Command::Merge(args) => merge::run(&args, stopwatch),
        Command::Show(args) => show::run(&args, stopwatch),
        Command::Overlap(args) => overlap::run(&args, stopwatch),
        Command::Order(args) => order::run(&args, stopwatch),
    };
    TOOL.finish(result.map(|()| 0))
}

/// A better message than clap's, if what it did not know is a flag of llvm-profdata.
fn why_unsupported(error: &clap::Error) -> Option<String> {
    let Some(ContextValue::String(word)) = error.get(ContextKind::InvalidArg) else {
        return None;
    };
    let name = word.trim_start_matches('-').split('=').next()?;
    let reason = match name {
        "memory" | "profiled-binary" => "it is for heap (MemProf) profiles, which only LLVM reads",
        _ if name.starts_with("memprof-") => {
            "it is for heap (MemProf) profiles, which only LLVM reads"
        }
        "supplement-instr-with-sample"
        | "zero-counter-threshold"
        | "suppl-min-size-threshold"
        | "instr-prof-cold-threshold" => "only LLVM supplements a profile with a sample profile",
        "debuginfod" => "instrprof uses no network; give --debug-file-directory",
        "max-debug-info-correlation-warnings" => "one warning counts all such functions",
        "gcc"
        | "use-md5"
        | "compress-all-sections"
        | "split-layout"
        | "gen-partial-profile"
        | "prof-sym-list"
        | "drop-profile-symbol-list"
        | "output-size-limit"
        | "similarity-cutoff"
        | "convert-sample-profile-layout"
        | "show-prof-sym-list"
        | "show-sec-info-only" => "it is for sample profiles, which sampleprof handles",
        _ if name.starts_with("sample") => "it is for sample profiles, which sampleprof handles",
        _ => return None,
    };
    Some(format!("--{name} is not supported: {reason}"))
}
