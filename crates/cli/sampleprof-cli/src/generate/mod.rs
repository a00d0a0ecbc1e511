//! `sampleprof gen`: a recording and a binary to a profile, as llvm-profgen does it.

mod context_flags;
pub(crate) mod exports;
pub(crate) mod flags;
pub(crate) mod outcome;
mod recording;
pub(crate) mod unsupported;

use std::path::{Path, PathBuf};

use address_profile::Survey;
use anyhow::Result;
use clap::ArgGroup;
use pgokit_binary::Images;
use pgokit_cli::{
    FileKind, OutputGuard, ReportArgs, Stopwatch, check_outputs, input_error, is_standard_stream,
    library_error, map_input, note, read_text, usage_error, warn, write_output,
};
use sample_profgen::{AddressBase, Counts, Generated, Options, Warning, is_autofdo_text};
use sample_profile::ReadOptions;

use crate::refused::refuse_if;
use exports::ExportArgs;
use flags::ProfileFlags;
use outcome::{deliver, tell_files, tell_usage};

const UNSYMBOLIZED: &str = "Unsymbolized profiles";
const DENSITY: &str = "Density";

/// Make a profile from a perf recording and the binary that ran, like llvm-profgen
#[derive(clap::Args)]
#[command(group = ArgGroup::new("input").required(true))]
#[command(after_help = "\
Examples:
  sampleprof gen --binary app --perfdata perf.data -o app.prof
  perf script --show-mmap-events -F ip,brstack | sampleprof gen --binary app --perfscript - -o app.prof
  sampleprof gen --binary app --perfdata perf.data --format=gcc -o app.afdo")]
pub(crate) struct Args {
    /// An executable or shared library to profile; several give one profile of them all
    #[arg(long, value_name = "FILE", required = true)]
    binary: Vec<PathBuf>,
    /// A file or folder that `perf record` wrote, with branch records or without
    #[arg(long, visible_alias = "pd", value_name = "FILE", group = "input")]
    perfdata: Option<PathBuf>,
    /// What `perf script --show-mmap-events` printed
    #[arg(long, visible_alias = "ps", value_name = "FILE", group = "input")]
    perfscript: Option<PathBuf>,
    /// What --skip-symbolization wrote, or the AutoFDO text of `simpleperf inject`
    #[arg(long, visible_alias = "up", value_name = "FILE", group = "input")]
    unsymbolized_profile: Option<PathBuf>,
    /// A profile to pre-inline, trim and nest
    #[arg(long, value_name = "FILE", group = "input")]
    llvm_sample_profile: Option<PathBuf>,
    /// Where to write the profile
    #[arg(short, long, alias = "o", value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// Use only this process's samples
    #[arg(long, conflicts_with_all = ["unsymbolized_profile", "llvm_sample_profile"])]
    pid: Option<u32>,
    #[command(flatten)]
    exports: ExportArgs,
    #[command(flatten)]
    report: ReportArgs,
    #[command(flatten)]
    flags: ProfileFlags,

    /// Write counts by address, as text, instead of a profile
    #[arg(long, help_heading = UNSYMBOLIZED)]
    skip_symbolization: bool,
    /// Count addresses from the first executable segment; on unless =0
    #[arg(long, default_value = "true", help_heading = UNSYMBOLIZED)]
    use_offset: bool,
    /// Count them from the first segment instead
    #[arg(long, help_heading = UNSYMBOLIZED)]
    use_first_loadable_segment_as_base: bool,

    /// Print the mean count of a line in the most thinly sampled hot function
    #[arg(long, help_heading = DENSITY)]
    show_density: bool,
    /// With branch records, ask for more samples below this density
    #[arg(long, value_name = "N", default_value_t = 50.0, help_heading = DENSITY)]
    profile_density_threshold: f64,
    /// The share of all counts, per million, that the hot functions hold
    #[arg(long, value_name = "N", default_value_t = 990_000, help_heading = DENSITY)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    profile_density_cutoff_hot: u32,
}

impl Args {
    fn input(&self) -> &Path {
        let recording = self.perfdata.as_ref().or(self.perfscript.as_ref());
        let profile = self
            .unsymbolized_profile
            .as_ref()
            .or(self.llvm_sample_profile.as_ref());
        recording.or(profile).expect("clap requires an input")
    }

    /// Whether the input has counts by address. simpleperf calls its text `perf_inject.data`, so
    /// that is recognised under the flags for recordings too.
    fn has_counts(&self) -> bool {
        let is_text = || map_input(self.input()).is_ok_and(|file| is_autofdo_text(&file));
        self.unsymbolized_profile.is_some() || (self.input().is_file() && is_text())
    }

    fn guard(&self, has_counts: bool) -> Result<OutputGuard> {
        if self.skip_symbolization
            && (self.report.is_wanted() || self.llvm_sample_profile.is_some())
        {
            return Err(usage_error(
                "--skip-symbolization goes with neither a report nor --llvm-sample-profile",
            ));
        }
        let has_addresses = self.skip_symbolization || has_counts;
        let has_samples = !has_counts && self.llvm_sample_profile.is_none();
        if !has_samples && (self.exports.paths().next().is_some() || self.pid.is_some()) {
            return Err(usage_error(
                "--bolt, --folded and --pid need a recording with samples",
            ));
        }
        if self.binary.len() > 1 && (has_addresses || self.llvm_sample_profile.is_some()) {
            return Err(usage_error(
                "only a profile that is made from a recording can have several --binary",
            ));
        }
        let needed = "--skip-symbolization or --unsymbolized-profile";
        refuse_if(!has_addresses && !self.use_offset, "use-offset", needed)?;
        let is_unused =
            self.use_first_loadable_segment_as_base && !(has_addresses && self.use_offset);
        refuse_if(
            is_unused,
            "use-first-loadable-segment-as-base",
            "offsets in an unsymbolized profile",
        )?;
        let mut guard = OutputGuard::new();
        self.flags.check(&self.binary, &mut guard)?;
        let kinds: &[_] = if self.skip_symbolization {
            &[]
        } else {
            &[FileKind::SampleProfile]
        };
        match &self.llvm_sample_profile {
            Some(profile) => {
                guard
                    .sources([profile])
                    .rolling_output("--output", Some(&self.output), kinds)
            }
            None => guard
                .inputs([self.input()])
                .output("--output", Some(&self.output), kinds),
        };
        guard.inputs(pgokit_perf::data::files_of_folder(self.input()).unwrap_or_default());
        self.exports.add_to(&mut guard);
        self.report.add_to(&mut guard);
        Ok(guard)
    }

    fn options(&self) -> Options {
        let base = match (self.use_offset, self.use_first_loadable_segment_as_base) {
            (false, _) => AddressBase::Zero,
            (true, true) => AddressBase::FirstSegment,
            (true, false) => AddressBase::FirstExecutableSegment,
        };
        self.flags.options().pid(self.pid).address_base(base)
    }

    /// Names the file at fault: the input if the error has a line, and otherwise the binary.
    fn blame(&self, error: sample_profgen::Error) -> anyhow::Error {
        let file = if error.position().is_some() {
            self.input()
        } else {
            &self.binary[0]
        };
        library_error(file, &error)
    }
}

pub(crate) fn run(args: &Args, clock: &mut Stopwatch) -> Result<()> {
    let has_counts = args.has_counts();
    let _locks = check_outputs(&args.guard(has_counts)?)?;
    let options = args.options();
    let blame = |error| args.blame(error);
    let images = Images::new();
    let mut binaries = Vec::new();
    for path in &args.binary {
        binaries.push((path.clone(), args.flags.parse(path, &images)?));
    }
    clock.lap("read symbols");

    let counts = if let Some(path) = &args.llvm_sample_profile {
        let profile = crate::profile_io::read_profile(path, ReadOptions::new())?;
        let refined = sample_profgen::refine(binaries.remove(0).1, profile, &options);
        return finish(args, &refined.map_err(blame)?, clock);
    } else if has_counts {
        Counts::read_unsymbolized(binaries.remove(0).1, &read_text(args.input())?, &options)
            .map_err(blame)?
    } else {
        let mut survey = Survey::of(binaries, &options.counting());
        let mut stacks = args.exports.stacks(&options.counting());
        recording::read(args.input(), args.perfscript.is_some(), |event| {
            survey.add(event);
            if let Some(stacks) = &mut stacks {
                stacks.add(event);
            }
        })?;
        if survey.samples() == 0 {
            return Err(input_error(args.input(), None, "it holds no samples"));
        }
        let mut findings = survey.finish();
        args.exports.write(&findings, stacks, &args.flags)?;
        clock.lap("count samples");
        if !args.skip_symbolization {
            let combined = sample_profgen::combine(findings, &options);
            tell_files(&combined.files);
            return finish(args, &combined.result.map_err(blame)?, clock);
        }
        findings.retain(|finding| finding.is_named);
        let addresses = findings
            .remove(0)
            .profile
            .map_err(|error| blame(error.into()))?;
        tell_usage(addresses.usage());
        Counts::new(addresses, &options).map_err(blame)?
    };
    if args.skip_symbolization {
        return write_output(&args.output, |out| Ok(counts.write_unsymbolized(out)?));
    }
    finish(args, &counts.into_profile().map_err(blame)?, clock)
}

fn finish(args: &Args, generated: &Generated, clock: &mut Stopwatch) -> Result<()> {
    clock.lap("make profile");
    tell_usage(&generated.usage);
    let density = sample_profgen::density(&generated.profile, args.profile_density_cutoff_hot);
    let wanted = args.profile_density_threshold;
    if let Some(warning) = Warning::about_density(&generated.usage, density, wanted) {
        warn(warning);
    }
    if args.show_density {
        let share = f64::from(args.profile_density_cutoff_hot) / 1e4;
        let line = format!(
            "Functions with density >= {density:.1} account for {share:.2}% total sample counts."
        );
        if is_standard_stream(&args.output) || args.report.takes_stdout() {
            note(line);
        } else {
            pgokit_cli::write_stdout(|out| Ok(writeln!(out, "{line}")?))?;
        }
    }
    deliver(
        generated,
        &args.binary,
        &args.flags,
        &args.output,
        &args.report,
    )?;
    clock.lap("write");
    Ok(())
}
