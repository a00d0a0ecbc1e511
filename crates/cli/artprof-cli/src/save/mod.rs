//! `artprof save`.

mod events;

use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use compilation_profile::canonical::Parser;
use compilation_profile::{ErrorKind, Profile, Version, limits};
use pgokit_cli::{is_standard_stream, usage_error, warn};
use pgokit_parse::text;
use profile_saver::{
    Engine, FileStore, Handle, Notice, Policy, Recorder, Runtime, Store, TrackedFile,
};

use crate::files::blame;
use crate::output::is_dm;
use crate::text::count;
use events::Events;

const EXAMPLES: &str = "\
Events are the `dex`, `method`, `inline` and `class` lines of a canonical dump. SIGQUIT prints the
statistics. The end of input, SIGTERM or SIGINT saves, prints them and exits.

Examples:
  my-runtime | artprof save -o primary.prof
  printf 'dex base.apk checksum=0a1b2c3d types=417 methods=1112\\nmethod 18 HSP\\nclass 10\\n' |
      artprof save -o primary.prof --policy 2016 --period-ms 500";

/// Run ART's profile saver on events from standard input
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// The profile to add to; other savers may share it
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// The profile's version [default: that of FILE, or else the newest that the events allow]
    #[arg(long, value_name = "VERSION")]
    to: Option<Version>,
    /// When to save
    #[arg(long, value_enum, ignore_case = true, default_value = "current")]
    policy: Preset,
    /// The save period, which the other delays scale with [default: 40000, or 20000 for 2016]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    period_ms: Option<u64>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Preset {
    /// A timer with jitter and back-off
    #[value(name = "2016")]
    Of2016,
    /// As Android 14: woken by activity
    Current,
}

/// The events that the saver has not collected yet.
#[derive(Clone)]
struct Inbox {
    profile: Arc<Mutex<Profile>>,
    last_failure: Option<String>,
}

impl Inbox {
    fn lock(&self) -> MutexGuard<'_, Profile> {
        self.profile.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Runtime for Inbox {
    fn compiled_methods(&mut self, recorder: &mut Recorder<'_>) {
        let mut waiting = self.lock();
        let blank = waiting.version().map(Profile::new).unwrap_or_default();
        let events = std::mem::replace(&mut *waiting, blank);
        drop(waiting);
        if let Err(error) = recorder.profile(&events) {
            warn(format_args!("some events are lost: {error}"));
        }
    }

    fn notice(&mut self, path: &Path, notice: Notice<'_>) {
        match notice {
            Notice::Replaced(reason) => warn(format_args!(
                "replaced what {} held: {reason}",
                path.display()
            )),
            // A busy lock is routine, and any other failure is worth one line, not one per round.
            Notice::WriteFailed(cause) if cause.kind() != std::io::ErrorKind::WouldBlock => {
                let message = format!("cannot write {} for now: {cause}", path.display());
                if self.last_failure.replace(message.clone()).is_none() {
                    warn(message);
                }
            }
            _ => {}
        }
    }
}

fn print_statistics(handle: &Handle) {
    // If stderr is closed there is nobody to tell.
    let _ = std::io::stderr().write_all(handle.statistics().to_string().as_bytes());
}

pub(crate) fn run(args: &Args) -> Result<u8> {
    if is_standard_stream(&args.output) || is_dm(&args.output) {
        return Err(usage_error(
            "the saver needs a plain profile file to add to, not a stream or a .dm",
        ));
    }
    let mut policy = match args.policy {
        Preset::Of2016 => Policy::of_2016(),
        Preset::Current => Policy::current(),
    };
    policy.saves_on_stop = true;
    if let Some(period) = args.period_ms {
        policy = policy.with_period(Duration::from_millis(period));
    }
    let existing = || {
        Profile::from_bytes(&FileStore::default().read(&args.output).ok()?)
            .ok()?
            .version()
    };
    let blank = args
        .to
        .or_else(existing)
        .map(Profile::new)
        .unwrap_or_default();
    let inbox = Inbox {
        profile: Arc::new(Mutex::new(blank)),
        last_failure: None,
    };
    let engine = Engine::new(policy, inbox.clone());
    let (handle, stopped) = (engine.handle().clone(), Arc::<AtomicBool>::default());
    let events = Events::new(Arc::clone(&stopped), || print_statistics(&handle))
        .context("cannot watch standard input")?;
    let saver = engine.spawn()?;

    let fed = feed(events, &stopped, &inbox, &handle, &args.output);
    let saved = saver.stop();
    print_statistics(&handle);
    saved?;
    fed.map(|()| 0)
}

/// Passes events to the saver until they end. A bad line is reported and does not stop the rest.
fn feed(
    events: impl Read,
    stopped: &AtomicBool,
    inbox: &Inbox,
    handle: &Handle,
    output: &Path,
) -> Result<()> {
    const BAD_LINES_SHOWN: u64 = 20;
    let in_stdin = blame(Path::new("stdin"));
    let mut blocks = text::LineBlocks::new(text::decode(events), 1 << 16, limits::LINE_BYTES);
    let (mut parser, mut bad_lines) = (Parser::new(), 0);
    while let Some(block) = blocks.next_block().context("stdin")? {
        if !block.ends_with(b"\n") && stopped.load(Ordering::SeqCst) {
            warn("the signal came in the middle of a line, which is left out");
            break;
        }
        let mut profile = inbox.lock();
        for line in text::lines(block).flat_map(|(_, line)| line.split(|&byte| byte == b'\r')) {
            match parser.line(line, &mut profile) {
                Ok(true) => handle.notify_jit_activity(),
                Ok(false) => {}
                Err(error) if error.kind() == ErrorKind::DexMismatch => {
                    warn(format_args!(
                        "{}; its earlier events are dropped",
                        in_stdin(error)
                    ));
                    profile.retain_dexes(|dex| Some(dex.key()) != parser.current_key());
                }
                Err(error) => {
                    bad_lines += 1;
                    if bad_lines <= BAD_LINES_SHOWN {
                        warn(in_stdin(error));
                    }
                }
            }
        }
        profile
            .version()
            .into_iter()
            .for_each(|version| handle.track(TrackedFile::new(output, version)));
    }
    ensure!(
        bad_lines == 0,
        "stdin: left out {}; the rest is saved",
        count(bad_lines, "bad line")
    );
    parser.finish().map_err(in_stdin)
}
