//! `show --binary`: how much of a profile a build can use.

use std::io::{self, Write};
use std::path::Path;

use anyhow::Result;
use pgokit_binary::{Binary, Image};
use pgokit_cli::input_error;
use sample_profgen::Coverage;
use sample_profile::Profile;

pub(super) fn measure(profile: &Profile, path: &Path) -> Result<Coverage> {
    pgokit_cli::guard_mapped(path);
    let measure = || Coverage::of(profile, &mut Binary::parse(&Image::open(path)?)?);
    measure().map_err(|error| input_error(path, None, error))
}

pub(super) fn write(out: &mut dyn Write, coverage: &Coverage, path: &Path) -> io::Result<()> {
    const SHOWN: usize = 10;
    let percent = |samples: u64| 100.0 * samples as f64 / coverage.samples.max(1) as f64;
    let (matched, name) = (percent(coverage.matched_samples), path.display());
    writeln!(
        out,
        "{matched:.1}% of the samples are in functions that exist in {name}."
    )?;
    if !coverage.missing.is_empty() {
        writeln!(
            out,
            "Missing functions: {}. The hottest:",
            coverage.missing.len()
        )?;
    }
    for (function, samples) in coverage.missing.iter().take(SHOWN) {
        writeln!(out, "{:6.1}% {samples:>12}  {function}", percent(*samples))?;
    }
    Ok(())
}
