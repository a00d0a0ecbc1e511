//! Laying out a linked program with BOLT.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::job::{Job, not_trained};
use crate::error::{ErrorKind, InFile, Result};
use crate::process::{self, Logged};
use crate::project::{Build, Workload, clear_folder};

/// The usual options, from BOLT's own guide.
const LAYOUT: [&str; 5] = [
    "--reorder-blocks=ext-tsp",
    "--reorder-functions=cdsort",
    "--split-functions",
    "--split-all-cold",
    "--update-debug-sections",
];

/// `llvm-bolt`, or the newest `llvm-bolt-N`. It finds its runtime beside its real path.
pub(crate) fn find() -> Result<PathBuf> {
    let version = |name: &str| match name.strip_prefix("llvm-bolt")? {
        "" => Some(u32::MAX),
        rest => rest.strip_prefix('-')?.parse().ok(),
    };
    let programs = process::programs_named(|name| version(name).is_some());
    let Some((_, path)) = programs.into_iter().max_by_key(|(name, _)| version(name)) else {
        let remedy = "install it (on Debian, bolt-22 and libbolt-22-dev), or do without BOLT";
        return Err(ErrorKind::MissingTool {
            tool: "llvm-bolt".to_owned(),
            remedy,
        }
        .into());
    };
    path.canonicalize().in_file(&path)
}

/// Replaces the program of `build` with BOLT's version. BOLT adds its own counters for that, so it
/// needs no branch records.
pub(crate) fn lay_out(
    job: &Job<'_>,
    bolt: &Path,
    build: &Build,
    workload: &Workload,
) -> Result<()> {
    let scratch = job.scratch("bolt")?;
    clear_folder(&scratch)?;
    let linked = scratch.join("linked");
    let counts = scratch.join("counts");
    fs::create_dir(&counts).in_file(&counts)?;
    // Cargo's output is a second link to a file that it keeps, so it is moved and not overwritten.
    fs::rename(&build.binary, &linked).in_file(&build.binary)?;
    let run_bolt = |step: &str, command: &mut Command| {
        job.options.observer.step(step);
        let log = job.workspace.work.join("bolt.log");
        Logged {
            step,
            log,
            advice: "try without BOLT",
        }
        .run(command.arg(&linked).arg("-o").arg(&build.binary))
    };

    let mut instrument = Command::new(bolt);
    instrument.args([
        "--instrument",
        "--instrumentation-file-append-pid",
        "--instrumentation-file",
    ]);
    run_bolt("adding BOLT's counters", instrument.arg(counts.join("run")))?;
    job.start_training().run(&mut build.command(workload))?;

    // BOLT adds up the lines that name the same branch.
    let mut all_runs = Vec::new();
    for path in pgokit_fs::files_below(&counts) {
        all_runs.extend(fs::read(path?)?);
    }
    if all_runs.is_empty() {
        return Err(not_trained().into());
    }
    let profile = scratch.join("all.fdata");
    fs::write(&profile, all_runs).in_file(&profile)?;
    run_bolt(
        "laying out with BOLT",
        Command::new(bolt).args(LAYOUT).arg("--data").arg(profile),
    )
}
