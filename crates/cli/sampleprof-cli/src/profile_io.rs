//! Reading and writing profiles by path.

use std::path::Path;

use anyhow::{Result, anyhow};
use pgokit_cli::{Progress, input_error, is_standard_stream, warn, write_output};
use sample_profile::{
    DiscriminatorPass, ErrorKind, Input, Limits, Merger, Profile, ReadOptions, WriteOptions,
};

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

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
#[value(rename_all = "verbatim")]
#[allow(clippy::enum_variant_names, reason = "these are LLVM's names")]
enum Pass {
    Base,
    Pass1,
    Pass2,
    Pass3,
    PassLast,
}

impl ReadArgs {
    pub(crate) fn limits(&self) -> Limits {
        if self.no_limits {
            Limits::none()
        } else {
            Limits::default()
        }
    }

    pub(crate) fn options(&self) -> ReadOptions {
        let pass = match self.fs_discriminator_pass {
            Pass::Base => DiscriminatorPass::Base,
            Pass::Pass1 => DiscriminatorPass::Pass1,
            Pass::Pass2 => DiscriminatorPass::Pass2,
            Pass::Pass3 => DiscriminatorPass::Pass3,
            Pass::PassLast => DiscriminatorPass::Last,
        };
        ReadOptions::new()
            .limits(self.limits())
            .flow_sensitive(self.profile_isfs)
            .discriminator_pass(pass)
    }

    /// Fails if the flags needed a kind of profile that `profile` is not.
    pub(crate) fn check(&self, profile: &Profile) -> Result<()> {
        let is_unused =
            self.fs_discriminator_pass != Pass::PassLast && !profile.is_flow_sensitive();
        let needed = "a flow-sensitive profile; --profile-isfs says that a text or binary one is";
        crate::refused::refuse_if(is_unused, "fs-discriminator-pass", needed)
    }

    pub(crate) fn read(&self, path: &Path) -> Result<Profile> {
        let profile = read_profile(path, self.options())?;
        self.check(&profile)?;
        Ok(profile)
    }
}

/// The library's error, with the flag that gets past it.
pub(crate) fn explain(error: sample_profile::Error) -> anyhow::Error {
    let way_out = match error.kind() {
        ErrorKind::Limit { .. } => "; if you trust the input, pass --no-limits",
        ErrorKind::MostlyMismatched { .. } => {
            "; --keep-version=last keeps the build that comes last, and --keep-version=first the first"
        }
        ErrorKind::MovedLines { .. } => {
            "; fit each to one build with `sampleprof carry`, or pass --allow-moved-lines"
        }
        _ => "",
    };
    let cause = format!("{}{way_out}", error.kind());
    match error.path() {
        Some(path) => input_error(path, error.position(), cause),
        None => anyhow!(cause),
    }
}

pub(crate) fn read_profile(path: &Path, options: ReadOptions) -> Result<Profile> {
    let input = if is_standard_stream(path) {
        Input::reader(std::io::stdin()).name(path)
    } else {
        Input::file(path)
    };
    let progress = Progress::stream("reading");
    let mut merger = Merger::new(options.progress(progress.callback()));
    merger.add_all([input], warn).map_err(explain)?;
    Ok(merger.finish())
}

pub(crate) fn write_profile(path: &Path, profile: &Profile, options: &WriteOptions) -> Result<()> {
    write_output(path, |out| profile.write(out, options).map_err(explain))
}
