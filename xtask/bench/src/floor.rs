//! What a job costs at the least, and the table that sets it beside its peer and that floor.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;
use std::time::Instant;

use anyhow::Result;

use xtask_support::measure::{Cost, print_header};

/// Seconds on the clock for the work that no tool can do without.
#[derive(Clone, Copy, Default)]
pub(crate) struct Floor {
    pub(crate) read: f64,
    pub(crate) inflate: f64,
    /// This includes syncing, as our tools do and the peers do not.
    pub(crate) write: f64,
}

impl Floor {
    /// Reads these files and folders once, and writes a copy of `output` beside it.
    pub(crate) fn of(inputs: &[&Path], output: &Path) -> Result<Self> {
        let bytes = fs::read(output)?;
        let copy = output.with_file_name("floor");
        let mut writes = Vec::new();
        for _ in 0..RUNS {
            writes.push(seconds(|| Ok(pgokit_fs::write_atomic(&copy, &bytes)?))?);
            fs::remove_file(&copy)?;
        }
        Ok(Self {
            read: read(inputs)?,
            inflate: 0.0,
            write: middle(writes),
        })
    }

    pub(crate) fn total(&self) -> f64 {
        self.read + self.inflate + self.write
    }
}

impl std::fmt::Display for Floor {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:.3} s (read {:.3}, ", self.total(), self.read)?;
        if self.inflate > 0.0 {
            write!(f, "inflate {:.3}, ", self.inflate)?;
        }
        write!(f, "write {:.3})", self.write)
    }
}

const RUNS: usize = 5;

fn seconds(work: impl FnOnce() -> Result<()>) -> Result<f64> {
    let start = Instant::now();
    work()?;
    Ok(start.elapsed().as_secs_f64())
}

fn middle(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

/// The time that one thread takes to read these files and folders.
pub(crate) fn read(inputs: &[&Path]) -> Result<f64> {
    let mut files = Vec::new();
    for entry in inputs.iter().flat_map(walkdir::WalkDir::new) {
        let entry = entry?;
        if entry.file_type().is_file() {
            files.push(entry.into_path());
        }
    }
    let mut block = vec![0; 128 << 10];
    let mut read_all = || {
        for path in &files {
            let mut file = File::open(path)?;
            while file.read(&mut block)? > 0 {}
        }
        Ok(())
    };
    let times = (0..RUNS).map(|_| seconds(&mut read_all));
    Ok(middle(times.collect::<Result<_>>()?))
}

/// Prints the head of a table of [`print_comparison`] rows.
pub(crate) fn print_comparison_header(peer: &str) {
    print_header(&[
        "job",
        peer,
        "pgokit",
        "speed-up",
        "target",
        "our CPU",
        "floor",
        "times the floor",
        "peer's memory",
        "our memory",
    ]);
}

/// Prints one job's row. Check first that both sides gave the same result.
pub(crate) fn print_comparison(job: &str, peer: Cost, ours: Cost, target: f64, floor: Floor) {
    let ratio = peer.wall / ours.wall;
    let missed = if ratio < target { " (missed)" } else { "" };
    println!(
        "| {job} | {:.2} s | {:.3} s | {ratio:.1}× | {target}×{missed} | {:.2} s | {floor} | {:.1} | {:.0} MiB | {:.0} MiB |",
        peer.wall,
        ours.wall,
        ours.cpu,
        ours.wall / floor.total(),
        peer.peak_mib,
        ours.peak_mib
    );
}
