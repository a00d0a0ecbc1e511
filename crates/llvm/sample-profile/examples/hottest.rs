//! Merges the profiles named on the command line and lists the ten hottest functions.

use sample_profile::{Input, MergeOptions, merge};

fn main() -> Result<(), sample_profile::Error> {
    let paths: Vec<_> = std::env::args_os().skip(1).collect();
    let inputs = paths.into_iter().map(Input::file);
    let merged = merge(inputs, &MergeOptions::default(), |notice| {
        eprintln!("{notice}")
    })?;
    for function in merged.profile.functions().take(10) {
        println!("{:>12}  {}", function.record().total(), function.context());
    }
    Ok(())
}
