//! The `cargo pgokit` binary.

use clap::Parser;

const TOOL: pgokit_cli::Tool = pgokit_cli::Tool::new("cargo pgokit");

/// Make a crate's program faster with a profile
#[derive(Parser)]
#[command(
    name = "cargo-pgokit",
    bin_name = "cargo pgokit",
    version,
    arg_required_else_help = true
)]
struct Cli {
    #[command(subcommand)]
    command: optimize_cli::Command,
}

fn main() -> std::process::ExitCode {
    let mut args: Vec<_> = std::env::args_os().collect();
    // Cargo repeats the subcommand's name as the first argument.
    if args.get(1).is_some_and(|first| first == "pgokit") {
        args.remove(1);
    }
    TOOL.run(args, |cli: Cli| cli.command.run())
}
