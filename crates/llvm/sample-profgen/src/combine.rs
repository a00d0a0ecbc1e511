//! One profile for all the binaries of a program. A compiler looks functions up by name, so the
//! same file serves the build of each.

use std::path::{Path, PathBuf};

use address_profile::{AddressProfile, Finding};

use crate::{Counts, Error, ErrorKind, Generated, Options, Warning};

/// What became of one file's samples.
#[derive(Debug)]
#[non_exhaustive]
pub struct FileShare {
    /// The file.
    pub path: PathBuf,
    /// How many samples lie in it.
    pub samples: u64,
    /// Whether the caller named it.
    pub is_named: bool,
    /// Why it is not in the profile, if it is not.
    pub left_out: Option<Error>,
}

/// The profile of several binaries.
#[derive(Debug)]
#[non_exhaustive]
pub struct Combined {
    /// The files that have samples, heaviest first.
    pub files: Vec<FileShare>,
    /// The profile, or why there is none. An error has the path of the binary at fault, if one is.
    pub result: Result<Generated, Error>,
}

/// Makes one profile of what a [`Survey`](address_profile::Survey) found.
///
/// A file that cannot be profiled is left out. If it was named that is an error, unless it merely
/// has no samples while another has.
pub fn combine(findings: Vec<Finding<'_>>, options: &Options) -> Combined {
    // A library whose callers are all outside it has no contexts, yet must be of the others' kind.
    let mut profiles = findings.iter().flat_map(|finding| &finding.profile);
    let has_contexts = profiles.any(AddressProfile::has_contexts);
    let mut files = Vec::new();
    let mut sum: Option<Generated> = None;
    let mut failure = None;
    for finding in findings {
        let path = finding.path;
        let generate = || Counts::group(finding.profile?, has_contexts, options)?.into_part();
        let added = generate().and_then(|generated| match &mut sum {
            Some(sum) => add(sum, generated, &path),
            None => {
                sum = Some(generated);
                Ok(())
            }
        });
        let left_out = match added {
            Err(error) if finding.is_named && !(sum.is_some() && is_unsampled(&error)) => {
                failure.get_or_insert(error.in_file(path));
                continue;
            }
            added => added.err(),
        };
        files.push(FileShare {
            path,
            samples: finding.samples,
            is_named: finding.is_named,
            left_out,
        });
    }
    let result = match (failure, sum) {
        (Some(error), _) => Err(error),
        (None, Some(sum)) => Ok(sum.fit_weights(options)),
        (None, None) if files.is_empty() => Err(Error::no_samples()),
        (None, None) => Err(ErrorKind::NoBinary.into()),
    };
    Combined { files, result }
}

fn is_unsampled(error: &Error) -> bool {
    matches!(
        error.kind(),
        ErrorKind::Counting(address_profile::ErrorKind::NothingHit { .. })
    )
}

fn add(sum: &mut Generated, mut part: Generated, path: &Path) -> Result<(), Error> {
    if part.usage.source != sum.usage.source {
        let cause = "only one of them has branch records".to_owned();
        return Err(ErrorKind::OtherKind(cause).into());
    }
    let mut namesakes = Vec::new();
    part.profile.retain(|function| {
        let Some((name, _)) = function.frames().next() else {
            return true;
        };
        let theirs = sum.fingerprints.get(&name.guid());
        let ours = part.fingerprints.get(&name.guid());
        let differs = theirs.is_some() && ours.is_some() && theirs != ours;
        if differs && !namesakes.contains(&name.to_string()) {
            namesakes.push(name.to_string());
        }
        !differs
    });
    let added = sum.profile.add(&part.profile);
    added.map_err(|error| ErrorKind::OtherKind(error.to_string()))?;
    sum.usage.include(&part.usage);
    sum.has_stacks |= part.has_stacks;
    sum.warnings.extend(part.warnings);
    if let Some(example) = namesakes.first() {
        sum.warnings.push(Warning::Namesakes {
            binary: path.to_owned(),
            count: namesakes.len(),
            example: example.clone(),
        });
    }
    for (guid, fingerprint) in part.fingerprints {
        sum.fingerprints.entry(guid).or_insert(fingerprint);
    }
    Ok(())
}
