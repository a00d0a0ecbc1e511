//! `artprof save`.

mod events;

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use compilation_profile::Version;
use pgokit_cli::{
    FileKind, OutputGuard, file_error, is_standard_stream, library_error, usage_error, warn,
};
use pgokit_parse::text;
use profile_saver::{Engine, ErrorKind, EventFeed, FileStore, Handle, LineProblem, Notice, Policy};

use crate::input::blame;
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

impl Args {
    fn policy(&self) -> Policy {
        let preset = match self.policy {
            Preset::Of2016 => Policy::of_2016(),
            Preset::Current => Policy::current(),
        };
        let policy = preset.saves_on_stop(true);
        match self.period_ms {
            Some(period) => policy.with_period(Duration::from_millis(period)),
            None => policy,
        }
    }
}

/// Prints the saver's notices. A failed write is worth one line, not one for each round.
fn notice_printer() -> impl FnMut(&Path, Notice<'_>) + Send {
    let mut has_failed = false;
    move |path, notice| match notice {
        Notice::SetAside { reason, backup, .. } => {
            warn(format_args!(
                "{}: {reason}; what it held is now in {}",
                path.display(),
                backup.display()
            ));
        }
        Notice::WriteFailed(error) if !has_failed && !is_busy_lock(error) => {
            has_failed = true;
            warn(format_args!(
                "cannot write {} for now: {}",
                path.display(),
                error.reason()
            ));
        }
        _ => {}
    }
}

fn is_busy_lock(error: &profile_saver::Error) -> bool {
    matches!(error.kind(), ErrorKind::Io(cause) if cause.kind() == io::ErrorKind::WouldBlock)
}

fn print_statistics(handle: &Handle) {
    // If stderr is closed there is nobody to tell.
    let _ = io::stderr().write_all(handle.statistics().to_string().as_bytes());
}

pub(crate) fn run(args: &Args) -> Result<u8> {
    let output = &args.output;
    if is_standard_stream(output) || is_dm(output) {
        return Err(usage_error(
            "the saver needs a plain profile file to add to, not a stream or a .dm",
        ));
    }
    // The saver takes the lock for each save, and tries again later if it cannot write.
    match OutputGuard::new()
        .output("-o", Some(output), &[FileKind::ArtProfile])
        .check()
    {
        Err(error) if !matches!(error.kind(), pgokit_fs::ErrorKind::Unwritable(_)) => {
            return Err(file_error(error));
        }
        _ => {}
    }
    let feed = EventFeed::new(&mut FileStore::default(), output, args.to).map_err(blame(output))?;
    let engine = Engine::new(args.policy(), feed.runtime(notice_printer()));
    let handle = engine.handle().clone();
    let is_stopped = Arc::<AtomicBool>::default();
    let events = Events::new(Arc::clone(&is_stopped), || print_statistics(&handle))
        .context("cannot watch standard input")?;
    let saver = engine.spawn()?;

    let fed = feed_events(events, &is_stopped, &feed, &handle);
    let saved = saver.stop();
    print_statistics(&handle);
    saved.map_err(|error| anyhow::anyhow!("cannot write {error}"))?;
    fed?;
    feed.finish().map_err(blame(Path::new("stdin")))?;
    Ok(0)
}

/// Passes events to the saver until they end. A bad line is reported and does not stop the rest.
fn feed_events(
    events: impl Read,
    is_stopped: &AtomicBool,
    feed: &EventFeed,
    saver: &Handle,
) -> Result<()> {
    const BAD_LINES_SHOWN: u64 = 20;
    let in_stdin = |error| library_error(Path::new("stdin"), &error);
    let mut blocks =
        text::LineBlocks::new(text::decode(events), 1 << 16, EventFeed::MAX_LINE_BYTES);
    let mut bad_lines = 0;
    while let Some(block) = blocks.next_block().context("stdin")? {
        if !block.ends_with(b"\n") && is_stopped.load(Ordering::SeqCst) {
            warn("the signal came in the middle of a line, which is left out");
            break;
        }
        feed.add_lines(block, saver, |problem| match problem {
            LineProblem::NewBuild(error) => warn(format_args!(
                "{}; any earlier events are set aside",
                in_stdin(error)
            )),
            LineProblem::Rejected(error) => {
                bad_lines += 1;
                if bad_lines <= BAD_LINES_SHOWN {
                    warn(in_stdin(error));
                }
            }
        });
    }
    ensure!(
        bad_lines == 0,
        "stdin: left out {}; the rest is saved",
        count(bad_lines, "bad line")
    );
    Ok(())
}
