//! Reading and writing profiles by path.

use std::io;
use std::path::Path;

use anyhow::Result;
use pgokit_cli::{Progress, input_error, open_input, warn, write_output};
use sample_profile::{ErrorKind, Limits, Merger, Profile, ReadOptions, WriteOptions};

#[derive(clap::Args)]
#[command(about = None, long_about = None, next_help_heading = "Reading")]
pub(crate) struct ReadArgs {
    /// The inputs are sample profiles, as they always are here
    #[arg(long)]
    sample: bool,
    /// Discriminators are flow-sensitive; extbinary says so itself
    #[arg(long)]
    profile_isfs: bool,
    /// Keep only the bits that flow-sensitive discriminators have by this pass
    #[arg(
        long,
        value_name = "PASS",
        default_value = "PassLast",
        ignore_case = true
    )]
    fs_discriminator_pass: Pass,
    /// Lift the limits on size and depth, for inputs that you trust
    #[arg(long)]
    no_limits: bool,
}

/// Each pass, as the number of low bits in use by then.
#[derive(Clone, Copy, clap::ValueEnum)]
#[value(rename_all = "verbatim")]
#[allow(clippy::enum_variant_names, reason = "these are LLVM's names")]
enum Pass {
    Base = 8,
    Pass1 = 14,
    Pass2 = 20,
    Pass3 = 26,
    PassLast = 32,
}

impl ReadArgs {
    pub(crate) fn options(&self) -> ReadOptions {
        let limits = if self.no_limits {
            Limits::none()
        } else {
            Limits::default()
        };
        ReadOptions::new()
            .limits(limits)
            .flow_sensitive(self.profile_isfs)
            .discriminator_bits(self.fs_discriminator_pass as u32)
    }

    /// How many counts nesting may copy, for inputs of this size in all.
    pub(crate) fn max_copies(&self, bytes: u64) -> usize {
        match usize::try_from(bytes) {
            Ok(bytes) if !self.no_limits => bytes.saturating_mul(64).max(1 << 16),
            _ => usize::MAX,
        }
    }
}

/// `error`, as one in the file at `path`.
pub(crate) fn in_file(path: &Path, error: &sample_profile::Error) -> anyhow::Error {
    let way_out = if matches!(error.kind(), ErrorKind::Limit { .. }) {
        "; if you trust the file, pass --no-limits"
    } else {
        ""
    };
    input_error(
        path,
        error.position(),
        format_args!("{}{way_out}", error.kind()),
    )
}

pub(crate) fn read_profile(path: &Path, options: ReadOptions) -> Result<Profile> {
    let (mut merger, progress) = (Merger::new(options), Progress::stream("reading"));
    for warning in merger
        .add(progress.reader(open_input(path)?), 1)
        .map_err(|error| in_file(path, &error))?
    {
        warn(format_args!("{}: {warning}", path.display()));
    }
    Ok(merger.finish())
}

pub(crate) fn write_profile(path: &Path, profile: &Profile, options: &WriteOptions) -> Result<()> {
    write_output(path, |out| {
        Ok(profile.write(out, options).map_err(io::Error::from)?)
    })
}
