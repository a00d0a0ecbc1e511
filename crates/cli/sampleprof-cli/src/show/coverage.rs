//! `show --binary`: how much of a profile a build can use.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use pgokit_binary::{Binary, Images};
use pgokit_cli::library_error;
use sample_profgen::Coverage;
use sample_profile::Profile;

use crate::generate::flags::map_binary;

pub(super) fn measure(profile: &Profile, paths: &[PathBuf]) -> Result<Coverage> {
    let images = Images::new();
    let mut binaries = Vec::new();
    for path in paths {
        let binary = map_binary(path).and_then(|image| Binary::parse(images.keep(image)));
        binaries.push(binary.map_err(|error| library_error(path, &error))?);
    }
    Coverage::of_all(profile, &mut binaries).map_err(|error| library_error(&paths[0], &error))
}

pub(super) fn write(out: &mut dyn Write, coverage: &Coverage, paths: &[PathBuf]) -> io::Result<()> {
    const SHOWN: usize = 10;
    let percent = |samples: u64| 100.0 * samples as f64 / coverage.samples.max(1) as f64;
    let names: Vec<_> = paths.iter().map(|path| path.to_string_lossy()).collect();
    let matched = percent(coverage.matched_samples);
    writeln!(
        out,
        "{matched:.1}% of the samples are in functions that exist in {}.",
        names.join(" or ")
    )?;
    if let count @ 1.. = coverage.missing.len() {
        writeln!(out, "Missing functions: {count}. The hottest:")?;
    }
    for (function, samples) in coverage.missing.iter().take(SHOWN) {
        writeln!(out, "{:6.1}% {samples:>12}  {function}", percent(*samples))?;
    }
    Ok(())
}
