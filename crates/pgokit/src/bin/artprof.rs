//! The `artprof` binary.

fn main() -> std::process::ExitCode {
    artprof_cli::run(std::env::args_os().collect())
}
