//! Running each of profman's modes.

use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use art_profman::{
    BootImage, BootImageOptions, Classpath, Created, KeyUpdate, MergeOptions, ProfileKind,
    RuleLines, Source,
};
use pgokit_cli::{Progress, Tool, library_error, read_text, warn, write_output, write_stdout};

use super::flags::OutputType;
use super::job::Mode;
use crate::input::blame;
use crate::text::count;

pub(super) fn run(mode: Mode, classpath: &Classpath<'_>) -> Result<u8> {
    match mode {
        Mode::Merge {
            profiles,
            reference,
            options,
        } => return Ok(merge(&profiles, &reference, classpath, options)),
        Mode::UpdateKeys { profile, reference } => {
            return Ok(update_keys(&profile, &reference, classpath));
        }
        Mode::TestProfile { output, options } => {
            let profile = classpath
                .generate_test_profile(&options)
                .map_err(blame(&output))?;
            Source::Path(output).save(&profile).map_err(in_own_file)?;
        }
        Mode::Dump {
            as_rules: true,
            profiles,
            reference,
            descriptor,
        } => {
            let mut lines = RuleLines::new(classpath);
            for source in profiles.iter().chain(&reference) {
                lines.add(&source.read_profile().map_err(in_own_file)?);
            }
            write_dump(descriptor, |out| lines.write(out))?;
        }
        Mode::Dump {
            as_rules: false,
            profiles,
            reference,
            descriptor,
        } => {
            // All are read before anything is written, so that a bad one leaves no half of a dump.
            let read = |source: &Source| source.read_profile().map_err(in_own_file);
            let profiles: Vec<_> = profiles.iter().map(read).collect::<Result<_>>()?;
            let reference = reference.as_ref().map(read).transpose()?;
            write_dump(descriptor, |out| {
                classpath.write_dump(&profiles, reference.as_ref(), out)
            })?;
        }
        Mode::Create {
            rules,
            reference,
            output_type,
        } => create(&rules, &reference, output_type, classpath)?,
        Mode::BootImage {
            profiles,
            options,
            profile_path,
            preloaded_path,
        } => {
            boot_image(
                &profiles,
                options,
                &profile_path,
                preloaded_path.as_deref(),
                classpath,
            )?;
        }
    }
    Ok(0)
}

/// An error that names its file.
fn in_own_file(error: art_profman::Error) -> anyhow::Error {
    library_error(Path::new(""), &error)
}

/// Prints an error that has an exit code of its own, and returns that.
pub(super) fn fail(error: &art_profman::Error, code: u8) -> u8 {
    Tool::new("artprof").finish(Err(library_error(Path::new(""), error)));
    code
}

fn merge(
    profiles: &[Source],
    reference: &Source,
    classpath: &Classpath<'_>,
    options: MergeOptions,
) -> u8 {
    let progress = Progress::items("merging", profiles.len() as u64);
    let merged = art_profman::merge_files(
        profiles,
        reference,
        classpath,
        &options.progress(progress.callback()),
    );
    drop(progress);
    match merged {
        Ok(merged) => {
            for error in merged.skipped {
                warn(format_args!("skipped {error}"));
            }
            merged.outcome.exit_code()
        }
        Err(error) => fail(&error, error.merge_exit_code()),
    }
}

fn update_keys(profile: &Source, reference: &Source, classpath: &Classpath<'_>) -> u8 {
    match art_profman::copy_and_update_keys(profile, reference, classpath) {
        Ok(update) => {
            if update == KeyUpdate::NoMatch {
                let name = profile.name();
                warn(format_args!(
                    "{} has no hot method and no class, or an entry that matches no dex",
                    name.display()
                ));
            }
            update.exit_code()
        }
        Err(error) => fail(&error, error.key_update_exit_code()),
    }
}

fn write_dump(
    descriptor: Option<i32>,
    write: impl FnOnce(&mut dyn Write) -> std::io::Result<()>,
) -> Result<()> {
    let Some(descriptor) = descriptor else {
        return write_stdout(|out| Ok(write(out)?));
    };
    let attempt = || {
        let mut out = BufWriter::new(pgokit_fs::duplicate_descriptor(descriptor)?);
        write(&mut out)?;
        out.flush()
    };
    attempt().with_context(|| format!("cannot write to descriptor {descriptor}"))
}

fn create(
    rules_path: &Path,
    reference: &Source,
    output_type: OutputType,
    classpath: &Classpath<'_>,
) -> Result<()> {
    let rules = read_text(rules_path)?;
    let kind = match output_type {
        OutputType::App => ProfileKind::App,
        OutputType::Boot => ProfileKind::Boot,
        OutputType::Bprof => {
            let created = classpath.create_method_order(&rules);
            warn_of_skipped(rules_path, &created);
            return reference.write(&created.output).map_err(in_own_file);
        }
    };
    let created = classpath
        .create_profile(&rules, kind)
        .map_err(blame(rules_path))?;
    warn_of_skipped(rules_path, &created);
    reference.save(&created.output).map_err(in_own_file)
}

fn warn_of_skipped<T>(path: &Path, created: &Created<T>) {
    for error in &created.examples {
        warn(library_error(path, error));
    }
    if created.skipped > created.examples.len() {
        warn(format_args!(
            "{}: skipped {} in all",
            path.display(),
            count(created.skipped, "line")
        ));
    }
}

fn boot_image(
    profiles: &[Source],
    options: BootImageOptions,
    profile_path: &Path,
    preloaded_path: Option<&Path>,
    classpath: &Classpath<'_>,
) -> Result<()> {
    ensure!(
        !classpath.is_empty(),
        "the boot image's dex files are needed: give --apk"
    );
    let mut image = BootImage::new(classpath, options);
    let progress = Progress::items("counting", profiles.len() as u64);
    for source in profiles {
        let profile = source.read_profile().map_err(in_own_file)?;
        image.add(&profile).map_err(blame(&source.name()))?;
        progress.advance(1);
    }
    let lists = image.finish();
    // Neither file is replaced until both are written.
    write_output(profile_path, |out| {
        lists.write_profile(&mut *out)?;
        out.flush()?;
        if let Some(path) = preloaded_path {
            write_output(path, |out| Ok(lists.write_preloaded_classes(out)?))?;
        }
        Ok(())
    })
}
