//! Optimising with the compiler's own counters.

use std::fs;
use std::path::{Path, PathBuf};

use super::job::{Job, Optimised, Source, not_trained, write_profile};
use super::{counts, gcda};
use crate::error::{Error, InFile, Result};
use crate::flags::{Compiler, Purpose};
use crate::options::Method;
use crate::project::{Build, Workload, clear_folder};

pub(crate) fn optimise(job: &Job<'_>, source: Source<'_>) -> Result<Optimised> {
    if let Source::Files([folder]) = source
        && !gcda::files_in(folder, "gcda").is_empty()
    {
        let copy = job.scratch("counts.gcda")?;
        gcda::copy_folder(folder, &copy)?;
        return with_gcc(job, copy, source);
    }
    // Even without training this is built, since it tells which functions the compiler looks up.
    let raw = job.scratch("counts.gcda")?;
    let counting = job.build(
        "count",
        "building with counters",
        Purpose::Instrumented(&raw),
    )?;
    let inputs = match source {
        Source::Training(workload) => {
            train(job, &counting, workload, &raw)?;
            if counting.compiler == Compiler::Gcc {
                return with_gcc(job, raw, source);
            }
            vec![raw]
        }
        Source::Files(_) if counting.compiler == Compiler::Gcc => {
            return Err(Error::project(
                "this project is built with GCC, which cannot use LLVM's instrumentation profiles",
            ));
        }
        Source::Files(files) => files.to_vec(),
    };

    job.options.observer.step("making the profile");
    let (bytes, applied) = counts::profile_for(&counting, &inputs)?;
    job.check_applied(applied, source)?;
    let profile = job.scratch("counts.profdata")?;
    write_profile(&profile, &bytes)?;
    let build = job.build(
        "pgo-i",
        "building with the profile",
        Purpose::UsingCounts(&profile),
    )?;
    Ok(Optimised {
        method: Method::Instrument,
        build,
        applied,
        for_compiler: profile.clone(),
        anchors: Default::default(),
        profile,
    })
}

fn train(job: &Job<'_>, counting: &Build, workload: &Workload, raw: &Path) -> Result<()> {
    // This also drops what the programs that the build ran have counted.
    clear_folder(raw)?;
    let mut command = counting.command(workload);
    // With `%m` the runs of one program add to a few files, however many there are.
    command
        .env("LLVM_PROFILE_FILE", raw.join("%4m.profraw"))
        .env_remove("GCOV_PREFIX");
    job.start_training().run(&mut command)?;
    let mut files = fs::read_dir(raw).in_file(raw)?.flatten();
    if !files.any(|file| file.metadata().is_ok_and(|found| found.len() > 0)) {
        return Err(not_trained().into());
    }
    Ok(())
}

/// GCC's runtime has added up the runs already, and the compiler reads its files as they are.
fn with_gcc(job: &Job<'_>, profile: PathBuf, source: Source<'_>) -> Result<Optimised> {
    let build = job.build(
        "pgo-i",
        "building with the profile",
        Purpose::UsingCounts(&profile),
    )?;
    let applied = gcda::applied_share(&profile, &build.folder)?;
    job.check_applied(applied, source)?;
    Ok(Optimised {
        method: Method::Instrument,
        build,
        applied,
        for_compiler: profile.clone(),
        anchors: Default::default(),
        profile,
    })
}
