//! The passes that make up a merge.

use pgokit_fs::FailureMode;

use super::census::Build;
use super::input::{InputIter, Inputs};
use super::options::MergeOptions;
use super::partial::Partial;
use super::pass::{Admit, ListReader, Pass};
use super::skipped::Skipped;
use super::union::{Counting, UnitedMetadata};
use crate::error::{Error, ErrorKind, Result};
use crate::metadata::Metadata;
use crate::model::profile::Profile;

/// The result of a merge.
#[derive(Debug)]
#[non_exhaustive]
pub struct Merged {
    /// The union, with its entries in the order of their APK. It is `None` if no input held a
    /// profile, so that there is no version to give it.
    pub profile: Option<Profile>,
    /// The union of the metadata that came with the profiles, unless it disagrees.
    pub metadata: Option<Metadata>,
    /// How many profiles went into the union.
    pub devices: u64,
    /// How many inputs listed no dex. They belong to no build and do not count as devices.
    pub empty: u64,
    /// The inputs that were passed over.
    pub skipped: Skipped,
    /// Methods that too few devices used.
    pub rare_methods: u64,
    /// Classes that too few devices used.
    pub rare_classes: u64,
}

/// Unites the profiles of `inputs`.
///
/// # Errors
/// The error's path is the first input in the list that is at fault. If the inputs are from
/// several builds and no APK was given, none is to blame: the error lists the builds.
pub fn merge(inputs: &(impl Inputs + ?Sized), options: &MergeOptions) -> Result<Merged> {
    let counting = match options.min_percent {
        Some(_) => Counting::On,
        None => Counting::Off,
    };
    let mut reader = ListReader::new(options, counting);
    let list = || inputs.inputs();
    let pass = match options.failure_mode {
        FailureMode::All | FailureMode::Warn => unite_commonest_build(&reader, list, options)?,
        FailureMode::Any => match reader.run(list, Admit::All) {
            Err(error)
                if error.kind() == ErrorKind::DexMismatch && options.wanted.allows_anything() =>
            {
                reader.failure_mode = FailureMode::All;
                return Err(list_builds(&reader, list).unwrap_or(error));
            }
            result => result?,
        },
    };

    let mut merged = Merged {
        profile: pass.blank_version.map(Profile::new),
        metadata: None,
        devices: 0,
        empty: pass.empty,
        skipped: pass.skipped,
        rare_methods: 0,
        rare_classes: 0,
    };
    if let Some(mut union) = pass.union {
        if let Some(percent) = options.min_percent {
            let dropped = union.drop_rare(percent.of(union.devices));
            merged.rare_methods = dropped.methods;
            merged.rare_classes = dropped.classes;
        }
        union.sort();
        merged.devices = union.devices;
        merged.profile = Some(union.profile);
        if let UnitedMetadata::Agreed(metadata) = union.metadata {
            merged.metadata = Some(metadata);
        }
    }
    if options.failure_mode == FailureMode::Warn {
        return Ok(merged);
    }
    if merged.devices == 0 && merged.skipped.total() > 0 {
        return Err(Error::new(
            ErrorKind::NoMatch,
            format!("no input is usable: {}", merged.skipped),
        ));
    }
    if merged.devices == 0 && merged.empty == 0 {
        return Err(Error::new(
            ErrorKind::NoMatch,
            "there are no profiles to merge",
        ));
    }
    Ok(merged)
}

/// Guesses the commonest build from the first few inputs, which usually spares a second pass.
fn unite_commonest_build<'i>(
    reader: &ListReader<'_>,
    list: impl Fn() -> InputIter<'i>,
    options: &MergeOptions,
) -> Result<Pass> {
    const SAMPLE_SIZE: usize = 32;
    let wanted = &options.wanted;
    let sample = reader.run(
        || Box::new(list().take(SAMPLE_SIZE)),
        Admit::Only(&Build::default()),
    )?;
    let guess = sample.census.commonest(wanted);
    let mut pass = reader.run(&list, Admit::Only(&guess))?;
    let build = pass.census.commonest(wanted);
    if !pass.census.admits_alike(&guess, &build, wanted) {
        drop(pass);
        pass = reader.run(&list, Admit::Only(&build))?;
    }
    if pass.lacks_required_input
        && let Some(path) = &options.output
    {
        let reason = "it is from another build or version than the one that is kept, so what it holds would be lost";
        return Err(Error::new(ErrorKind::DexMismatch, reason).in_file(path));
    }
    pass.census.count_refused(&build, wanted, &mut pass.skipped);
    Ok(pass)
}

/// The error that names each build among the inputs.
fn list_builds<'i>(reader: &ListReader<'_>, list: impl Fn() -> InputIter<'i>) -> Option<Error> {
    let pass = reader.run(list, Admit::Only(&Build::default())).ok()?;
    Some(Error::new(
        ErrorKind::DexMismatch,
        pass.census.describe_builds()?,
    ))
}

/// Merges part of a list without deciding anything: builds stay apart and uses stay counted,
/// whatever APK and threshold the options have. Merging the partial results in list order then
/// equals merging the whole list.
pub fn merge_partial(inputs: &(impl Inputs + ?Sized), options: &MergeOptions) -> Result<Partial> {
    let pass = ListReader::new(options, Counting::On).run(|| inputs.inputs(), Admit::Apart)?;
    let mut unions = Vec::new();
    for (first, union) in pass.apart.into_values() {
        if let Some(mut union) = union {
            union.sort();
            unions.push((first, union));
        }
    }
    unions.sort_by_key(|(first, _)| first.order);
    Ok(Partial {
        unions,
        skipped: pass.skipped,
        empty: pass.empty,
    })
}
