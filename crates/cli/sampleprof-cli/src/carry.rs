//! `sampleprof carry`, and the judging of a profile that it shares with `show --binary`.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use pgokit_binary::{Binary, Images};
use pgokit_cli::{FileKind, OutputGuard, check_outputs, library_error, note, parse_percent};
use sample_profgen::{Coverage, Warning};
use sample_profile::{ReadOptions, WriteOptions};

use crate::generate::flags::{OutputFormat, map_binary};
use crate::profile_io::{read_profile, write_profile};

/// Fit a profile to a new build: its crate hashes, moved lines and renamed functions
#[derive(clap::Args)]
#[command(after_help = "Example:\n  sampleprof carry old.prof --binary new/app -o new.prof")]
pub(crate) struct Args {
    /// The profile
    #[arg(value_name = "PROFILE")]
    input: PathBuf,
    /// The new build, made with the flags for recording and without a profile; may be repeated
    #[arg(long, value_name = "FILE", required = true)]
    binary: Vec<PathBuf>,
    /// Where to write the result
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Fail, and write nothing, if less of the result applies
    #[arg(long, value_name = "PERCENT", default_value = "50", value_parser = parse_percent)]
    min_applied: f64,
    /// The format to write [default: gcc if GCC built the binary, else extbinary]
    #[arg(long)]
    format: Option<OutputFormat>,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let mut guard = OutputGuard::new();
    guard.inputs(&args.binary).sources([&args.input]);
    let _locks = check_outputs(guard.rolling_output(
        "--output",
        Some(&args.output),
        &[FileKind::SampleProfile],
    ))?;
    let profile = read_profile(&args.input, ReadOptions::new())?;
    let mut carried = with_binaries(&args.binary, |binaries| {
        sample_profgen::carry(&profile, binaries)
    })?;
    let [before, after] =
        [&carried.before, &carried.after].map(|coverage| 100.0 * coverage.share());
    note(format!(
        "{before:.1}% of the samples applied as they were; {after:.1}% apply now"
    ));
    require(&carried.after, args.min_applied)?;
    let divisor = carried.profile.fit_weights();
    if divisor > 1 {
        note(Warning::Divided(divisor));
    }
    let format = args.format.map_or(carried.toolchain.format(), |format| {
        format.for_toolchain(carried.toolchain)
    });
    write_profile(&args.output, &carried.profile, &WriteOptions::new(format))
}

pub(crate) fn parse_binary<'a>(path: &Path, images: &'a Images) -> Result<Binary<'a>> {
    let binary = map_binary(path).and_then(|image| Binary::parse(images.keep(image)));
    binary.map_err(|error| library_error(path, &error))
}

pub(crate) fn with_binaries<T>(
    paths: &[PathBuf],
    judge: impl FnOnce(&mut [Binary<'_>]) -> Result<T, sample_profgen::Error>,
) -> Result<T> {
    let images = Images::new();
    let mut binaries = Vec::new();
    for path in paths {
        binaries.push(parse_binary(path, &images)?);
    }
    judge(&mut binaries).map_err(|error| library_error(&paths[0], &error))
}

pub(crate) fn require(coverage: &Coverage, percent: f64) -> Result<()> {
    let applied = 100.0 * coverage.share();
    ensure!(
        applied >= percent,
        "only {applied:.1}% of the samples apply, and --min-applied is {percent}; record a new profile"
    );
    Ok(())
}
