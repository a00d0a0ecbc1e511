//! The checks. For an app they follow androidx's `DeviceProfileWriter`, and for a `.dm` file ART's
//! `ProfileCompilationInfo::UpdateProfileKeys`.

use std::io::{Read, Seek};
use std::path::Path;

use dex_index::{App, AppDex, AppKind, Archive};

use super::findings::{Check, Status, Verdict};
use crate::archive::{EntryNames, IN_APK, IN_BUNDLE, read_metadata, read_profile};
use crate::codec::decoder::Decoder;
use crate::error::{Error, ErrorKind};
use crate::file::ProfileFile;
use crate::key::{Escaped, Key};
use crate::limits::ReadOptions;
use crate::metadata::{Metadata, MetadataVersion};
use crate::model::dex::Dex;
use crate::model::identity::DexId;
use crate::model::profile::Profile;
use crate::transcode::Transcoder;
use crate::version::Version;

/// The manifest names these, so R8 never renames them.
const INSTALLER_CLASSES: [&str; 2] = [
    "Landroidx/profileinstaller/ProfileInstallerInitializer;",
    "Landroidx/profileinstaller/ProfileInstallReceiver;",
];

/// Checks the baseline profile that an APK or app bundle ships. `app` is the code in `archive`.
pub fn inspect_app(
    archive: &mut Archive<impl Read + Seek>,
    app: &App,
    options: &ReadOptions,
) -> Verdict {
    let is_bundle = app.kind() == AppKind::Bundle;
    let names = if is_bundle { IN_BUNDLE } else { IN_APK };
    let mut verdict = Verdict::default();
    if !archive.contains(names.profile) {
        verdict.fail(Check::Present, format!("there is no {}", names.profile));
        return verdict;
    }
    verdict.pass(Check::Present, names.profile);
    if is_bundle {
        verdict.pass(
            Check::Stored,
            "not required in a bundle; check the APKs built from it",
        );
    } else {
        check_stored(&mut verdict, archive, names);
    }

    let mut decoder = Decoder::new(options.limits);
    let profile = match read_profile(&mut decoder, archive, names) {
        Ok(profile) => profile,
        Err(error) => {
            add_unreadable(&mut verdict, &error);
            return verdict;
        }
    };
    match profile.version() {
        Version::V010 => verdict.pass(Check::Version, "010"),
        other => verdict.fail(
            Check::Version,
            format!("{other}, but an app must ship 010, whatever the device"),
        ),
    }
    check_size(&mut verdict, decoder.last_size);
    check_content(&mut verdict, &profile);
    for entry in profile.dexes() {
        let (status, detail) = check_shipped_entry(entry, app);
        verdict.add(
            Check::Checksum,
            status,
            format!("{}: {detail}", Escaped(entry.key())),
        );
    }
    match read_metadata(&mut decoder, archive, names) {
        Ok(Some(metadata)) => check_metadata(&mut verdict, profile, &metadata, app),
        Ok(None) => verdict.warn(
            Check::Metadata,
            format!(
                "there is no {}, which Android 7 and Android 12 and later need",
                names.metadata
            ),
        ),
        Err(error) => verdict.fail(Check::Metadata, error.to_string()),
    }
    check_installer(&mut verdict, app);
    verdict
}

/// Checks a `.dm` file or a bare profile at `path`, which is to be installed beside an APK. `apk` is
/// that APK's path and code. Only the names in the paths are used.
pub fn inspect_for_app(
    file: impl Read + Seek,
    path: &Path,
    apk: Option<(&Path, &App)>,
    options: &ReadOptions,
) -> Verdict {
    let mut verdict = Verdict::default();
    let file = match ProfileFile::read_with(file, options) {
        Ok(file) => file,
        Err(error) => {
            add_unreadable(&mut verdict, &error);
            return verdict;
        }
    };
    let Some(profile) = file.profile() else {
        verdict.fail(Check::Present, "it holds no profile");
        return verdict;
    };
    let is_dm = path.extension().is_some_and(|extension| extension == "dm");
    match profile.version() {
        Version::V015 => verdict.pass(Check::Version, "015, for Android 12 and later"),
        Version::V010 => verdict.pass(Check::Version, "010, for Android 9 to 11"),
        boot if boot.is_boot() => verdict.fail(
            Check::Version,
            format!("{boot} is for boot images, not apps"),
        ),
        old if is_dm => verdict.fail(
            Check::Version,
            format!("{old} is older than Android 9, the first to take .dm files"),
        ),
        old => verdict.pass(
            Check::Version,
            format!("{old}, for one release before Android 9"),
        ),
    }
    if profile.version() == Version::V010 && file.inflated_size() > Version::V010.size_limit() {
        let limit = Version::V010.size_limit();
        verdict.fail(
            Check::Size,
            format!(
                "{} inflated bytes, over ART's limit of {limit}",
                file.inflated_size()
            ),
        );
    } else if !profile.version().is_boot() {
        check_size(&mut verdict, file.inflated_size());
    }
    check_content(&mut verdict, profile);

    let Some((apk_path, app)) = apk else {
        verdict.add(Check::Checksum, Status::Unchecked, "this needs the APK");
        return verdict;
    };
    // Installing gives each entry the key of the dex with its checksum, so order does not matter.
    for entry in profile.dexes() {
        let key = Escaped(entry.key());
        let checksum = entry.fingerprint().checksum;
        match app.dexes().iter().find(|file| is_same_dex(entry, file)) {
            Some(file) => verdict.pass(
                Check::Checksum,
                format!("{key}: {checksum:08x} matches {}", file.name()),
            ),
            None => verdict.fail(
                Check::Checksum,
                format!("{key}: no dex of the APK has {checksum:08x} and its numbers of ids"),
            ),
        }
    }
    if is_dm {
        let wanted = apk_path.with_extension("dm");
        let wanted = wanted.file_name().unwrap_or_default();
        if path.file_name() == Some(wanted) {
            verdict.pass(Check::Name, "the same as the APK's");
        } else {
            verdict.warn(
                Check::Name,
                format!(
                    "it must be called {} when it is installed",
                    wanted.display()
                ),
            );
        }
    }
    verdict
}

fn add_unreadable(verdict: &mut Verdict, error: &Error) {
    let check = match error.kind() {
        ErrorKind::Limit => Check::Size,
        ErrorKind::UnknownVersion => Check::Version,
        _ => Check::Readable,
    };
    verdict.fail(check, error.to_string());
}

fn check_stored(verdict: &mut Verdict, archive: &Archive<impl Read + Seek>, names: EntryNames) {
    let mut deflated = vec![names.profile, names.metadata];
    deflated.retain(|name| archive.contains(name) && !archive.is_stored(name));
    if deflated.is_empty() {
        verdict.pass(Check::Stored, "not compressed");
    } else {
        verdict.fail(
            Check::Stored,
            format!(
                "deflated, so the installer cannot open it: {}",
                deflated.join(", ")
            ),
        );
    }
}

fn check_size(verdict: &mut Verdict, size: usize) {
    let older_limit = Version::SIZE_LIMIT_OF_ANDROID_14;
    if size <= older_limit {
        verdict.pass(
            Check::Size,
            format!("{size} of at most {older_limit} inflated bytes"),
        );
    } else {
        let detail = format!(
            "{size} inflated bytes: Android 16 takes that, but 14 and earlier no more than {older_limit}"
        );
        verdict.warn(Check::Size, detail);
    }
}

/// ART's `IsEmpty` counts only hot methods and classes, and an app is not compiled for less.
fn check_content(verdict: &mut Verdict, profile: &Profile) {
    let methods = profile.count_hot_methods();
    let classes = profile.count_classes();
    if methods + classes == 0 {
        verdict.fail(Check::Content, "it has no hot methods and no classes");
    } else {
        verdict.pass(
            Check::Content,
            format!("{methods} hot methods, {classes} classes"),
        );
    }
}

fn is_same_dex(entry: Dex<'_>, file: &AppDex) -> bool {
    DexId::of(file)
        .fingerprint
        .agrees_with(&entry.fingerprint())
}

fn check_shipped_entry(entry: Dex<'_>, app: &App) -> (Status, String) {
    let checksum = entry.fingerprint().checksum;
    let position = (Key::parse(entry.key()).number() as usize).wrapping_sub(1);
    let in_place = app.dexes().get(position);
    if in_place.is_some_and(|file| is_same_dex(entry, file)) {
        return (Status::Pass, format!("{checksum:08x} matches"));
    }
    if let Some(elsewhere) = app.dexes().iter().find(|file| is_same_dex(entry, file)) {
        return match elsewhere.feature() {
            Some(module) => (
                Status::Pass,
                format!("{checksum:08x} matches a dex of the module {module}"),
            ),
            None => (
                Status::Failure,
                format!(
                    "{checksum:08x} is the checksum of {}: the dex files were reordered",
                    elsewhere.name()
                ),
            ),
        };
    }
    let detail = match in_place {
        Some(file) if file.checksum() == checksum => {
            "the checksum matches but the number of ids does not".to_owned()
        }
        Some(file) => format!(
            "the profile has {checksum:08x} and the dex {:08x}: the code changed after the profile was built",
            file.checksum()
        ),
        None => "the app has no such dex".to_owned(),
    };
    (Status::Failure, detail)
}

/// Tries the conversion that the installer makes on current devices.
fn check_metadata(verdict: &mut Verdict, profile: Profile, metadata: &Metadata, app: &App) {
    if metadata.version() == MetadataVersion::V001 {
        return verdict.warn(
            Check::Metadata,
            "version 001, but Android 12 and later need 002",
        );
    }
    let converted = match Transcoder::new(Version::V015)
        .metadata(Some(metadata))
        .run(profile)
    {
        Ok((converted, _)) => converted,
        Err(error) => return verdict.fail(Check::Metadata, error.to_string()),
    };
    for entry in converted.dexes() {
        let stated = entry.fingerprint().type_ids.unwrap_or(0);
        if let Some(file) = app
            .dexes()
            .iter()
            .find(|file| file.checksum() == entry.fingerprint().checksum)
            && file.dex().type_count() != stated
        {
            let key = Escaped(entry.key());
            let actual = file.dex().type_count();
            return verdict.fail(
                Check::Metadata,
                format!("it gives {key} {stated} type ids, but the dex has {actual}"),
            );
        }
    }
    match converted.to_bytes() {
        Ok(_) => verdict.pass(Check::Metadata, "version 002, covering every dex"),
        Err(error) => verdict.fail(
            Check::Metadata,
            format!("converted for Android 12 and later, {error}"),
        ),
    }
}

fn check_installer(verdict: &mut Verdict, app: &App) {
    let mut classes = app.dexes().iter().flat_map(|file| file.dex().classes());
    if classes.any(|class| INSTALLER_CLASSES.contains(&class.descriptor())) {
        verdict.pass(Check::Installer, "androidx.profileinstaller is in the app");
    } else {
        let detail = "androidx.profileinstaller is not in the app, so only an install that brings a .dm file, \
                      as Google Play's does, is sure to use the profile";
        verdict.warn(Check::Installer, detail);
    }
}
