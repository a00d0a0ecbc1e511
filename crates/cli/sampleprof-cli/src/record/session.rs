//! One recording, from starting the program to writing its profile.

use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use pgokit_cli::{Stopwatch, input_error, is_standard_stream, note, usage_error, warn};
use pgokit_perf::record::{Recorder, Settings};
use rustix::process::{Pid, Resource, Rlimit, Signal, getrlimit, kill_process, setrlimit};
use sample_profgen::{Discriminators, Error, Source};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithRawSiginfo;

use super::Args;
use super::programs::Programs;
use crate::generate::outcome::{blame, deliver, tell_usage};

/// How soon the end of the program is noticed.
const POLL: Duration = Duration::from_millis(20);

type Signals = SignalsInfo<WithRawSiginfo>;

/// Gives the program's exit code, or 1 if it succeeded and there is no profile.
pub(crate) fn run(args: &Args, clock: &mut Stopwatch) -> Result<u8> {
    check(args)?;
    let (images, options) = (
        typed_arena::Arena::new(),
        args.flags.options(Discriminators::ByCompiler),
    );
    let mut programs = Programs::new(&images, &args.flags, &options, args.binary.as_deref())?;
    let mut settings = Settings::default();
    settings.frequency = args.frequency.unwrap_or(settings.frequency);
    (settings.stacks, settings.branches) = (args.stacks, !args.timer);
    settings.traces = args.traces();
    let code = match args.pid {
        Some(pid) => attach(pid, args.duration, &settings, &mut programs).map(|()| 0)?,
        None => launch(args, &settings, &mut programs)?,
    };
    clock.lap("record");
    match write_profile(args, programs) {
        Err(error) if code != 0 => warn(format_args!("no profile was written: {error:#}")),
        written => written?,
    }
    clock.lap("make profile");
    Ok(code)
}

/// Finds what can be found before the run, which may be long.
fn check(args: &Args) -> Result<()> {
    if args.pid.is_none() && (is_standard_stream(&args.output) || args.report.takes_stdout()) {
        return Err(usage_error(
            "standard output belongs to the program; write to a file",
        ));
    }
    if args.binary.is_none() && args.flags.names_companions() {
        return Err(usage_error("--debug-binary and --dwp need --binary"));
    }
    if args.stacks && args.flags.options(Discriminators::ByCompiler).ignore_stacks {
        return Err(usage_error(
            "--stacks goes with neither --format=gcc nor --ignore-stack-samples",
        ));
    }
    let outputs = [
        Some(&args.output),
        args.report.json.as_ref(),
        args.report.html.as_ref(),
    ];
    for path in outputs
        .into_iter()
        .flatten()
        .filter(|path| !is_standard_stream(path))
    {
        // Dropping it unfinished leaves nothing behind. Opening a pipe would end its reader's input.
        if path
            .metadata()
            .ok()
            .is_none_or(|file| file.is_file() || file.is_dir())
        {
            pgokit_fs::AtomicFile::create(path).map_err(|error| input_error(path, None, error))?;
        }
    }
    Ok(())
}

impl Args {
    /// Pausing a process that is in service takes its owner's word.
    fn traces(&self) -> bool {
        self.trace.unwrap_or(self.pid.is_none())
    }
}

fn announce(recorder: &Recorder, settings: &Settings) {
    let method = if recorder.has_branches() {
        "branch records"
    } else {
        "the timer"
    };
    let traces = if recorder.has_traces() {
        " and short traces"
    } else {
        ""
    };
    let lack = if settings.branches && !recorder.has_branches() {
        "; this processor offers no branch records"
    } else {
        ""
    };
    note(format_args!(
        "sampling {} times a second with {method}{traces}{lack}",
        settings.frequency
    ));
}

fn catch_signals() -> Result<Signals> {
    Signals::new([SIGINT, SIGQUIT, SIGTERM, SIGHUP]).context("cannot catch signals")
}

fn launch(args: &Args, settings: &Settings, programs: &mut Programs<'_>) -> Result<u8> {
    let (program, arguments) = args.command.split_first().context("no program to run")?;
    let mut recorder = Recorder::for_children(settings)?;
    announce(&recorder, settings);
    let child = Command::new(program).args(arguments).spawn();
    let mut child = child.map_err(|error| input_error(Path::new(program), None, error))?;
    // Only now, so that the program inherits the signals that our own parent chose to ignore.
    let mut signals = catch_signals()?;
    let status = loop {
        if let Err(error) = recorder.poll(POLL, |event| programs.add(event)) {
            child.wait()?;
            return Err(error.into());
        }
        pass_on(&mut signals, &child);
        if let Some(status) = child.try_wait()? {
            break status;
        }
    };
    recorder.finish(|event| programs.add(event))?;
    Ok(exit_code(status))
}

/// The terminal sends its signals to the program too. Those from `kill` reach only us.
fn pass_on(signals: &mut Signals, child: &Child) {
    for sent in signals.pending().filter(|info| info.si_code <= 0) {
        if let Some(signal) = Signal::from_named_raw(sent.si_signo) {
            // The program may have just ended.
            _ = kill_process(Pid::from_child(child), signal);
        }
    }
}

/// As a shell reports it.
fn exit_code(status: ExitStatus) -> u8 {
    status
        .code()
        .or(status.signal().map(|signal| 128 + signal))
        .unwrap_or(1) as u8
}

fn attach(
    pid: u32,
    duration: Option<Duration>,
    settings: &Settings,
    programs: &mut Programs<'_>,
) -> Result<()> {
    // If this fails and the descriptors run out, attaching says so.
    let files = getrlimit(Resource::Nofile);
    _ = setrlimit(
        Resource::Nofile,
        Rlimit {
            current: files.maximum,
            ..files
        },
    );
    let mut signals = catch_signals()?;
    let mut recorder = Recorder::attach(pid, settings)?;
    announce(&recorder, settings);
    let (start, executable) = (Instant::now(), format!("/proc/{pid}/exe"));
    while duration.is_none_or(|duration| start.elapsed() < duration)
        && signals.pending().next().is_none()
        && std::fs::read_link(&executable).is_ok()
    {
        recorder.poll(POLL, |event| programs.add(event))?;
    }
    Ok(recorder.finish(|event| programs.add(event))?)
}

fn write_profile(args: &Args, programs: Programs<'_>) -> Result<()> {
    let samples = programs.samples;
    let mut ranked = programs.ranked().into_iter();
    let Some(program) = ranked.next().filter(|_| samples > 0) else {
        bail!(
            "no samples: only time spent computing is sampled, so give the program some seconds of real work"
        );
    };
    let path = &program.path;
    if args.binary.is_none() {
        note(format_args!(
            "profiling {}, which has {} of all {samples} samples",
            path.display(),
            program.hits
        ));
        if let Some(next) = ranked.next().filter(|next| next.hits > program.hits / 10) {
            note(format_args!(
                "  {} has {}; --binary chooses",
                next.path.display(),
                next.hits
            ));
        }
    }
    let blame = |error| match error {
        Error::NothingHit { .. } => {
            let cause = "no sample lies in it; name the program or library that does the work with --binary";
            input_error(path, None, cause)
        }
        _ => blame(error, path, path),
    };
    let counts = program.collector?.finish().map_err(blame)?;
    tell_usage(counts.usage(), path);
    if args.traces()
        && counts.usage().source == Source::Timer
        && counts.usage().traces == 0
        && counts.usage().used > 1000
    {
        note(
            "took no traces, which need x86-64 and the right to ptrace; the profile is less exact without",
        );
    }
    if args.stacks && !counts.has_contexts() {
        warn(
            "no call stack could be followed, so the profile is flat; build with -fno-omit-frame-pointer",
        );
    }
    deliver(
        &counts.into_profile().map_err(blame)?,
        &args.flags,
        &args.output,
        &args.report,
    )
}
