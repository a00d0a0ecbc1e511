//! Whether the profile that an APK or app bundle ships will be used.

use std::io::{Read, Seek};

use dex_index::{App, AppKind, Archive};

use crate::archive::{IN_APK, IN_BUNDLE, read_metadata, read_profile};
use crate::codec::Decoder;
use crate::error::Result;
use crate::{Dex, DexId, ErrorKind, Escaped, Key, Profile, Transcoder, Version};

/// How one check came out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Status {
    /// All is well.
    Pass,
    /// Some devices will not use the profile.
    Warning,
    /// The profile, or part of it, will not be used.
    Failure,
}

/// The outcome of one check.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Finding {
    /// `present`, `stored`, `readable`, `version`, `size`, `content`, `checksum` or `metadata`.
    pub check: &'static str,
    /// How it came out.
    pub status: Status,
    /// What was found.
    pub detail: String,
}

#[derive(Default)]
struct Findings(Vec<Finding>);

impl Findings {
    fn add(&mut self, check: &'static str, status: Status, detail: impl Into<String>) {
        self.0.push(Finding {
            check,
            status,
            detail: detail.into(),
        });
    }
}

/// Checks the baseline profile of an APK or app bundle. Checks that an earlier failure makes
/// pointless are left out.
///
/// # Errors
/// Only if the zip or its code cannot be read. A bad profile is a finding.
pub fn inspect(reader: impl Read + Seek) -> Result<Vec<Finding>> {
    let mut archive = Archive::new(reader)?;
    let app = App::from_archive(&mut archive)?;
    let is_bundle = app.kind() == AppKind::Bundle;
    let name = if is_bundle { IN_BUNDLE } else { IN_APK };
    let metadata_name = format!("{name}m");
    let mut findings = Findings::default();
    if !archive.contains(name) {
        findings.add("present", Status::Failure, format!("there is no {name}"));
        return Ok(findings.0);
    }
    findings.add("present", Status::Pass, name);

    let deflated: Vec<_> = [name, &metadata_name]
        .into_iter()
        .filter(|name| archive.contains(name) && !archive.is_stored(name))
        .collect();
    match deflated.as_slice() {
        _ if is_bundle => findings.add(
            "stored",
            Status::Pass,
            "not required in a bundle; check the APKs built from it",
        ),
        [] => findings.add("stored", Status::Pass, "not compressed"),
        names => findings.add(
            "stored",
            Status::Failure,
            format!(
                "deflated, so the installer cannot open it: {}",
                names.join(", ")
            ),
        ),
    }

    let mut decoder = Decoder::new();
    let file = match read_profile(&mut decoder, &mut archive, name) {
        Ok(file) => file,
        Err(error) => {
            let check = match error.kind() {
                ErrorKind::Limit => "size",
                ErrorKind::UnknownVersion => "version",
                _ => "readable",
            };
            findings.add(check, Status::Failure, error.to_string());
            return Ok(findings.0);
        }
    };
    let size = file.inflated_size();
    let (profile, _) = file.into_parts()?;
    match profile.version().unwrap_or(Version::V010) {
        Version::V010 => findings.add("version", Status::Pass, "010"),
        other => findings.add(
            "version",
            Status::Failure,
            format!("{other}, but an app must ship 010, whatever the device"),
        ),
    }
    findings.add(
        "size",
        Status::Pass,
        format!(
            "{size} of at most {} inflated bytes",
            Version::V010.size_limit()
        ),
    );
    if profile.is_empty() {
        findings.add(
            "content",
            Status::Failure,
            "it has no methods and no classes",
        );
    } else {
        findings.add(
            "content",
            Status::Pass,
            format!(
                "{} hot methods, {} classes",
                profile.count_hot_methods(),
                profile.count_classes()
            ),
        );
    }
    for entry in profile.dexes() {
        let (status, detail) = check_entry(entry, &app);
        findings.add(
            "checksum",
            status,
            format!("{}: {detail}", Escaped(entry.key())),
        );
    }
    let (status, detail) = match read_metadata(&mut decoder, &mut archive, &metadata_name) {
        Ok(Some(metadata)) => check_metadata(profile, &metadata, &app),
        Ok(None) => (
            Status::Warning,
            format!("there is no {metadata_name}, which Android 7 and Android 12 and later need"),
        ),
        Err(error) => (Status::Failure, error.to_string()),
    };
    findings.add("metadata", status, detail);
    Ok(findings.0)
}

fn check_entry(entry: Dex<'_>, app: &App) -> (Status, String) {
    let wanted = entry.fingerprint();
    let same_dex = |file: &&dex_index::AppDex| DexId::of(file).fingerprint.agrees_with(&wanted);
    let number = Key::parse(entry.key()).number() as usize;
    let in_place = number.checked_sub(1).and_then(|at| app.dexes().get(at));
    let elsewhere = app.dexes().iter().find(same_dex);
    match (
        in_place,
        elsewhere.map(|file| (file.name(), file.feature())),
    ) {
        (Some(file), _) if same_dex(&file) => {
            (Status::Pass, format!("{:08x} matches", wanted.checksum))
        }
        (_, Some((_, Some(feature)))) => (
            Status::Pass,
            format!(
                "{:08x} matches a dex of the module {feature}",
                wanted.checksum
            ),
        ),
        (_, Some((name, None))) => (
            Status::Failure,
            format!(
                "{:08x} is the checksum of {name}: the dex files were reordered",
                wanted.checksum
            ),
        ),
        (Some(file), None) if file.checksum() == wanted.checksum => (
            Status::Failure,
            "the checksum matches but the number of ids does not".to_owned(),
        ),
        (Some(file), None) => {
            let detail = format!(
                "the profile has {:08x} and the dex {:08x}: the code changed after the profile was built",
                wanted.checksum,
                file.checksum()
            );
            (Status::Failure, detail)
        }
        (None, None) => (Status::Failure, "the app has no such dex".to_owned()),
    }
}

/// Tries the conversion that the installer makes on current devices.
fn check_metadata(profile: Profile, metadata: &crate::Metadata, app: &App) -> (Status, String) {
    if !metadata.has_type_ids {
        return (
            Status::Warning,
            "version 001, but Android 12 and later need 002".to_owned(),
        );
    }
    let converted = match Transcoder::new(Version::V015)
        .metadata(Some(metadata))
        .run(profile)
    {
        Ok((converted, _)) => converted,
        Err(error) => return (Status::Failure, error.to_string()),
    };
    for (entry, file) in converted
        .dexes()
        .flat_map(|entry| app.dexes().iter().map(move |file| (entry, file)))
    {
        let (stated, actual) = (
            entry.fingerprint().type_ids.unwrap_or(0),
            file.dex().type_count(),
        );
        if entry.fingerprint().checksum == file.checksum() && stated != actual {
            return (
                Status::Failure,
                format!(
                    "it gives {} {stated} type ids, but the dex has {actual}",
                    Escaped(entry.key())
                ),
            );
        }
    }
    match converted.to_bytes() {
        Ok(_) => (Status::Pass, "version 002, covering every dex".to_owned()),
        Err(error) => (
            Status::Failure,
            format!("converted for Android 12 and later, {error}"),
        ),
    }
}
