//! Flags that mean the same in every tool.

use std::path::PathBuf;
use std::sync::atomic::Ordering;
use std::time::Instant;

use pgokit_fs::OutputGuard;

use crate::diagnostics::{QUIET, print};
use crate::input::is_standard_stream;

/// `-j`, `--quiet` and `--time`.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(about = None, long_about = None)]
pub struct CommonArgs {
    /// Threads to use; 0 means one per core. The output never depends on it
    #[arg(
        short = 'j',
        long,
        value_name = "N",
        default_value_t = 0,
        global = true,
        alias = "num-threads",
        display_order = 900
    )]
    threads: u16,
    /// Print no progress and no notes, only warnings and errors
    #[arg(long, global = true, display_order = 901)]
    quiet: bool,
    /// Print how long each phase took
    #[arg(long, global = true, display_order = 902)]
    time: bool,
}

impl CommonArgs {
    /// How many threads to use: at least one.
    pub fn threads(&self) -> usize {
        /// More threads than this only cost memory.
        const MAX_THREADS: usize = 256;
        let wanted = match self.threads {
            0 => std::thread::available_parallelism().map_or(1, usize::from),
            threads => threads.into(),
        };
        wanted
            .min(MAX_THREADS)
            .min(threads_within_address_space().unwrap_or(usize::MAX))
    }

    /// Sizes rayon's global pool, applies `--quiet`, and starts the clock for `--time`.
    pub fn apply(&self) -> Stopwatch {
        QUIET.store(self.quiet, Ordering::Relaxed);
        // Left alone, the pool starts only when it is needed.
        if self.threads > 0 || threads_within_address_space().is_some() {
            // This fails only if the pool is running already, which changes no result.
            let _ = rayon::ThreadPoolBuilder::new()
                .num_threads(self.threads())
                .build_global();
        }
        Stopwatch(self.time.then(Instant::now))
    }
}

/// How many threads a cap from `ulimit -v` leaves room for, if there is one. glibc reserves 64 MiB
/// of addresses for each thread that allocates, and a pool's thread may have a second beside it.
fn threads_within_address_space() -> Option<usize> {
    const BYTES_PER_THREAD: usize = 384 << 20;
    let limits = std::fs::read_to_string("/proc/self/limits").ok()?;
    let row = limits.split_once("Max address space")?.1;
    let bytes: usize = row.split_whitespace().next()?.parse().ok()?;
    Some((bytes / BYTES_PER_THREAD).max(1))
}

/// Times the phases of a command for `--time`.
#[derive(Debug)]
pub struct Stopwatch(Option<Instant>);

impl Stopwatch {
    /// Ends the phase called `name`.
    pub fn lap(&mut self, name: &str) {
        if let Some(start) = &mut self.0 {
            print(format_args!(
                "time: {:8.3} s  {name}",
                start.elapsed().as_secs_f64()
            ));
            *start = Instant::now();
        }
    }
}

/// `--json FILE` and `--html FILE`.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(about = None, long_about = None)]
pub struct ReportArgs {
    /// Write the report as JSON; `-` is standard output
    #[arg(long, value_name = "FILE")]
    pub json: Option<PathBuf>,
    /// Write the report as one self-contained web page
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
}

impl ReportArgs {
    /// Whether either report was asked for.
    pub fn is_wanted(&self) -> bool {
        self.json.is_some() || self.html.is_some()
    }

    /// Whether a report goes to standard output, where the text must then make way.
    pub fn takes_stdout(&self) -> bool {
        self.json
            .iter()
            .chain(&self.html)
            .any(|path| is_standard_stream(path))
    }

    /// Adds the reports to the outputs that `guard` checks.
    pub fn add_to(&self, guard: &mut OutputGuard) {
        guard.output("--json", self.json.as_ref(), &[]);
        guard.output("--html", self.html.as_ref(), &[]);
    }
}

/// Parses a flag's percentage, from 0 to 100, with or without its sign.
pub fn parse_percent(text: &str) -> Result<f64, &'static str> {
    match text.trim_end_matches('%').parse() {
        Ok(percent @ 0.0..=100.0) => Ok(percent),
        _ => Err("expected a percentage from 0 to 100"),
    }
}
