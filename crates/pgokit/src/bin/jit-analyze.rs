//! The `jit-analyze` binary.

fn main() -> std::process::ExitCode {
    jit_analyze_cli::run(std::env::args_os().collect())
}
