//! The loop: build, train, rebuild, compare, and hand over the better program.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use pgokit_fs::{AtomicFile, FileKind, OutputGuard};

use crate::compare::{Comparison, Contender, compare};
use crate::elf::Code;
use crate::error::{Error, ErrorKind, InFile, Result};
use crate::event::Event;
use crate::flags::Purpose;
use crate::method::{self, Job, Optimised, Source, bolt, startup};
use crate::options::{Methods, Options};
use crate::outcome::{Candidate, Outcome, StartupPages};
use crate::project::{Build, Project, Workload, Workspace};
use crate::store::Store;

/// Builds `project` plainly and with a profile, times both, and gives the better program.
///
/// Only the profile folder and the options' output are written outside the work folder, and only
/// once all has gone well.
pub fn optimize(project: &Project, options: &Options) -> Result<Outcome> {
    let source = source_of_counts(options)?;
    let given_method = match source {
        Source::Files(files) => Some(method::of_files(files)?),
        Source::Training(_) => None,
    };
    let test = options.test.as_ref().or(options.train.as_ref());
    let bolt = options.bolt.then(|| prepare_bolt(options)).transpose()?;
    let traced_workload = options
        .startup
        .then(|| startup::workload(options))
        .transpose()?;
    check_output(options)?;
    let workspace = Workspace::open(project, options.work_folder.as_deref())?;
    let job = Job {
        workspace: &workspace,
        options,
    };

    let plain = job.build("plain", "building without a profile", Purpose::Plain)?;
    if let Some(test) = &options.test {
        plain.check_is_run_by(test)?;
    }
    let plain_code = Code::of(&plain)?;
    let store = store(&job);
    store.check(plain.name())?;
    if options.startup {
        startup::order_kind(&plain.binary)?;
    }
    let methods = match given_method {
        Some(method) => vec![method],
        None => method::choose(&job, &plain)?,
    };
    let mut builds = Vec::new();
    let mut all_traces = Vec::new();
    let mut candidates = Vec::new();
    for method in methods {
        let mut optimised = method::optimise(&job, method, source)?;
        if Code::of(&optimised.build)? == plain_code {
            return Err(ErrorKind::NotApplied.into());
        }
        if let Some((bolt, workload)) = &bolt {
            bolt::lay_out(&job, bolt, &optimised.build, workload)?;
        }
        let traces = traced_workload
            .map(|workload| startup::trace(&job, &optimised.build, workload))
            .transpose()?;
        let pages = traces
            .as_ref()
            .map(|traces| startup::reorder(&job, &mut optimised, traces))
            .transpose()?;
        let comparison = test
            .map(|test| time(&job, &plain, &optimised.build, test))
            .transpose()?;
        candidates.push(candidate(&optimised, pages, comparison)?);
        builds.push(optimised);
        all_traces.push(traces);
    }

    let merits = candidates
        .iter()
        .enumerate()
        .filter_map(|(index, candidate)| Some((index, candidate.merit()?)));
    let chosen = merits
        .max_by(|a, b| a.1.total_cmp(&b.1))
        .map(|(index, _)| index);
    let result = chosen.map_or(&plain, |index| &builds[index].build);
    let program = hand_over(result, options)?;
    // The profile of a slower build is not kept, or a later `rebuild` would hand that build over.
    let profile = chosen
        .map(|index| store.keep(plain.name(), &builds[index].profile))
        .transpose()?;
    if let Some(index) = chosen {
        store.keep_trace(plain.name(), all_traces[index].as_ref())?;
    }
    Ok(Outcome {
        program,
        libraries: result.libraries.clone(),
        candidates,
        chosen,
        plain_code_bytes: Some(plain_code.bytes),
        timed_training_input: options.train.is_some() && test == options.train.as_ref(),
        profile,
    })
}

/// Builds `project` with the profile that [`optimize`] kept, carried onto today's sources. It
/// trains and times nothing, and refuses options that ask for that.
pub fn rebuild(project: &Project, options: &Options) -> Result<Outcome> {
    let has_workload = options.train.is_some() || options.test.is_some();
    if has_workload
        || options.bolt
        || options.startup
        || options.methods != Methods::Automatic
        || !options.given_profiles.is_empty()
    {
        return Err(Error::project(
            "a rebuild takes no workload, method or other profile",
        ));
    }
    check_output(options)?;
    let workspace = Workspace::open(project, options.work_folder.as_deref())?;
    let job = Job {
        workspace: &workspace,
        options,
    };
    let store = store(&job);
    let kept = [store.find(workspace.program_name().as_deref())?];
    let traces = Store::trace_beside(&kept[0])?;
    let job = Job {
        workspace: &workspace,
        options: &options.clone().startup(traces.is_some()),
    };
    let mut optimised = method::optimise(&job, method::of_files(&kept)?, Source::Files(&kept))?;
    // Without a name the folder's only profile was taken, which may be another program's.
    let profile = store.find(Some(optimised.build.name()))?;
    let pages = traces
        .map(|traces| startup::reorder(&job, &mut optimised, &traces))
        .transpose()?;
    Ok(Outcome {
        program: hand_over(&optimised.build, options)?,
        libraries: optimised.build.libraries.clone(),
        candidates: vec![candidate(&optimised, pages, None)?],
        chosen: Some(0),
        plain_code_bytes: None,
        timed_training_input: false,
        profile: Some(profile),
    })
}

fn source_of_counts(options: &Options) -> Result<Source<'_>> {
    match (&options.train, &options.given_profiles[..]) {
        (Some(workload), []) => Ok(Source::Training(workload)),
        (None, []) => Err(Error::project(
            "there is nothing to train on; give a workload, or profiles",
        )),
        (None, files) if options.methods == Methods::Automatic => Ok(Source::Files(files)),
        _ => Err(Error::project(
            "profiles take the place of training, and choose the method",
        )),
    }
}

/// BOLT, and the workload that it is trained on.
fn prepare_bolt(options: &Options) -> Result<(PathBuf, &Workload)> {
    let workloads = || options.train.iter().chain(&options.test);
    let Some(workload) = workloads().next() else {
        return Err(Error::project(
            "BOLT needs a workload of its own to train on",
        ));
    };
    if workloads().any(Workload::runs_cargo) {
        return Err(Error::project(
            "cargo would replace BOLT's program with its own, so the workloads must run the program directly",
        ));
    }
    Ok((bolt::find()?, workload))
}

fn store(job: &Job<'_>) -> Store {
    let default = || job.workspace.root().join("pgo-profiles");
    Store {
        folder: job.options.profile_folder.clone().unwrap_or_else(default),
    }
}

fn check_output(options: &Options) -> Result<()> {
    let Some(output) = &options.output else {
        return Ok(());
    };
    let mut guard = OutputGuard::new();
    guard.inputs(&options.given_profiles).output(
        "the optimised program",
        Some(output),
        &[FileKind::Elf],
    );
    drop(guard.check().map_err(ErrorKind::Output)?);
    // In a project's folder, a file of no known kind is most likely a source.
    if output.metadata().is_ok_and(|file| file.len() > 0)
        && FileKind::of_file(output) != Some(FileKind::Elf)
    {
        return Err(Error::project(
            "this is no program, so it is not replaced by one; name another file",
        )
        .in_file(output));
    }
    Ok(())
}

fn time(job: &Job<'_>, plain: &Build, optimised: &Build, test: &Workload) -> Result<Comparison> {
    let observer = &job.options.observer;
    let is_cold = job.options.startup;
    observer.step(if is_cold {
        "timing cold starts of both builds"
    } else {
        "timing both builds"
    });
    let contender = |label: &str, build: &Build| {
        Contender::new(label, build.command(test))
            .own_folder(&build.folder)
            .cold_files(build.files().filter(|_| is_cold))
    };
    let mut options = job.options.compare;
    if test.is_test_harness() {
        options = options.check_output(false);
    }
    compare(
        &mut contender("the plain build", plain),
        &mut contender("the optimised build", optimised),
        &options,
        |speed_up| observer.tell(Event::Timed(speed_up)),
    )
}

fn candidate(
    optimised: &Optimised,
    startup: Option<StartupPages>,
    comparison: Option<Comparison>,
) -> Result<Candidate> {
    Ok(Candidate {
        method: optimised.method,
        program: optimised.build.binary.clone(),
        applied: optimised.applied,
        code_bytes: Code::of(&optimised.build)?.bytes,
        startup,
        comparison,
    })
}

fn hand_over(build: &Build, options: &Options) -> Result<PathBuf> {
    let Some(output) = &options.output else {
        return Ok(build.binary.clone());
    };
    copy_program(&build.binary, output).in_file(output)?;
    Ok(output.clone())
}

fn copy_program(from: &Path, to: &Path) -> io::Result<()> {
    let mut copy = AtomicFile::create(to)?;
    io::copy(&mut File::open(from)?, &mut copy)?;
    // A device such as /dev/null keeps its own mode.
    if copy.as_file().metadata()?.is_file() {
        copy.as_file()
            .set_permissions(fs::metadata(from)?.permissions())?;
    }
    copy.commit()
}
