//! From the flags of `merge` to its outputs.

use std::fs::File;
use std::path::Path;

use anyhow::{Result, bail};
use pgokit_cli::{
    FileKind, OutputGuard, Progress, Stopwatch, check_merge_outputs, llvm_merge, note,
    note_passed_over, warn, write_output,
};
use pgokit_fs::{InputList, is_same_file};
use sample_profile::{GccVersion, Input, Loss, Notice, PartialMerger, Profile, WriteOptions};

use super::args::Args;
use crate::profile_io::{explain, write_profile};
use crate::report::write_profile_reports;

pub(crate) fn run(args: &Args, stopwatch: &mut Stopwatch) -> Result<()> {
    let progress = Progress::stream("merging");
    let read_options = args.read_options()?.progress(progress.callback());
    let mut list = args.input_list()?;
    let mut guard = OutputGuard::new();
    guard
        .inputs(&args.remapping_file)
        .inputs(&args.output_format.prof_sym_list);
    guard.rolling_output("--output", Some(&args.output), &[FileKind::SampleProfile]);
    args.reports.add_to(&mut guard);
    let _locks = check_merge_outputs(&guard, &mut list)?;

    let write_options = args.write_options(GccVersion::of_first_input(&list))?;
    let mut options = args.merge_options(read_options.clone(), write_options)?;
    if args.reports.is_wanted() {
        options = options.trim_curve(progress.callback());
    }

    if args.dump_input_file_list {
        return llvm_merge::dump_inputs(&list);
    }
    if args.write_partial {
        let mut merger = PartialMerger::new(read_options);
        let added = merger.add_all(Input::from_list(&list), tell);
        note_passed_over(&list);
        added.map_err(explain)?;
        stopwatch.lap("merge");
        return write_output(&args.output, |out| merger.write(out).map_err(explain));
    }
    let merged = sample_profile::merge(Input::from_list(&list), &options, tell);
    drop(progress);
    note_passed_over(&list);
    let merged = merged.map_err(explain)?;
    stopwatch.lap("merge");

    args.read.check(&merged.profile)?;
    check_losses(&merged.profile, &write_options, &list, &args.output)?;
    if merged.profile.overflows_weights() {
        warn(sample_profgen::Warning::LargeCounts);
    }
    write_profile(&args.output, &merged.profile, &write_options)?;
    stopwatch.lap("write");
    write_profile_reports(
        &args.reports,
        &merged.profile,
        &args.output,
        args.thresholds.thresholds(),
        merged.trim_curve.as_ref(),
        sample_pages::Sources::default,
    )?;
    // The process is about to end, which frees it faster.
    std::mem::forget(merged);
    Ok(())
}

fn tell(notice: Notice) {
    match notice {
        Notice::Skipped(error) => warn(explain(error)),
        Notice::Mismatched(_) => warn(format_args!(
            "{notice}; --keep-version=first or last chooses the build, or merge each build apart"
        )),
        _ if notice.is_warning() => warn(notice),
        _ => note(notice),
    }
}

/// Warns of what the format leaves out, unless that is its very purpose.
fn check_losses(
    profile: &Profile,
    options: &WriteOptions,
    list: &InputList,
    output: &Path,
) -> Result<()> {
    for loss in profile.losses(options) {
        let kept_by = match loss {
            Loss::Vtables => "--text or --extbinary-write-vtable-type-prof",
            Loss::SymbolList | Loss::FlowSensitiveMark => "--extbinary",
            Loss::Attributes => "--text",
            _ => continue,
        };
        // The default format drops them as LLVM's does, but never from the only copy.
        if loss == Loss::Vtables && replaces_input_with_vtables(list, output) {
            let output = output.display();
            bail!("{output} has vtable counts, which this merge would erase; pass {kept_by}");
        }
        warn(format_args!(
            "the output leaves out {loss}; {kept_by} would not"
        ));
    }
    Ok(())
}

fn replaces_input_with_vtables(list: &InputList, output: &Path) -> bool {
    let is_input = list
        .files()
        .flatten()
        .any(|input| is_same_file(&input.path, output));
    let has_vtables = |file| Profile::read(file).is_ok_and(|old| old.has_vtables());
    is_input && File::open(output).is_ok_and(has_vtables)
}
