//! `sampleprof gen`: a recording and a binary to a profile, as llvm-profgen does it.

pub(crate) mod flags;
pub(crate) mod outcome;
pub(crate) mod unsupported;

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::ArgGroup;
use pgokit_binary::Binary;
use pgokit_cli::{
    Progress, ReportArgs, Stopwatch, input_error, is_standard_stream, note, open_input, read_text,
    usage_error, warn, write_output,
};
use pgokit_perf::Event;
use sample_profgen::{AddressBase, Collector, Counts, Discriminators, Options, Source};
use sample_profile::ReadOptions;

use flags::ProfileFlags;
use outcome::{blame, deliver, tell_usage};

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
    /// The executable or shared library to profile
    #[arg(long, value_name = "FILE")]
    binary: PathBuf,
    /// A file that `perf record` wrote, with branch records or without
    #[arg(long, visible_alias = "pd", value_name = "FILE", group = "input")]
    perfdata: Option<PathBuf>,
    /// What `perf script --show-mmap-events` printed
    #[arg(long, visible_alias = "ps", value_name = "FILE", group = "input")]
    perfscript: Option<PathBuf>,
    /// What --skip-symbolization wrote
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

pub(crate) fn run(args: &Args, clock: &mut Stopwatch) -> Result<()> {
    let has_report = args.report.json.is_some() || args.report.html.is_some();
    if args.skip_symbolization && (has_report || args.llvm_sample_profile.is_some()) {
        return Err(usage_error(
            "--skip-symbolization goes with neither a report nor --llvm-sample-profile",
        ));
    }
    if args.report.takes_stdout() && is_standard_stream(&args.output) {
        return Err(usage_error(
            "the profile and the report cannot both go to standard output; give -o FILE",
        ));
    }
    let mut options = args.flags.options(Discriminators::Compatible);
    options.pid = args.pid;
    options.address_base = match (args.use_offset, args.use_first_loadable_segment_as_base) {
        (false, _) => AddressBase::Zero,
        (true, true) => AddressBase::FirstSegment,
        (true, false) => AddressBase::FirstExecutableSegment,
    };
    let inputs = [
        &args.perfdata,
        &args.perfscript,
        &args.unsymbolized_profile,
        &args.llvm_sample_profile,
    ];
    let input = inputs
        .into_iter()
        .flatten()
        .next()
        .ok_or_else(|| usage_error("no input"))?;
    let blame = |error| blame(error, &args.binary, input);
    let image = args.flags.open(&args.binary)?;
    let binary = args.flags.parse(&image, &args.binary)?;
    clock.lap("read symbols");

    let generated = if args.llvm_sample_profile.is_some() {
        let profile = crate::profile_io::read_profile(input, ReadOptions::new())?;
        sample_profgen::refine(binary, profile, &options).map_err(blame)?
    } else {
        let counts = match args.unsymbolized_profile {
            Some(_) => Counts::read_unsymbolized(binary, &read_text(input)?, &options),
            None => collect(args, input, binary, &options)?.finish(),
        };
        let counts = counts.map_err(blame)?;
        clock.lap("count samples");
        tell_usage(counts.usage(), &args.binary);
        if args.skip_symbolization {
            return write_output(&args.output, |out| Ok(counts.write_unsymbolized(out)?));
        }
        counts.into_profile().map_err(blame)?
    };
    clock.lap("make profile");

    let density = sample_profgen::density(&generated.profile, args.profile_density_cutoff_hot);
    if generated.usage.source == Source::Branches
        && density > 0.0
        && density < args.profile_density_threshold
    {
        let factor = (10.0 * args.profile_density_threshold / density).ceil() / 10.0;
        warn(format_args!(
            "the samples are few; run the program about {factor:.1} times as long"
        ));
    }
    if args.show_density {
        let share = f64::from(args.profile_density_cutoff_hot) / 1e4;
        let line = format!(
            "Functions with density >= {density:.1} account for {share:.2}% total sample counts."
        );
        match is_standard_stream(&args.output) || args.report.takes_stdout() {
            true => note(line),
            false => pgokit_cli::write_stdout(|out| Ok(writeln!(out, "{line}")?))?,
        }
    }
    deliver(&generated, &args.flags, &args.output, &args.report)?;
    clock.lap("write");
    Ok(())
}

/// The name by which a recording knows a file: the kernel has followed any links.
pub(crate) fn mapped_name(path: &Path) -> Vec<u8> {
    let real = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    real.file_name()
        .unwrap_or_default()
        .as_encoded_bytes()
        .to_vec()
}

fn collect<'a>(
    args: &Args,
    input: &Path,
    binary: Binary<'a>,
    options: &Options,
) -> Result<Collector<'a>> {
    let given = args
        .binary
        .file_name()
        .unwrap_or_default()
        .as_encoded_bytes();
    let mut collector = Collector::new(binary, &[given, &mapped_name(&args.binary)], options);
    let skipped = if args.perfscript.is_some() {
        let progress = Progress::bytes(
            "reading samples",
            input.metadata().map_or(0, |file| file.len()),
        );
        let (script, sink) = (progress.reader(open_input(input)?), |event: Event<'_>| {
            collector.add(event)
        });
        match rayon::current_num_threads() {
            1 => pgokit_perf::script::read(script, sink),
            _ => pgokit_perf::script::read_ahead(script, sink),
        }
    } else if is_standard_stream(input) {
        let mut bytes = Vec::new();
        open_input(input)?
            .read_to_end(&mut bytes)
            .map_err(|error| input_error(input, None, error))?;
        pgokit_perf::data::read(&bytes, |event| collector.add(event))
    } else {
        let bytes = pgokit_cli::map_input(input)?;
        pgokit_perf::data::read(&bytes, |event| collector.add(event))
    };
    let skipped = skipped.map_err(|error| match error.kind() {
        pgokit_perf::ErrorKind::NotScript => {
            input_error(input, None, format!("{error}; give it as --perfdata"))
        }
        _ => input_error(input, error.position(), error),
    })?;
    if let Some(line) = skipped.first_line {
        let (name, count) = (input.display(), skipped.lines);
        warn(format_args!(
            "{name}:{line}: not a sample, or a broken one ({count} such lines in all)"
        ));
    }
    if skipped.other_samples > 0 {
        note(format_args!(
            "passed over {} samples of other events, such as page faults",
            skipped.other_samples
        ));
    }
    Ok(collector)
}
