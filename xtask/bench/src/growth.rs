//! Whether cost grows in step with the input.

use std::fs;
use std::path::Path;

use anyhow::Result;

use xtask_support::measure::{self, Cost};

/// Makes the folder `to`, with ten hard links to each file in `from`.
pub(crate) fn link_ten_times(from: &Path, to: &Path) -> Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        for copy in 0..10 {
            let name = format!("{copy}-{}", entry.file_name().display());
            fs::hard_link(entry.path(), to.join(name))?;
        }
    }
    Ok(())
}

pub(crate) fn print_header() {
    measure::print_header(&[
        "job",
        "time",
        "at ten times the size",
        "growth in time",
        "in CPU time",
        "in memory",
    ]);
}

pub(crate) fn print_row(job: &str, small: Cost, large: Cost) {
    println!(
        "| {job} | {:.2} s | {:.2} s | {:.1}× | {:.1}× | {:.1}× |",
        small.wall,
        large.wall,
        large.wall / small.wall,
        large.cpu / small.cpu,
        large.peak_mib / small.peak_mib
    );
}
