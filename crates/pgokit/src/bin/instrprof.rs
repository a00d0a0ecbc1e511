//! The `instrprof` binary.

#[cfg(feature = "sample")]
#[path = "../profdata.rs"]
mod profdata;

fn main() -> std::process::ExitCode {
    let args: Vec<_> = std::env::args_os().collect();
    #[cfg(feature = "sample")]
    if profdata::is_linked(&args) {
        return profdata::run(args);
    }
    instrprof_cli::run(args)
}
