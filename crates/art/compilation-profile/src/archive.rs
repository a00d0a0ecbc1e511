//! Profiles inside `.dm` files, APKs and app bundles.

use std::io::{self, Read, Seek, Write};

use dex_index::Archive;
use zip::{CompressionMethod, ZipWriter, write::SimpleFileOptions};

use crate::codec::{Budget, Decoder, Meter};
use crate::error::Result;
use crate::{Error, Metadata, Profile, ProfileFile, limits};

/// Where each kind of zip keeps its profile. The metadata has the same name plus `m`.
const IN_DM: &str = "primary.prof";
pub(crate) const IN_APK: &str = "assets/dexopt/baseline.prof";
pub(crate) const IN_BUNDLE: &str = "BUNDLE-METADATA/com.android.tools.build.profiles/baseline.prof";

impl ProfileFile {
    pub(crate) fn decode_zip(decoder: &mut Decoder, source: impl Read + Seek) -> Result<Self> {
        let mut archive = Archive::new(source)?;
        let Some(name) = [IN_DM, IN_APK, IN_BUNDLE]
            .into_iter()
            .find(|name| archive.contains(name))
        else {
            return Ok(Self {
                profile: Some(Profile::default()),
                ..Self::default()
            });
        };
        let mut file = read_profile(decoder, &mut archive, name)?;
        file.metadata = read_metadata(decoder, &mut archive, &format!("{name}m"))?;
        Ok(file)
    }
}

fn read_entry(archive: &mut Archive<impl Read + Seek>, name: &str) -> Result<Vec<u8>> {
    let bytes = archive.read(name, limits::FILE_BYTES)?;
    if bytes.is_empty() {
        return Err(Error::malformed(format!("{name} is empty")));
    }
    Ok(bytes)
}

pub(crate) fn read_profile(
    decoder: &mut Decoder,
    archive: &mut Archive<impl Read + Seek>,
    name: &str,
) -> Result<ProfileFile> {
    let bytes = read_entry(archive, name)?;
    let file_size = usize::try_from(archive.size()).unwrap_or(usize::MAX);
    decoder.meter = Meter::new(file_size);
    let profile = decoder
        .profile(&bytes, Budget::Art { file_size })
        .map_err(|error| error.within(name))?;
    Ok(ProfileFile {
        profile: Some(profile),
        metadata: None,
        inflated_size: decoder.last_size,
    })
}

pub(crate) fn read_metadata(
    decoder: &mut Decoder,
    archive: &mut Archive<impl Read + Seek>,
    name: &str,
) -> Result<Option<Metadata>> {
    if !archive.contains(name) {
        return Ok(None);
    }
    let bytes = read_entry(archive, name)?;
    decoder
        .metadata(&bytes)
        .map(Some)
        .map_err(|error| error.within(name))
}

impl Profile {
    /// A `.dm` file: a zip of the profile and its metadata, with fixed time stamps. A profile
    /// without a version is left out, as an entry of no bytes would be an error.
    pub fn to_dm(&self, metadata: Option<&Metadata>) -> Result<Vec<u8>> {
        let options = SimpleFileOptions::DEFAULT
            .compression_method(CompressionMethod::Stored)
            .system(zip::System::Unix);
        let entries = [
            (IN_DM, self.to_bytes()?),
            (
                "primary.profm",
                metadata
                    .map(Metadata::to_bytes)
                    .transpose()?
                    .unwrap_or_default(),
            ),
        ];
        let mut zip = ZipWriter::new(io::Cursor::new(Vec::new()));
        for (name, bytes) in entries.iter().take_while(|(_, bytes)| !bytes.is_empty()) {
            zip.start_file(name, options).map_err(io::Error::from)?;
            zip.write_all(bytes)?;
        }
        Ok(zip.finish().map_err(io::Error::from)?.into_inner())
    }
}
