//! The two modes whose exit code is their answer: merging, and updating keys.

use anyhow::Result;
use compilation_profile::profman::{Baseline, Classpath, Thresholds, Verdict};
use compilation_profile::{Profile, Version};
use pgokit_cli::{Progress, input_error, usage_error, warn};

use super::source::{Source, is_same_file};
use super::{Args, Failure, OrExit};
use crate::files::blame;

const FORCED: u8 = 0;
const COMPILE: u8 = 1;
const TOO_LITTLE: u8 = 2;
const BAD_PROFILE: u8 = 3;
const IO_ERROR: u8 = 4;
const CANNOT_LOCK: u8 = 5;
const WRONG_KIND: u8 = 6;
const EMPTY: u8 = 7;

const KEYS_UPDATED: u8 = 0;
const NO_MATCH: u8 = 21;
const KEYS_COLLIDE: u8 = 22;
const CANNOT_SAVE: u8 = 23;
const CANNOT_LOAD: u8 = 24;

/// Fails if `profile` is a boot profile in an app merge, or the reverse.
fn expect_kind(source: &Source, profile: &Profile, boot: bool) -> Result<()> {
    match profile
        .version()
        .filter(|version| version.is_boot() != boot)
    {
        Some(_) if boot => Err(input_error(
            &source.name(),
            None,
            "an app profile, but --boot-image-merge was given",
        )),
        Some(_) => Err(input_error(
            &source.name(),
            None,
            "a boot profile, which needs --boot-image-merge",
        )),
        None => Ok(()),
    }
}

/// Reads one profile that is to be merged into `merged`.
fn current(
    source: &Source,
    file: &std::fs::File,
    merged: &Profile,
    boot: bool,
) -> Result<Profile, Failure> {
    let profile = source.read(file).or_exit(BAD_PROFILE)?;
    expect_kind(source, &profile, boot).or_exit(WRONG_KIND)?;
    match profile.version().zip(merged.version()) {
        Some((own, wanted)) if own != wanted => Err(input_error(
            &source.name(),
            None,
            format_args!("version {own}, not {wanted}"),
        ))
        .or_exit(BAD_PROFILE),
        _ => Ok(profile),
    }
}

pub(super) fn merge(args: &Args) -> Result<u8, Failure> {
    let reference = args.reference()?;
    let by_descriptor = args.reference_profile_file_fd.is_some();
    if !(if by_descriptor {
        args.profile_file.is_empty()
    } else {
        args.profile_file_fd.is_empty()
    }) {
        return Err(usage_error(
            "give the profiles and the reference all by name or all by descriptor",
        )
        .into());
    }
    let locations = args.locations()?;
    let apps = args.apps().or_exit(IO_ERROR)?;
    let classpath = super::classpath(&apps, &locations);

    let lock = reference.lock().or_exit(CANNOT_LOCK)?;
    let sources = args.profiles();
    // A file that cannot be opened outranks a bad one that comes before it.
    sources
        .iter()
        .filter(|source| source.path().is_some_and(|path| !path.exists()) && !by_descriptor)
        .try_for_each(|source| source.open().map(drop))
        .or_exit(CANNOT_LOCK)?;
    let mut merged = reference.read(&lock.0).or_exit(BAD_PROFILE)?;
    expect_kind(&reference, &merged, args.boot_image_merge).or_exit(BAD_PROFILE)?;
    classpath.filter(&mut merged);
    let baseline = Baseline::of(&merged);

    let progress = Progress::items("merging", sources.len() as u64);
    for source in &sources {
        progress.advance(1);
        // Waiting for our own lock would never end, and the reference has nothing to add to itself.
        if source.path().is_some_and(|path| path.is_file())
            && is_same_file(&source.open().or_exit(CANNOT_LOCK)?, &lock.0)
        {
            continue;
        }
        let locked = source.lock().or_exit(CANNOT_LOCK)?;
        match current(source, &locked.0, &merged, args.boot_image_merge) {
            Ok(mut profile) => {
                classpath.filter(&mut profile);
                merged
                    .merge(&profile)
                    .map_err(blame(&source.name()))
                    .or_exit(BAD_PROFILE)?;
            }
            Err(failure) if args.force_merge || args.force_merge_and_analyze => {
                warn(format_args!("skipped {:#}", failure.error))
            }
            Err(failure) => return Err(failure),
        }
    }

    let thresholds = match args.force_merge_and_analyze {
        true => Thresholds::Anything,
        false => Thresholds::Percent {
            methods: args.min_new_methods_percent_change,
            classes: args.min_new_classes_percent_change,
        },
    };
    let code = match baseline.judge(&merged, thresholds) {
        _ if args.force_merge => FORCED,
        Verdict::Compile => COMPILE,
        Verdict::Empty => return Ok(EMPTY),
        _ => return Ok(TOO_LITTLE),
    };
    reference
        .save(&with_version(merged, args.boot_image_merge))
        .or_exit(IO_ERROR)?;
    Ok(code)
}

/// profman writes a header even when all it read was files of no bytes.
fn with_version(profile: Profile, boot: bool) -> Profile {
    match profile.version() {
        Some(_) => profile,
        None => Profile::new(if boot { Version::V016 } else { Version::V015 }),
    }
}

pub(super) fn update_keys(args: &Args) -> Result<u8, Failure> {
    let Ok([source]) = <[Source; 1]>::try_from(args.profiles()) else {
        return Err(usage_error("give exactly one --profile-file or --profile-file-fd").into());
    };
    let (reference, locations) = (args.reference()?, args.locations()?);
    if locations.is_empty() {
        return Err(usage_error("--apk or --apk-fd is needed").into());
    }
    let mut profile = source
        .lock()
        .and_then(|locked| source.read(&locked.0))
        .or_exit(CANNOT_LOAD)?;
    let apps = args.apps()?;
    let classpath: Classpath<'_> = super::classpath(&apps, &locations);
    let all_found = classpath
        .update_keys(&mut profile)
        .map_err(blame(&source.name()))
        .or_exit(KEYS_COLLIDE)?;
    let _lock = reference
        .path()
        .is_some_and(|path| path.is_file())
        .then(|| reference.lock())
        .transpose()
        .or_exit(CANNOT_SAVE)?;
    reference
        .save(&with_version(profile, false))
        .or_exit(CANNOT_SAVE)?;
    if !all_found {
        warn(format_args!(
            "{} is empty, or has an entry that matches no dex",
            source.name().display()
        ));
    }
    Ok(if all_found { KEYS_UPDATED } else { NO_MATCH })
}
