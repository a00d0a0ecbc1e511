//! The `sampleprof` binary.

fn main() -> std::process::ExitCode {
    sampleprof::run(std::env::args_os().collect())
}
