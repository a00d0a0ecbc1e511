//! One recording, from starting the program to writing its profile.

use std::path::{Path, PathBuf};
use std::process::Command;

use address_profile::{FoldedStacks, Survey};
use anyhow::{Context, Result, anyhow, bail};
use clap::ValueEnum;
use pgokit_binary::Images;
use pgokit_cli::{
    FileKind, OutputGuard, Stopwatch, check_outputs, is_standard_stream, library_error, note,
    shell_word, usage_error, warn,
};
use pgokit_record::{ErrorKind, Keeper, Options, Saved, Session};

use super::args::Args;
use crate::generate::flags::OutputFormat;
use crate::generate::outcome::{deliver, tell_files, tell_usage};

/// Gives the program's exit code, or 1 if it succeeded and there is no profile.
pub(crate) fn run(args: &Args, clock: &mut Stopwatch) -> Result<u8> {
    let guard = guard(args)?;
    let _locks = check_outputs(&guard)?;
    let images = Images::new();
    let mut survey = survey(args, &images)?;
    let options = options(args);
    let mut keeper = match &args.keep {
        Some(path) => Some(Keeper::new(path, &options).context("cannot write --keep")?),
        None => Keeper::spare_for(&args.output, &options).ok(),
    };
    let mut stacks = args.exports.stacks(&address_profile::Options::new());
    let outcome = start(args, &options)?.run(|event| {
        survey.add(event);
        if let Some(stacks) = &mut stacks {
            stacks.add(event);
        }
        if let Some(keeper) = &mut keeper {
            keeper.add(event);
        }
    })?;
    clock.lap("record");
    if let Some(why) = outcome.rejected_branch_records {
        warn(format!("used the timer instead of branch records: {why}"));
    }
    if let Some(why) = outcome.no_traces {
        warn(format!(
            "took no traces, so the profile is less exact: {why}"
        ));
    }

    // The recording that was asked for is saved first, whatever becomes of the profile.
    let kept = keeper.take_if(|_| args.keep.is_some()).map(Keeper::save);
    let has_samples = survey.samples() > 0;
    let mut result = write_profile(args, &guard, survey, stacks);
    clock.lap("make profile");
    if result.is_err() && has_samples {
        match kept.or_else(|| keeper.map(Keeper::save)) {
            Some(Ok(saved)) => warn(way_on(args, &saved)),
            Some(Err(error)) => warn(format!("cannot keep the recording: {error}")),
            None => {}
        }
    } else if let Some(Err(error)) = kept {
        result = Err(error).context("cannot write --keep");
    }
    let code = outcome.exit_code().unwrap_or(0);
    match result {
        Err(error) if code != 0 => warn(format!("no profile was written: {error:#}")),
        result => result?,
    }
    Ok(code)
}

/// Refuses what can be refused before the run, which may be long.
fn guard(args: &Args) -> Result<OutputGuard> {
    let takes_stdout = is_standard_stream(&args.output)
        || args.exports.paths().any(is_standard_stream)
        || args.report.takes_stdout();
    if args.pid.is_none() && takes_stdout {
        return Err(usage_error(
            "standard output belongs to the program; write to a file",
        ));
    }
    if args.keep.as_deref().is_some_and(is_standard_stream) {
        return Err(usage_error("--keep needs a file"));
    }
    if args.stacks
        && (args.flags.ignore_stack_samples || args.flags.format == Some(OutputFormat::Gcc))
    {
        return Err(usage_error(
            "--stacks goes with neither --format=gcc nor --ignore-stack-samples",
        ));
    }
    if args.overhead.is_some() && args.frequency.is_some() && !args.trace {
        return Err(usage_error(
            "--overhead has no effect with both --frequency and --trace=0",
        ));
    }
    let mut guard = OutputGuard::new();
    args.flags.check(&args.binary, &mut guard)?;
    guard.inputs(pgokit_record::files_of_command(&args.command));
    guard.output("--output", Some(&args.output), &[FileKind::SampleProfile]);
    guard.output("--keep", args.keep.as_ref(), &[FileKind::PerfData]);
    args.exports.add_to(&mut guard);
    args.report.add_to(&mut guard);
    Ok(guard)
}

fn survey<'a>(args: &'a Args, images: &'a Images) -> Result<Survey<'a>> {
    // --folded takes call stacks too, which must not make the profile context-sensitive.
    let options = args.flags.options().ignore_stacks(!args.stacks);
    let check = |path: &Path| sample_profgen::check_binary(&args.flags.open(path)?, &options);
    if args.binary.is_empty() {
        // Scripts and the system's programs are taken for launchers.
        if let Some(program) = args.command.first().map(Path::new)
            && !program.starts_with("/usr")
            && !program.starts_with("/bin")
            && FileKind::of_file(program) == Some(FileKind::Elf)
            && let Err(error) = check(program)
        {
            note(format!(
                "only the libraries and children of {} can be profiled: {error}",
                program.display()
            ));
        }
        return Ok(Survey::discover(
            images,
            |path| args.flags.open(path),
            &options.counting(),
        ));
    }
    let mut binaries = Vec::new();
    for path in &args.binary {
        check(path).map_err(|error| library_error(path, &error))?;
        binaries.push((path.clone(), args.flags.parse(path, images)?));
    }
    Ok(Survey::of(binaries, &options.counting()))
}

fn options(args: &Args) -> Options {
    let takes_stacks = args.stacks || args.exports.folded.is_some();
    let mut options = Options::new().stand_in(true).stacks(takes_stacks);
    options = options.branch_records(!args.timer).traces(args.trace);
    if let Some(percent) = args.overhead {
        options = options.overhead(percent);
    }
    if let Some(hertz) = args.frequency {
        options = options.frequency(hertz);
    }
    args.duration.map_or(options, |time| options.duration(time))
}

fn start(args: &Args, options: &Options) -> Result<Session> {
    let session = match args.command.split_first() {
        Some((program, arguments)) => {
            let mut command = Command::new(program);
            command.args(arguments);
            Session::spawn(command, options)
        }
        None => Session::attach(args.pid.expect("clap requires a target"), options),
    };
    let session = session.map_err(|error| match error.kind() {
        ErrorKind::Paranoid(_) | ErrorKind::Forbidden(_) => {
            anyhow!("{error}. `pgokit optimize` needs none")
        }
        _ => anyhow!("{error}"),
    })?;
    note(&session);
    for pid in session.forbidden_processes() {
        warn(format!(
            "process {pid} is another user's, so it is not recorded"
        ));
    }
    Ok(session)
}

fn write_profile(
    args: &Args,
    guard: &OutputGuard,
    survey: Survey<'_>,
    stacks: Option<FoldedStacks>,
) -> Result<()> {
    if survey.samples() == 0 {
        bail!(
            "no samples: only time spent computing is sampled, so give the program some seconds of real work"
        );
    }
    // The program may have put something of its own in an output's place.
    let _locks = check_outputs(guard)?;
    let findings = survey.finish();
    args.exports.write(&findings, stacks, &args.flags)?;
    let combined = sample_profgen::combine(findings, &args.flags.options());
    tell_files(&combined.files);
    let generated = combined.result?;
    tell_usage(&generated.usage);
    if args.stacks && !generated.has_stacks {
        warn("no call stack could be followed; build with -fno-omit-frame-pointer");
    }
    let profiled = combined
        .files
        .into_iter()
        .filter(|file| file.left_out.is_none());
    let paths: Vec<_> = profiled.map(|file| file.path).collect();
    deliver(&generated, &paths, &args.flags, &args.output, &args.report)
}

fn way_on(args: &Args, saved: &Saved) -> String {
    let word = |path: &PathBuf| shell_word(&path.to_string_lossy());
    let mut flags: String = args
        .binary
        .iter()
        .map(|path| format!(" --binary {}", word(path)))
        .collect();
    if args.binary.is_empty() {
        flags += " --binary PROGRAM";
    }
    if let Some(format) = args
        .flags
        .format
        .and_then(|format| format.to_possible_value())
    {
        flags += &format!(" --format {}", format.get_name());
    }
    flags += &format!(" -o {}", word(&args.output));
    let part = if saved.has_all { "" } else { ", less its end," };
    format!(
        "the recording is kept{part} in {0}; once the cause is mended, go on with:\n  \
         sampleprof gen --perfdata {0}{flags}",
        word(&saved.path)
    )
}
