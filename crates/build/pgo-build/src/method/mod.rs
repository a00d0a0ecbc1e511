//! The ways from a project to an optimised build.

pub(crate) mod bolt;
mod counts;
pub(crate) mod gcda;
mod instrument;
mod job;
mod sample;
pub(crate) mod startup;

use std::path::PathBuf;

use pgokit_fs::FileKind;

pub(crate) use self::job::{Job, Optimised, Source};
use crate::error::{Error, ErrorKind, InFile, Result};
use crate::options::{Method, Methods};
use crate::project::{Build, Workspace};

pub(crate) fn optimise(job: &Job<'_>, method: Method, source: Source<'_>) -> Result<Optimised> {
    match method {
        Method::Instrument => instrument::optimise(job, source),
        Method::Sample => sample::optimise(job, source),
    }
}

/// The methods to train with, given the compiler of the `plain` build. It says which, and why.
pub(crate) fn choose(job: &Job<'_>, plain: &Build) -> Result<Vec<Method>> {
    let note = |text: &str| job.options.observer.note(text);
    let no_runtime = || ErrorKind::MissingTool {
        tool: "the compiler's profiling runtime".to_owned(),
        remedy: "install it (for Debian's clang N, libclang-rt-N-dev)",
    };
    let methods = job.options.methods;
    if methods == Methods::Only(Method::Sample) {
        return Ok(vec![Method::Sample]);
    }
    let mut chosen = Vec::new();
    if Workspace::can_instrument(plain) {
        chosen.push(Method::Instrument);
        if methods == Methods::Automatic {
            note("method: instrument, which gains the most and needs no special rights");
        }
        if methods != Methods::All {
            return Ok(chosen);
        }
    } else if methods == Methods::Only(Method::Instrument) {
        return Err(no_runtime().into());
    }
    match sample::obstacle() {
        None if chosen.is_empty() => note(&format!("method: sample, since {}", no_runtime())),
        None => {}
        Some(_) if chosen.is_empty() => return Err(no_runtime().into()),
        Some(obstacle) => {
            note(&format!("not trying the method sample: {obstacle}"));
            return Ok(chosen);
        }
    }
    chosen.push(Method::Sample);
    Ok(chosen)
}

/// The method that `files` are for.
pub(crate) fn of_files(files: &[PathBuf]) -> Result<Method> {
    let mut methods = Vec::new();
    for path in files {
        let is_folder = path.metadata().in_file(path)?.is_dir();
        methods.push(match FileKind::of_file(path) {
            _ if is_folder => Method::Instrument,
            Some(FileKind::InstrProfile) => Method::Instrument,
            Some(FileKind::SampleProfile | FileKind::PerfData | FileKind::Elf) => Method::Sample,
            _ => {
                return Err(Error::project(
                    "this is no profile, perf recording or recorded program",
                )
                .in_file(path));
            }
        });
    }
    methods.dedup();
    match methods[..] {
        [method] => Ok(method),
        _ => Err(Error::project(
            "a build can use instrumentation profiles or samples, but not both",
        )),
    }
}
