//! Merges the profiles named on the command line and lists the ten hottest functions.

use sample_profile::{Merger, ReadOptions};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut merger = Merger::new(ReadOptions::new());
    for path in std::env::args_os().skip(1) {
        for warning in merger.add(std::fs::File::open(path)?, 1)? {
            eprintln!("{warning}");
        }
    }
    for function in merger.finish().functions().take(10) {
        println!("{:>12}  {}", function.record().total(), function.context());
    }
    Ok(())
}
