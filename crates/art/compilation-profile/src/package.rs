//! Getting a profile onto a device: in a `.dm` file beside an APK, or inside the app.

use std::io::{self, Read, Seek, SeekFrom, Write};

use dex_index::{App, AppKind};
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use crate::archive::{IN_APK, IN_BUNDLE, encode_entries, stored_entry};
use crate::error::{Error, ErrorKind, Result};
use crate::key::Key;
use crate::metadata::Metadata;
use crate::model::profile::Profile;
use crate::names::Names;
use crate::transcode::Losses;
use crate::version::Version;

/// What zipalign gives every uncompressed entry, so that Android can map it.
const ALIGNMENT: u16 = 4;
/// What uncompressed native libraries need on devices with pages of 16 KiB.
const LIBRARY_ALIGNMENT: u16 = 16 << 10;

/// A profile in the form that one destination needs.
#[derive(Debug)]
#[non_exhaustive]
pub struct Fitted {
    /// The profile, with its entries in the order of the app.
    pub profile: Profile,
    /// Its metadata, in version 002.
    pub metadata: Metadata,
    /// What the version has no place for.
    pub losses: Losses,
}

/// Converts a profile of `app` to `version`. Each entry gets the key of the dex with its checksum:
/// `classes.dex` and so on, or those of an APK called `apk_name`.
///
/// # Errors
/// Fails if the profile is for another build, or has nothing that ART would compile.
pub fn fit(
    mut profile: Profile,
    app: &App,
    version: Version,
    apk_name: Option<&[u8]>,
) -> Result<Fitted> {
    if profile.count_hot_methods() + profile.count_classes() == 0 {
        return Err(Error::new(
            ErrorKind::NoMatch,
            "the profile has no hot methods and no classes",
        ));
    }
    let names = Names::new([app]);
    profile.retain_dexes(|entry| !entry.is_empty() || names.of(entry).is_some());
    let mut keys = Vec::new();
    for entry in profile.dexes() {
        let name = names.require(entry)?.file().name();
        keys.push(Key::parse(name.as_bytes()).respell(apk_name, profile.version().separator()));
    }
    let mut keys = keys.into_iter();
    profile.rename_dexes(|_| keys.next().unwrap_or_default())?;
    profile.sort_dexes();
    let (profile, losses) = names.transcode(profile, version, None)?;
    Ok(Fitted {
        metadata: names.metadata(&profile)?,
        profile,
        losses,
    })
}

/// Copies the unsigned APK or app bundle in `source` to `out`, with `profile` in place of any that
/// it has. `app` is the code in `source`. Other entries keep their order and their bytes, and those
/// that are not compressed are aligned, so that the copy is ready to be signed.
///
/// # Errors
/// Those of [`fit`], and [`ErrorKind::Unsupported`] if `source` is signed, since the copy's
/// signature would be wrong.
pub fn embed(
    mut source: impl Read + Seek,
    app: &App,
    profile: Profile,
    out: impl Write + Seek,
) -> Result<Fitted> {
    let names = match app.kind() {
        AppKind::Apk => IN_APK,
        AppKind::Bundle => IN_BUNDLE,
        _ => {
            return Err(Error::unsupported(
                "only an APK or app bundle can hold a profile",
            ));
        }
    };
    if is_signed(&mut source)? {
        return Err(Error::unsupported(
            "it is signed, and any change would break the signature; use the unsigned build, and sign the copy",
        ));
    }
    let fitted = fit(profile, app, Version::V010, None)?;
    let new_entries = encode_entries(&fitted.profile, Some(&fitted.metadata), names)?;
    copy_with(source, &new_entries, out).map_err(io::Error::from)?;
    Ok(fitted)
}

/// Whether a zip has a JAR signature, or an APK signing block before its central directory.
fn is_signed(source: &mut (impl Read + Seek)) -> io::Result<bool> {
    const SIGNING_BLOCK_END: [u8; 16] = *b"APK Sig Block 42";
    let zip = ZipArchive::new(&mut *source)?;
    let is_signature = |name: &[u8]| {
        let name = name.to_ascii_uppercase();
        name.strip_prefix(b"META-INF/")
            .is_some_and(|file| !file.contains(&b'/') && file.ends_with(b".SF"))
    };
    if zip.file_names_raw().any(is_signature) {
        return Ok(true);
    }
    let Some(start) = zip
        .central_directory_start()
        .checked_sub(SIGNING_BLOCK_END.len() as u64)
    else {
        return Ok(false);
    };
    let mut end_of_block = [0; SIGNING_BLOCK_END.len()];
    source.seek(SeekFrom::Start(start))?;
    source.read_exact(&mut end_of_block)?;
    Ok(end_of_block == SIGNING_BLOCK_END)
}

fn copy_with(
    source: impl Read + Seek,
    new_entries: &[(&str, Vec<u8>)],
    out: impl Write + Seek,
) -> zip::result::ZipResult<()> {
    let mut source = ZipArchive::new(source)?;
    let mut copy = ZipWriter::new(out);
    for index in 0..source.len() {
        let entry = source.by_index_raw(index)?;
        let name = String::from_utf8_lossy(entry.name_raw()).into_owned();
        if new_entries.iter().any(|(new_name, _)| *new_name == name) {
            continue;
        }
        if entry.compression() != CompressionMethod::Stored || entry.is_dir() {
            copy.raw_copy_file(entry)?;
            continue;
        }
        let alignment = if name.ends_with(".so") {
            LIBRARY_ALIGNMENT
        } else {
            ALIGNMENT
        };
        let options = stored_entry()
            .with_alignment(alignment)
            .last_modified_time(entry.last_modified().unwrap_or_default());
        drop(entry);
        copy.start_file(name, options)?;
        io::copy(&mut source.by_index(index)?, &mut copy)?;
    }
    for (name, bytes) in new_entries {
        copy.start_file(name, stored_entry().with_alignment(ALIGNMENT))?;
        copy.write_all(bytes)?;
    }
    copy.finish()?.flush()?;
    Ok(())
}
