//! The `codelayout` binary.

fn main() -> std::process::ExitCode {
    codelayout_cli::run(std::env::args_os().collect())
}
