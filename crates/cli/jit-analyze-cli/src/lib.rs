//! The `jit-analyze` command.

mod compare;
mod flags;
mod outputs;
mod page;
mod single_tree;
mod syntax;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::CommandFactory;
use pgokit_cli::Quoting;

use crate::flags::Flags;

/// The command's definition, for help, completions and man pages.
pub fn command() -> clap::Command {
    Flags::command()
}

/// Runs the command. The first of `args` is the program's name.
pub fn run(args: Vec<OsString>) -> ExitCode {
    let tool = pgokit_cli::Tool::new("jit-analyze").with_exit_codes(1, 1);
    let respell = |args| syntax::rewrite(&command(), args);
    tool.run_with_syntax(args, Quoting::DotNet, respell, |flags: Flags| {
        match (&flags.base, &flags.diff, &flags.tree) {
            (_, _, Some(tree)) => single_tree::run(&flags, tree),
            (Some(base), Some(diff), None) => compare::run(&flags, base, diff),
            _ => Err(pgokit_cli::usage_error("give --base and --diff, or --tree")),
        }
    })
}
