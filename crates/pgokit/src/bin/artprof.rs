//! The `artprof` binary.

fn main() -> std::process::ExitCode {
    artprof::run(std::env::args_os().collect())
}
