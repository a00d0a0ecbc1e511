//! The `sampleprof` binary.

#[cfg(feature = "instr")]
#[path = "../profdata.rs"]
mod profdata;

fn main() -> std::process::ExitCode {
    let args: Vec<_> = std::env::args_os().collect();
    #[cfg(feature = "instr")]
    if profdata::is_linked(&args) {
        return profdata::run(args);
    }
    sampleprof_cli::run(args)
}
