//! Runs a program, and writes which of its functions ran and in what order.
//!
//! Usage: `first_calls TRACE PROGRAM [ARGS]`

use std::fs::File;
use std::process::Command;

use startup_trace::{Options, trace};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let args: Vec<_> = std::env::args_os().skip(1).collect();
    let [output, program, arguments @ ..] = &args[..] else {
        return Err("usage: first_calls TRACE PROGRAM [ARGS]".into());
    };
    let mut command = Command::new(program);
    command.args(arguments);
    let outcome = trace(command, &Options::new())?;
    outcome.traces.write(File::create(output)?)?;
    Ok(())
}
