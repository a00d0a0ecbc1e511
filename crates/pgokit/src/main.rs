//! The front door: `pgokit sample|art|layout|jit …`.

use std::ffi::OsString;
use std::process::ExitCode;

fn main() -> ExitCode {
    let args: Vec<OsString> = std::env::args_os().skip(1).collect();
    match args.first().and_then(|tool| tool.to_str()) {
        Some("sample") => sampleprof::run(args),
        Some("art") => artprof::run(args),
        Some("layout") => codelayout::run(args),
        Some("jit") => jit_analyze::run(args),
        _ => {
            eprintln!("usage: pgokit sample|art|layout|jit ...");
            ExitCode::from(2)
        }
    }
}
