//! The two jobs that update a file which savers and other profmans share.

use std::fs::File;

use compilation_profile::{Profile, Version};
use same_file::Handle;

use crate::classpath::{Classpath, KeyUpdate};
use crate::error::{Error, Result};
use crate::merge::{MergeOptions, MergeOutcome, ReferenceMerge};
use crate::source::Source;

/// The result of [`merge_files`].
#[derive(Debug)]
#[non_exhaustive]
pub struct MergedFiles {
    /// What to do next. The reference was written if this [keeps the
    /// result](MergeOutcome::keeps_result).
    pub outcome: MergeOutcome,
    /// What was wrong with each profile that a forced merge passed over.
    pub skipped: Vec<Error>,
}

fn is_same_file(a: &File, b: &File) -> bool {
    let handle = |file: &File| file.try_clone().and_then(Handle::from_file).ok();
    handle(a).is_some_and(|a| Some(a) == handle(b))
}

/// Merges `profiles` into `reference`, which must exist. It is locked throughout, and each of the
/// others while it is read.
pub fn merge_files(
    profiles: &[Source],
    reference: &Source,
    classpath: &Classpath<'_>,
    options: &MergeOptions,
) -> Result<MergedFiles> {
    let reference_lock = reference.lock().map_err(|error| reference.blame(error))?;
    // profman opens every file first, so one that is missing outranks a bad one before it.
    for source in profiles {
        if let Source::Path(path) = source {
            path.metadata().map_err(|error| source.blame(error))?;
        }
    }
    let old = reference.read_from(&reference_lock.0)?;
    let mut merge = ReferenceMerge::new(old, classpath, options.clone())
        .map_err(|error| reference.blame(error))?;

    let mut skipped = Vec::new();
    for (done, source) in (0..).zip(profiles) {
        options.progress.report(done, Some(profiles.len() as u64));
        // Waiting for our own lock would never end, and the reference has nothing to add to itself.
        if source.is_regular_file()
            && source
                .open()
                .is_ok_and(|file| is_same_file(&file, &reference_lock.0))
        {
            continue;
        }
        let lock = source.lock().map_err(|error| source.blame(error))?;
        match read_current(source, &lock.0, &merge) {
            Ok(Some(profile)) => merge.add(profile).map_err(|error| source.blame(error))?,
            Ok(None) => {}
            Err(error) if options.force.is_some() => skipped.push(error),
            Err(error) => return Err(error),
        }
    }

    let (outcome, merged) = merge.finish();
    if outcome.keeps_result() {
        reference.save(&merged)?;
    }
    Ok(MergedFiles { outcome, skipped })
}

fn read_current(
    source: &Source,
    file: &File,
    merge: &ReferenceMerge<'_>,
) -> Result<Option<Profile>> {
    let profile = source.read_from(file)?;
    if let Some(profile) = &profile {
        merge.check(profile).map_err(|error| source.blame(error))?;
    }
    Ok(profile)
}

/// Copies the profile in `source` to `reference`, through [`Classpath::update_keys`]. It is written
/// even if the answer is [`KeyUpdate::NoMatch`].
pub fn copy_and_update_keys(
    source: &Source,
    reference: &Source,
    classpath: &Classpath<'_>,
) -> Result<KeyUpdate> {
    let source_lock = source.lock().map_err(|error| source.blame(error))?;
    let mut profile = source
        .read_from(&source_lock.0)?
        .unwrap_or_else(|| Profile::new(Version::V015));
    profile
        .check_sections()
        .map_err(|error| source.blame(error))?;
    let update = classpath
        .update_keys(&mut profile)
        .map_err(|error| source.blame(error))?;

    // A file that is updated in place stays locked, so that no saver's write comes in between.
    let is_other_file = reference.is_regular_file()
        && reference
            .open()
            .is_ok_and(|file| !is_same_file(&source_lock.0, &file));
    let _lock = if is_other_file {
        drop(source_lock);
        reference
            .lock()
            .map_err(|error| reference.unwritable(error))?
    } else {
        source_lock
    };
    reference.save(&profile)?;
    Ok(update)
}
