//! Merges the profiles named on the command line and lists the functions that never ran.

use instr_profile::report::readable_name;
use instr_profile::{Input, MergeOptions};

fn main() -> Result<(), instr_profile::Error> {
    let files: Vec<Input<'_>> = std::env::args_os().skip(1).map(Input::file).collect();
    let profile = instr_profile::merge(files, &MergeOptions::default(), |notice| {
        eprintln!("{notice}")
    })?;
    for record in profile
        .records()
        .iter()
        .filter(|record| !record.is_covered())
    {
        println!("{}", readable_name(record.name()));
    }
    Ok(())
}
