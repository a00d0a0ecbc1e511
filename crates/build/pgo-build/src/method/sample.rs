//! Optimising with samples.

use std::fs::File;
use std::path::{Path, PathBuf};

use pgokit_fs::FileKind;
use sample_profgen::address_profile::{Finding, Survey};
use sample_profgen::pgokit_binary::{Binary, Image, Images};
use sample_profgen::sample_profile::{Format, Profile, WriteOptions};
use sample_profgen::{Anchors, Generated, pgokit_perf};

use super::job::{Job, Optimised, Source, write_profile};
use crate::error::{Error, InFile, Result};
use crate::flags::{Compiler, Purpose};
use crate::options::Method;
use crate::project::{Build, Workload};

pub(crate) fn optimise(job: &Job<'_>, source: Source<'_>) -> Result<Optimised> {
    let mut options = sample_profgen::Options::new();
    let mut profiles = match source {
        Source::Training(_) => Vec::new(),
        Source::Files(files) => read_all(files, &options)?,
    };
    // Training uses lines, since probes would tie the kept profile to each function's flow graph.
    let anchors = profiles.first().map_or(Anchors::Lines, Anchors::of);
    // Even without training this is built, since profiles are carried onto its lines.
    let sampled = job.build(
        "lines",
        "building with line tables",
        Purpose::Sampled(anchors),
    )?;
    let is_gcc = sampled.compiler == Compiler::Gcc;
    if is_gcc {
        options = options.for_gcc();
    }
    match source {
        Source::Training(workload) => profiles.push(record(job, &sampled, workload, &options)?),
        Source::Files(files) if is_gcc => profiles = read_all(files, &options)?,
        Source::Files(_) => {}
    }

    job.options.observer.step("making the profile");
    let (profile, format, applied) = carry_all(&profiles, &sampled)?;
    job.check_applied(applied, source)?;
    let kept = job.scratch("samples.prof")?;
    write(&profile, &kept, &WriteOptions::new(Format::Extbinary))?;
    let mut for_compiler = kept.clone();
    if format != Format::Extbinary {
        for_compiler = job.scratch("samples.afdo")?;
        write(&profile, &for_compiler, &WriteOptions::new(format))?;
    }
    let build = job.build(
        "pgo-s",
        "building with the profile",
        Purpose::UsingSamples(&for_compiler, anchors),
    )?;
    Ok(Optimised {
        method: Method::Sample,
        build,
        applied,
        profile: kept,
        for_compiler,
        anchors,
    })
}

fn write(profile: &Profile, path: &Path, options: &WriteOptions) -> Result<()> {
    let mut bytes = Vec::new();
    profile.write(&mut bytes, options).map_err(Error::profile)?;
    write_profile(path, &bytes)
}

fn parse<'a>(path: &Path, images: &'a Images) -> Result<Binary<'a>> {
    let image = Image::open(path).map_err(Error::profile)?;
    Binary::parse(images.keep(image))
        .map_err(Error::profile)
        .in_file(path)
}

/// The sum of `profiles` for `build`, the format that its compiler reads, and the share that applies.
/// Each is carried by itself, since they may come from different builds.
fn carry_all(profiles: &[Profile], build: &Build) -> Result<(Profile, Format, f64)> {
    let images = Images::new();
    let mut binaries = build
        .files()
        .map(|path| parse(path, &images))
        .collect::<Result<Vec<_>>>()?;
    let mut sum: Option<Profile> = None;
    let mut format = Format::Extbinary;
    let mut samples = 0.0;
    let mut matched = 0.0;
    for profile in profiles {
        let carried = sample_profgen::carry(profile, &mut binaries).map_err(Error::profile)?;
        format = carried.toolchain.format();
        samples += carried.after.samples as f64;
        matched += carried.after.matched_samples as f64;
        match &mut sum {
            Some(sum) => drop(sum.add(&carried.profile).map_err(Error::profile)?),
            None => sum = Some(carried.profile),
        }
    }
    let mut sum =
        sum.ok_or_else(|| Error::project("none of the files is a profile or a recording"))?;
    sum.fit_weights();
    Ok((sum, format, matched / samples.max(1.0)))
}

/// Reads sample profiles, and recordings of the programs among `files`.
fn read_all(files: &[PathBuf], options: &sample_profgen::Options) -> Result<Vec<Profile>> {
    let programs: Vec<&PathBuf> = files
        .iter()
        .filter(|path| FileKind::of_file(path) == Some(FileKind::Elf))
        .collect();
    let mut profiles = Vec::new();
    for path in files.iter().filter(|path| !programs.contains(path)) {
        if FileKind::of_file(path) != Some(FileKind::PerfData) {
            let profile = Profile::read(File::open(path).in_file(path)?);
            profiles.push(profile.map_err(Error::profile).in_file(path)?);
            continue;
        }
        let images = Images::new();
        let mut survey = if programs.is_empty() {
            Survey::discover(&images, Image::open, &options.counting())
        } else {
            let named = programs
                .iter()
                .map(|&program| Ok((program.clone(), parse(program, &images)?)));
            Survey::of(named.collect::<Result<_>>()?, &options.counting())
        };
        let recording = pgokit_fs::read(path).in_file(path)?;
        pgokit_perf::data::read(&recording, |event| survey.add(event))
            .map_err(Error::profile)
            .in_file(path)?;
        profiles.push(generate(survey.finish(), options).in_file(path)?.profile);
    }
    Ok(profiles)
}

fn generate(findings: Vec<Finding<'_>>, options: &sample_profgen::Options) -> Result<Generated> {
    sample_profgen::combine(findings, options)
        .result
        .map_err(Error::profile)
}

#[cfg(target_os = "linux")]
fn record(
    job: &Job<'_>,
    sampled: &Build,
    workload: &Workload,
    options: &sample_profgen::Options,
) -> Result<Profile> {
    /// Nobody waits on a training run's answers, so it can afford dense samples and traces.
    const OVERHEAD_PERCENT: f64 = 25.0;
    let training = job.start_training();
    let mut command = sampled.command(workload);
    training.redirect(&mut command)?;
    let images = Images::new();
    let mut survey = Survey::discover(&images, Image::open, &options.counting());
    let recording = pgokit_record::Options::new().overhead(OVERHEAD_PERCENT);
    let session = pgokit_record::Session::spawn(command, &recording).map_err(Error::profile)?;
    let outcome = session
        .run(|event| survey.add(event))
        .map_err(Error::profile)?;
    if let Some(status) = outcome.status {
        training.check(status)?;
    }
    // The shell, the build system and the system's libraries are not the project's code.
    let mut findings = survey.finish();
    findings.retain(|finding| finding.path.starts_with(&sampled.folder));
    if findings.is_empty() {
        return Err(super::job::not_trained().into());
    }
    Ok(generate(findings, options)?.profile)
}

#[cfg(not(target_os = "linux"))]
fn record(_: &Job<'_>, _: &Build, _: &Workload, _: &sample_profgen::Options) -> Result<Profile> {
    Err(Error::project("recording needs Linux"))
}

/// Why programs cannot be sampled here, if they cannot.
pub(crate) fn obstacle() -> Option<String> {
    #[cfg(target_os = "linux")]
    {
        let session = pgokit_record::Session::spawn(
            std::process::Command::new("true"),
            &pgokit_record::Options::new(),
        );
        session
            .and_then(|session| session.run(|_| {}))
            .err()
            .map(|error| error.to_string())
    }
    #[cfg(not(target_os = "linux"))]
    Some("recording needs Linux".to_owned())
}
