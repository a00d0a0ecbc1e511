//! Prints the text profile of a binary and a `perf.data` file.

use std::path::PathBuf;

use sample_profgen::pgokit_binary::{Binary, Image};
use sample_profgen::sample_profile::{Format, WriteOptions};
use sample_profgen::{Collector, Options, pgokit_perf};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let paths: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let [binary, recording] = &paths[..] else {
        return Err("usage: convert BINARY PERF_DATA".into());
    };
    let name = binary.file_name().unwrap_or_default().as_encoded_bytes();
    let image = Image::open(binary)?;
    let mut collector = Collector::new(Binary::parse(&image)?, &[name], &Options::default());
    pgokit_perf::data::read(&std::fs::read(recording)?, |event| collector.add(event))?;
    let profile = collector.finish()?.into_profile()?.profile;
    Ok(profile.write(std::io::stdout(), &WriteOptions::new(Format::Text))?)
}
