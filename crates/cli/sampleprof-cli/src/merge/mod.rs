//! `sampleprof merge`.

mod args;
mod filter;
mod inputs;
mod side_files;

use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use pgokit_cli::{
    Progress, Stopwatch, note, open_input, usage_error, warn, write_output, write_stdout,
};
use sample_profile::{ErrorKind, Input, Merger, Profile, TrimOptions};

pub(crate) use self::args::Args;
use self::args::{FailureMode, Layout};
use self::filter::Filter;
use crate::profile_io::{in_file, write_profile};
use crate::report::{ProfileReport, TrimCurve};

pub(crate) fn run(args: &Args, stopwatch: &mut Stopwatch) -> Result<()> {
    if args.dump_input_file_list {
        return dump_inputs(args);
    }
    if args.reports.takes_stdout() && pgokit_cli::is_standard_stream(&args.output) {
        return Err(usage_error(
            "the profile and a report cannot both go to standard output; name a file with -o",
        ));
    }
    let write_options = args
        .output_format
        .options()
        .summary_by_context(args.thresholds.by_context());
    let filter = Filter::new(
        args.shape.function.as_deref(),
        args.shape.no_function.as_deref(),
    )?;
    let symbols = args
        .output_format
        .prof_sym_list
        .as_deref()
        .map(pgokit_cli::read_text)
        .transpose()?;
    let mut options = args.read.options();
    if let Some(path) = &args.remapping_file {
        options = side_files::add_renames(path, options)?;
    }
    if args.sparse {
        warn("--sparse changes nothing in a sample profile");
    }

    let mut merger = if args.write_partial {
        Merger::for_part(options)
    } else {
        Merger::new(options)
    };
    let bytes_read = add_inputs(args, &mut merger)?;
    stopwatch.lap("read and add");
    if args.write_partial {
        return write_output(&args.output, |out| {
            Ok(merger.write_partial(out).map_err(io::Error::from)?)
        });
    }
    ensure!(
        merger.has_input() || args.failure_mode == FailureMode::Warn,
        "none of the inputs could be read"
    );
    let mut profile = merger.finish();
    stopwatch.lap("sort");

    let curve = reshape(args, &mut profile, bytes_read)?;
    filter.apply(&mut profile);
    if args.output_format.drop_profile_symbol_list {
        profile.clear_symbols();
    }
    profile.add_symbols(symbols.iter().flat_map(|text| side_files::symbols(text)));
    args.output_format.warn_of_losses(&profile);
    if let Some(limit) = args.shape.output_size_limit.filter(|&limit| limit > 0) {
        let before = profile.len();
        profile.shrink_to_fit(limit, &write_options)?;
        note(format_args!(
            "kept {} of {before} functions to fit in {limit} bytes",
            profile.len()
        ));
    }
    stopwatch.lap("reshape");
    write_profile(&args.output, &profile, &write_options)?;
    stopwatch.lap("write");
    ProfileReport::new(&profile, &args.output)
        .with_curve(curve)
        .write(&args.reports)?;
    // The process is about to end, which frees it faster.
    std::mem::forget(profile);
    Ok(())
}

fn dump_inputs(args: &Args) -> Result<()> {
    let inputs: Vec<(PathBuf, u64)> = inputs::list(args)?.collect::<Result<_>>()?;
    write_stdout(|out| {
        for (path, weight) in &inputs {
            write!(out, "{weight},")?;
            out.write_all(path.as_os_str().as_encoded_bytes())?;
            writeln!(out)?;
        }
        Ok(())
    })
}

/// Gives the number of bytes read.
fn add_inputs(args: &Args, merger: &mut Merger) -> Result<u64> {
    let progress = Progress::stream("merging");
    let (mut list_failure, mut seen, mut skipped) = (None, 0_u64, 0_u64);
    let open = |path: &Path| {
        open_input(path)
            .map(|reader| progress.reader(reader))
            .map_err(|error| io::Error::other(format!("{error:#}")))
    };
    let inputs = inputs::list(args)?
        .map_while(|input| input.map_err(|error| list_failure = Some(error)).ok());
    let inputs = inputs.map(|(path, weight)| {
        let reader = open(&path);
        Input::new((path, reader.is_ok()), reader, weight)
    });
    merger.add_all(inputs, |(path, was_opened), outcome| {
        seen += 1;
        match outcome {
            Ok(warnings) => warnings
                .iter()
                .for_each(|warning| warn(format_args!("{}: {warning}", path.display()))),
            Err(error) => {
                // Which of two kinds is the wrong one is not for us to guess.
                let is_fatal = args.failure_mode == FailureMode::Any
                    || matches!(error.kind(), ErrorKind::Incompatible { .. });
                let error = if was_opened {
                    in_file(&path, &error)
                } else {
                    error.into()
                };
                if is_fatal {
                    return Err(error);
                }
                warn(format_args!("{error}"));
                skipped += 1;
            }
        }
        Ok(())
    })?;
    list_failure.map_or(Ok(()), Err)?;
    ensure!(seen > 0, "there are no input files");
    if skipped > 0 {
        warn(format_args!("skipped {skipped} of {seen} inputs"));
    }
    Ok(progress.position())
}

/// Trims and converts. If a report is wanted, this also gives what other ways to trim would do.
fn reshape(args: &Args, profile: &mut Profile, bytes_read: u64) -> Result<Option<TrimCurve>> {
    let (shape, mut curve) = (&args.shape, None);
    if shape.sample_merge_cold_context || shape.sample_trim_cold_context {
        if profile.is_context_sensitive() {
            let threshold = args.thresholds.cold(|| args.thresholds.summary(profile));
            curve = TrimCurve::if_wanted(&args.reports, profile, || threshold);
            let (options, before) = (
                TrimOptions::new(threshold).drop_cold(shape.sample_trim_cold_context),
                profile.len(),
            );
            let frames = shape
                .sample_frame_depth_for_cold_context
                .unwrap_or(std::num::NonZeroUsize::MIN);
            profile.trim_cold_contexts(&if shape.sample_merge_cold_context {
                options.keep_last_frames(frames)
            } else {
                options
            });
            note(format_args!(
                "trimmed {before} contexts to {}; those with fewer than {threshold} samples were cold",
                profile.len()
            ));
        } else {
            warn("the profile has no contexts, so there is nothing to trim");
        }
    }
    if shape.sample_frame_depth_for_cold_context.is_some() && !shape.sample_merge_cold_context {
        warn(
            "--sample-frame-depth-for-cold-context has no effect without --sample-merge-cold-context",
        );
    }
    if shape.generate_merged_base_profiles
        && shape.convert_sample_profile_layout != Some(Layout::Nest)
    {
        warn(
            "--generate-merged-base-profiles has no effect without --convert-sample-profile-layout=nest",
        );
    }
    match shape.convert_sample_profile_layout {
        Some(Layout::Nest) if shape.generate_merged_base_profiles => {
            profile
                .nest_with_base_profiles(args.read.max_copies(bytes_read))
                .map_err(|error| anyhow!("{error}; if you trust the inputs, pass --no-limits"))?;
        }
        Some(Layout::Nest) => profile.nest(),
        Some(Layout::Flat) => profile.flatten(),
        None => {}
    }
    Ok(curve)
}
