//! The `codelayout` binary.

fn main() -> std::process::ExitCode {
    codelayout::run(std::env::args_os().collect())
}
