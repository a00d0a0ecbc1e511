//! Profiles inside `.dm` files, APKs and app bundles.

use std::io::{self, Read, Seek, Write};

use dex_index::Archive;
use zip::{CompressionMethod, ZipWriter, write::SimpleFileOptions};

use crate::codec::budget::{Role, encode_readable};
use crate::codec::decoder::Decoder;
use crate::codec::{self, profm};
use crate::error::{Error, Result};
use crate::metadata::Metadata;
use crate::model::profile::Profile;

/// Where a kind of zip keeps its profile and metadata.
#[derive(Clone, Copy)]
pub(crate) struct EntryNames {
    pub(crate) profile: &'static str,
    pub(crate) metadata: &'static str,
}

pub(crate) const IN_DM: EntryNames = EntryNames {
    profile: "primary.prof",
    metadata: "primary.profm",
};
pub(crate) const IN_APK: EntryNames = EntryNames {
    profile: "assets/dexopt/baseline.prof",
    metadata: "assets/dexopt/baseline.profm",
};
pub(crate) const IN_BUNDLE: EntryNames = EntryNames {
    profile: "BUNDLE-METADATA/com.android.tools.build.profiles/baseline.prof",
    metadata: "BUNDLE-METADATA/com.android.tools.build.profiles/baseline.profm",
};

/// An uncompressed entry, with a fixed time stamp.
pub(crate) fn stored_entry() -> SimpleFileOptions {
    SimpleFileOptions::DEFAULT
        .compression_method(CompressionMethod::Stored)
        .system(zip::System::Unix)
}

/// Where `archive` has a profile, if it has one.
pub(crate) fn find_profile(archive: &Archive<impl Read + Seek>) -> Option<EntryNames> {
    [IN_DM, IN_APK, IN_BUNDLE]
        .into_iter()
        .find(|names| archive.contains(names.profile))
}

fn read_entry(
    decoder: &Decoder,
    archive: &mut Archive<impl Read + Seek>,
    name: &str,
) -> Result<Vec<u8>> {
    let bytes = archive.read(name, decoder.limits.file_bytes)?;
    if bytes.is_empty() {
        return Err(Error::malformed(format!("{name} is empty")));
    }
    Ok(bytes)
}

pub(crate) fn read_profile(
    decoder: &mut Decoder,
    archive: &mut Archive<impl Read + Seek>,
    names: EntryNames,
) -> Result<Profile> {
    let bytes = read_entry(decoder, archive, names.profile)?;
    decoder.start_file(archive.size());
    codec::profile::decode(decoder, &bytes, archive.size(), Role::Finished)
        .map_err(|error| error.within(names.profile))
}

/// Call it after [`read_profile`], with which it shares the limit on memory.
pub(crate) fn read_metadata(
    decoder: &mut Decoder,
    archive: &mut Archive<impl Read + Seek>,
    names: EntryNames,
) -> Result<Option<Metadata>> {
    if !archive.contains(names.metadata) {
        return Ok(None);
    }
    let bytes = read_entry(decoder, archive, names.metadata)?;
    let metadata = profm::decode(decoder, &bytes, archive.size())
        .map_err(|error| error.within(names.metadata))?;
    Ok(Some(metadata))
}

/// The entries for a profile and its metadata, by name. They can be read back from any zip that
/// stores them uncompressed.
pub(crate) fn encode_entries(
    profile: &Profile,
    metadata: Option<&Metadata>,
    names: EntryNames,
) -> Result<Vec<(&'static str, Vec<u8>)>> {
    let mut memory = codec::profile::memory_when_read(profile);
    memory = memory.saturating_add(metadata.map_or(0, profm::memory_when_read));
    let encoded = encode_readable(memory, |compression| {
        codec::profile::encode(profile, Role::Finished, compression)
    })?;
    let mut entries = vec![(names.profile, encoded)];
    if let Some(metadata) = metadata {
        entries.push((names.metadata, metadata.to_bytes()?));
    }
    Ok(entries)
}

impl Profile {
    /// A `.dm` file: a zip of the profile and its metadata, with fixed time stamps.
    pub fn to_dm(&self, metadata: Option<&Metadata>) -> Result<Vec<u8>> {
        let mut zip = ZipWriter::new(io::Cursor::new(Vec::new()));
        for (name, bytes) in encode_entries(self, metadata, IN_DM)? {
            zip.start_file(name, stored_entry())
                .map_err(io::Error::from)?;
            zip.write_all(&bytes)?;
        }
        Ok(zip.finish().map_err(io::Error::from)?.into_inner())
    }
}
