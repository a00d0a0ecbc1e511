//! Timing whole commands, and printing the results as Markdown.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};

use crate::shell::debian;

/// What one run of a command cost.
#[derive(Clone, Copy, Debug)]
pub struct Cost {
    /// Seconds on the clock.
    pub wall: f64,
    /// User and system seconds, on all threads.
    pub cpu: f64,
    /// Maximum resident set size.
    pub peak_mib: f64,
}

/// Runs `command` once under GNU time, with its standard output going to the file `stdout`.
/// It must exit with a code that `accept` takes.
pub fn measure_with(
    command: &Command,
    stdout: &Path,
    accept: impl Fn(i32) -> bool,
) -> Result<Cost> {
    let figures = tempfile::NamedTempFile::new()?;
    let mut timed = debian("time", "time")?;
    timed
        .args(["--quiet", "--format=%U %S %M", "--output"])
        .arg(figures.path());
    timed.arg(command.get_program()).args(command.get_args());
    timed.envs(
        command
            .get_envs()
            .filter_map(|(name, value)| Some((name, value?))),
    );
    if let Some(folder) = command.get_current_dir() {
        timed.current_dir(folder);
    }
    timed.stdout(File::create(stdout)?);
    let start = Instant::now();
    let output = timed.output()?;
    let wall = start.elapsed().as_secs_f64();
    ensure!(
        output.status.code().is_some_and(accept),
        "{command:?} failed: {}\n{}",
        output.status,
        String::from_utf8_lossy(&output.stderr)
    );
    let figures: Vec<f64> = fs::read_to_string(&figures)?
        .split_whitespace()
        .map(str::parse)
        .collect::<Result<_, _>>()?;
    let &[user, system, peak_kib] = figures
        .first_chunk()
        .context("GNU time printed no figures")?;
    Ok(Cost {
        wall,
        cpu: user + system,
        peak_mib: peak_kib / 1024.0,
    })
}

/// [`measure_with`], for a command that must succeed and whose standard output is of no interest.
pub fn measure(command: &Command) -> Result<Cost> {
    measure_with(command, tempfile::NamedTempFile::new()?.path(), |code| {
        code == 0
    })
}

/// The run with the median wall time, of `runs` runs.
pub fn median(runs: usize, mut run: impl FnMut() -> Result<Cost>) -> Result<Cost> {
    let mut costs = (0..runs).map(|_| run()).collect::<Result<Vec<_>>>()?;
    costs.sort_by(|a, b| a.wall.total_cmp(&b.wall));
    costs.get(runs / 2).copied().context("no runs")
}

/// Prints the head of a Markdown table.
pub fn print_header(columns: &[&str]) {
    println!(
        "\n| {} |\n|{}",
        columns.join(" | "),
        "---|".repeat(columns.len())
    );
}

/// A list in `work` of `count` inputs, which goes round the files of `devices`.
pub fn repeated_list(devices: &Path, work: &Path, count: usize) -> Result<PathBuf> {
    let (all, list) = (
        fs::read_to_string(devices.join("all.txt"))?,
        work.join(format!("{count}.txt")),
    );
    fs::write(
        &list,
        all.split_inclusive('\n')
            .cycle()
            .take(count)
            .collect::<String>(),
    )?;
    Ok(list)
}
