//! `artprof merge`.

mod inputs;

use std::io::IsTerminal;
use std::path::PathBuf;
use std::sync::atomic::Ordering;

use anyhow::{Context, Result, anyhow, ensure};
use compilation_profile::fleet::{InputError, Merger, Percent, Skipped};
use compilation_profile::{DexId, ErrorKind};
use pgokit_cli::{
    Progress, Stopwatch, is_standard_stream, note, usage_error, warn, write_json, write_output,
    write_stdout,
};
use serde::Serialize;

use crate::files::{Input, blame};
use crate::output::write_profile;
use crate::text::{count, printable};
use inputs::Inputs;

const EXAMPLES: &str = "\
Examples:
  artprof merge -o all.prof phone.prof tablet.prof
  artprof merge --skip-bad --apk app.apk --min-percent 5 -o fleet.prof uploads/
  find uploads -name '*.prof' | artprof merge -f - -o fleet.prof";

/// Unite any number of profiles of one build
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// Profiles, .dm files, APKs, partial results, or folders of them
    #[arg(required_unless_present = "input_files")]
    inputs: Vec<PathBuf>,
    /// Also read the paths in LIST, one per line; `-` is standard input
    #[arg(short = 'f', long, value_name = "LIST")]
    input_files: Vec<PathBuf>,
    /// The profile to write, which may be an input; a name ending in .dm gives a zip
    #[arg(
        short,
        long,
        value_name = "FILE",
        required_unless_present = "dump_input_file_list"
    )]
    output: Option<PathBuf>,
    /// Pass over damaged files and other builds, and count them by cause
    #[arg(long)]
    skip_bad: bool,
    /// Take only profiles of this build, rather than of the commonest; repeat for split APKs
    #[arg(long, value_name = "APP")]
    apk: Vec<PathBuf>,
    /// Keep only the methods and classes that at least P% of the devices used
    #[arg(long, value_name = "P")]
    min_percent: Option<Percent>,
    /// Write a partial result for a later merge, with builds kept apart and uses counted
    #[arg(long, conflicts_with_all = ["apk", "min_percent", "json"])]
    write_partial: bool,
    /// Print the files that would be merged, as a list for -f, and stop
    #[arg(long)]
    dump_input_file_list: bool,
    /// Write the counts as JSON; `-` is standard output
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
}

#[derive(Serialize)]
struct Report {
    profile_version: Option<&'static str>,
    merged: u64,
    empty: u64,
    skipped: Vec<SkippedCause>,
    hot_methods: usize,
    classes: usize,
    rare_methods: u64,
    rare_classes: u64,
}

#[derive(Serialize)]
struct SkippedCause {
    cause: &'static str,
    count: u64,
    first: String,
}

pub(crate) fn run(args: &Args, threads: usize, stopwatch: &mut Stopwatch) -> Result<u8> {
    /// Each thread holds a union of its own, and the disk is the limit well before this.
    const MAX_THREADS: usize = 64;
    let mut merger = Merger::new()
        .threads(threads.min(MAX_THREADS))
        .skip_bad(args.skip_bad)
        .min_percent(args.min_percent);
    for path in &args.apk {
        merger = merger.apk(
            Input::open(path)?
                .required_code()?
                .dexes()
                .iter()
                .map(DexId::of),
        );
    }
    let inputs = Inputs::new(&args.inputs, &args.input_files)?;
    let Some(output) = args.output.as_ref().filter(|_| !args.dump_input_file_list) else {
        return write_stdout(|out| inputs.write_list(out)).map(|()| 0);
    };
    if is_standard_stream(output) && args.json.as_deref().is_some_and(is_standard_stream) {
        return Err(usage_error(
            "the profile and the report cannot both go to standard output",
        ));
    }
    let shown = std::io::stderr().is_terminal();
    let progress = Progress::items(
        "merging",
        if shown {
            inputs.paths().take_while(Result::is_ok).count() as u64
        } else {
            0
        },
    );
    let (paths, advance) = (|| inputs.paths(), || progress.advance(1));

    if args.write_partial {
        let partial = merger
            .partial(paths, advance)
            .map_err(|error| explain(error, args))?;
        drop(progress);
        let bytes = partial
            .to_bytes()
            .with_context(|| format!("cannot write {}", output.display()))?;
        write_output(output, |out| Ok(out.write_all(&bytes)?))?;
        report_left_out(&inputs, partial.skipped(), partial.empty());
        return Ok(0);
    }

    let merged = merger
        .merge(paths, advance)
        .map_err(|error| explain(error, args))?;
    drop(progress);
    stopwatch.lap("read and merge");
    let report = Report {
        profile_version: merged.profile.version().map(|version| version.as_str()),
        merged: merged.devices,
        empty: merged.empty,
        skipped: causes(&merged.skipped).collect(),
        hot_methods: merged.profile.count_hot_methods(),
        classes: merged.profile.count_classes(),
        rare_methods: merged.rare_methods,
        rare_classes: merged.rare_classes,
    };
    report_left_out(&inputs, &merged.skipped, merged.empty);
    ensure!(
        merged.devices > 0 || merged.empty > 0,
        "there are no profiles to merge"
    );
    write_profile(output, &merged.profile, merged.metadata.as_ref(), None).map_err(|error| {
        let too_large = error
            .downcast_ref::<compilation_profile::Error>()
            .is_some_and(|error| error.kind() == ErrorKind::Limit);
        if too_large {
            anyhow!("{error:#}; keep less with --min-percent")
        } else {
            error
        }
    })?;
    let (profiles, methods) = (
        count(report.merged, "profile"),
        count(report.hot_methods, "hot method"),
    );
    note(format_args!(
        "merged {profiles}: {methods}, {}",
        count(report.classes, "class")
    ));
    if args.min_percent.is_some() {
        note(format_args!(
            "left out as too rare: {}, {}",
            count(report.rare_methods, "method"),
            count(report.rare_classes, "class")
        ));
    }
    args.json
        .iter()
        .try_for_each(|path| write_json(path, "art.merge", 1, &report))?;
    Ok(0)
}

fn explain(InputError { path, error, .. }: InputError, args: &Args) -> anyhow::Error {
    let Some(path) = path else {
        return error.into();
    };
    match error.kind() {
        ErrorKind::DexMismatch if !args.skip_bad => pgokit_cli::input_error(
            &path,
            error.position(),
            format_args!("{}; --skip-bad passes over such files", error.message()),
        ),
        ErrorKind::VersionMismatch => pgokit_cli::input_error(
            &path,
            None,
            format_args!("{error}; convert it with `artprof transcode`"),
        ),
        _ => blame(&path)(error),
    }
}

fn causes(skipped: &Skipped) -> impl Iterator<Item = SkippedCause> {
    skipped.causes().map(|(cause, count, first)| SkippedCause {
        cause: cause.as_str(),
        count,
        first: first.display().to_string(),
    })
}

fn report_left_out(inputs: &Inputs<'_>, skipped: &Skipped, empty: u64) {
    if skipped.total() > 0 {
        let line = |cause: SkippedCause| {
            format!(
                "\n  {} {} (first: {})",
                cause.count,
                cause.cause,
                printable(&cause.first)
            )
        };
        warn(format_args!(
            "skipped {}:{}",
            count(skipped.total(), "file"),
            causes(skipped).map(line).collect::<String>()
        ));
    }
    if let others @ 1.. = inputs.passed_over.load(Ordering::Relaxed) {
        note(format_args!(
            "passed over {} in folders: hidden, text or .profm",
            count(others, "file")
        ));
    }
    if empty > 0 {
        note(format_args!("{} listed no dex", count(empty, "input")));
    }
}
