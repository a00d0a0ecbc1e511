//! `codelayout trace`.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{Command, ExitStatus};
use std::time::Duration;

use anyhow::{Result, bail};
use clap::ArgGroup;
use pgokit_cli::{
    FileKind, OutputGuard, Stopwatch, check_outputs, is_standard_stream, note, shell_word,
    usage_error, warn, write_output,
};
use startup_trace::{Options, Outcome};

/// Run a command, and record the first call of each function
#[derive(Debug, clap::Args)]
#[command(group = ArgGroup::new("end").multiple(true), after_help = "\
Examples:
  codelayout trace -o app.trace -- ./app input.txt
  codelayout trace -o app.trace -- sh -c './app --help; ./app small.txt; ./app large.txt'
  codelayout trace -o server.trace --until accept_loop --terminate -- ./server")]
pub(crate) struct Flags {
    /// The trace to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Trace only this program or library, and stripped copies with its build ID [default: all that have symbols]
    #[arg(long, value_name = "FILE")]
    binary: Vec<PathBuf>,
    /// End start-up at the first call of this function
    #[arg(long, value_name = "FUNCTION", group = "end")]
    until: Option<String>,
    /// End start-up after this long
    #[arg(long, value_name = "SECONDS", group = "end", value_parser = seconds)]
    duration: Option<Duration>,
    /// Send the command SIGTERM when start-up ends, instead of letting it run on
    #[arg(long, requires = "end")]
    terminate: bool,
    /// The program and its arguments
    #[arg(last = true, required = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

fn seconds(text: &str) -> Result<Duration, String> {
    match text.parse().map(Duration::try_from_secs_f64) {
        Ok(Ok(duration)) if !duration.is_zero() => Ok(duration),
        _ => Err("expected a number of seconds above 0".to_owned()),
    }
}

/// Gives the command's exit code.
pub(crate) fn run(flags: &Flags, clock: &mut Stopwatch) -> Result<u8> {
    flags.check_output()?;
    let mut command = Command::new(&flags.command[0]);
    command.args(&flags.command[1..]);
    let outcome = startup_trace::trace(command, &flags.options())?;
    clock.lap("trace");
    if outcome.traces.runs().len() == 0 {
        bail!("nothing was traced: {}", flags.why_empty(&outcome));
    }
    write_output(&flags.output, |out| Ok(outcome.traces.write(out)?))?;
    clock.lap("write");
    flags.tell(&outcome);
    let was_terminated = flags.terminate && outcome.startup_ended;
    Ok(if was_terminated {
        0
    } else {
        exit_code(outcome.status)
    })
}

/// The code that a shell would show.
fn exit_code(status: ExitStatus) -> u8 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return 128 + signal as u8;
    }
    status.code().unwrap_or(1) as u8
}

impl Flags {
    fn check_output(&self) -> Result<()> {
        if is_standard_stream(&self.output) {
            return Err(usage_error(
                "--output takes a file, since standard output is the command's",
            ));
        }
        let mut guard = OutputGuard::new();
        #[cfg(target_os = "linux")]
        guard.inputs(pgokit_record::files_of_command(&self.command));
        guard.inputs(&self.binary).output(
            "--output",
            Some(&self.output),
            &[FileKind::StartupTrace],
        );
        check_outputs(&guard).map(drop)
    }

    fn options(&self) -> Options {
        let mut options = Options::new()
            .forward_signals(true)
            .terminate(self.terminate);
        for path in &self.binary {
            options = options.binary(path);
        }
        if let Some(function) = &self.until {
            options = options.until(function);
        }
        if let Some(duration) = self.duration {
            options = options.duration(duration);
        }
        options
    }

    fn why_empty(&self, outcome: &Outcome) -> String {
        if !self.binary.is_empty() {
            return "the command ran no file given as --binary, nor a copy with its build ID"
                .to_owned();
        }
        let stripped: Vec<_> = outcome
            .stripped
            .iter()
            .map(|path| path.to_string_lossy())
            .collect();
        if stripped.is_empty() {
            return "the command ran no x86-64 code that has symbols".to_owned();
        }
        format!(
            "there is no symbol table in {}; run the unstripped program, or name it with --binary",
            stripped.join(", ")
        )
    }

    fn tell(&self, outcome: &Outcome) {
        // For each file, its runs and the most functions in one.
        let mut files = BTreeMap::<&str, (usize, usize)>::new();
        for (file, functions) in outcome.traces.runs() {
            let (runs, most) = files.entry(file).or_default();
            *runs += 1;
            *most = functions.max(*most);
        }
        for (file, (runs, most)) in &files {
            match runs {
                1 => note(format_args!("{file}: {most} functions ran")),
                _ => note(format_args!(
                    "{file}: {runs} runs, of up to {most} functions"
                )),
            }
        }
        if outcome.runs_left_out > 0 {
            warn(format_args!(
                "{} later runs were not traced, since a file gets a limited number",
                outcome.runs_left_out
            ));
        }
        if let Some(function) = self.until.as_ref().filter(|_| !outcome.startup_ended) {
            warn(format_args!(
                "{function} was never called, so the trace covers the whole run; it may be misspelt, or inlined"
            ));
        }
        if let Some((file, _)) = files.iter().max_by_key(|(_, (_, most))| most) {
            note(format_args!(
                "next: codelayout order --symbols {} --trace {} -o ORDER",
                shell_word(
                    &self
                        .binary
                        .first()
                        .map_or((*file).into(), |path| path.to_string_lossy())
                ),
                shell_word(&self.output.to_string_lossy())
            ));
        }
    }
}
