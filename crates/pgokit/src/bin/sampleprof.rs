//! The `sampleprof` binary.

fn main() -> std::process::ExitCode {
    sampleprof_cli::run(std::env::args_os().collect())
}
