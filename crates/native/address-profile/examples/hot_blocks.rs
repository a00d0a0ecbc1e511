//! Lists the ten hottest ranges of a binary's code in a `perf.data` file.

use std::path::PathBuf;

use address_profile::pgokit_binary::{Binary, Image};
use address_profile::{Collector, Options, pgokit_perf};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let paths: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let [binary, recording] = &paths[..] else {
        return Err("usage: hot_blocks BINARY PERF_DATA".into());
    };
    let name = binary.file_name().unwrap_or_default().as_encoded_bytes();
    let image = Image::open(binary)?;
    let mut collector = Collector::new(Binary::parse(&image)?, &[name], &Options::new());
    pgokit_perf::data::read(&std::fs::read(recording)?, |event| collector.add(event))?;
    let mut stretches = collector.finish()?.total().stretches();
    stretches.sort_by_key(|stretch| std::cmp::Reverse(stretch.count));
    for stretch in stretches.iter().take(10) {
        println!("{:x}..{:x} {}", stretch.start, stretch.end, stretch.count);
    }
    Ok(())
}
