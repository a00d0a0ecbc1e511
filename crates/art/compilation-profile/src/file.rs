//! Profiles in files, bare or inside a zip.

use std::fs::File;
use std::io::{Read, Seek};
use std::path::Path;

use crate::codec::{self, Budget, Decoder, METADATA_MAGIC, PROFILE_MAGIC};
use crate::error::Result;
use crate::{Error, Metadata, Profile, limits};

impl Profile {
    /// Reads a bare profile of any version. No bytes are an empty profile.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Decoder::new().bare_profile(bytes)
    }

    /// The profile in its version's format.
    ///
    /// # Errors
    /// Fails rather than write what ART would refuse, such as a profile over its size limit.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        codec::encode(self, Budget::WRITING)
    }

    /// Reads the profile in a file: see [`ProfileFile`] for the kinds.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Ok(ProfileFile::open(path)?.into_parts()?.0)
    }

    /// Replaces the file at `path` with the bare profile, whole or not at all.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        Ok(pgokit_fs::write_atomic(path.as_ref(), &self.to_bytes()?)?)
    }
}

/// What one file holds: a profile, its metadata, or, in a `.dm`, APK or app bundle, perhaps both.
/// Files are recognised by content. Zips need the feature `apps`.
#[derive(Clone, Debug, Default)]
pub struct ProfileFile {
    pub(crate) profile: Option<Profile>,
    pub(crate) metadata: Option<Metadata>,
    pub(crate) inflated_size: usize,
}

impl ProfileFile {
    /// Reads the file at `path`.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::read(File::open(path)?)
    }

    /// Reads from the start of `source`. It may refuse to seek, as a pipe does.
    pub fn read(mut source: impl Read + Seek) -> Result<Self> {
        let mut bytes = Vec::new();
        let whole = read_unless_large_zip(&mut source, &mut bytes)?;
        let mut decoder = Decoder::new();
        if whole {
            Self::decode(&mut decoder, &bytes)
        } else {
            Self::decode_zip(&mut decoder, source)
        }
    }

    pub(crate) fn decode(decoder: &mut Decoder, bytes: &[u8]) -> Result<Self> {
        if bytes.starts_with(ZIP_MAGIC) {
            Self::decode_zip(decoder, std::io::Cursor::new(bytes))
        } else if bytes.starts_with(METADATA_MAGIC) {
            Ok(Self {
                metadata: Some(decoder.bare_metadata(bytes)?),
                ..Self::default()
            })
        } else {
            let profile = decoder.bare_profile(bytes)?;
            Ok(Self {
                profile: Some(profile),
                metadata: None,
                inflated_size: decoder.last_size,
            })
        }
    }

    #[cfg(not(feature = "apps"))]
    pub(crate) fn decode_zip(_: &mut Decoder, _: impl Read + Seek) -> Result<Self> {
        Err(Error::unsupported(
            "this is a zip, and reading those needs the feature `apps`",
        ))
    }

    /// The profile. It is absent only from a bare `.profm`: a zip without one holds an empty one.
    pub fn profile(&self) -> Option<&Profile> {
        self.profile.as_ref()
    }

    /// The metadata, if the file has it.
    pub fn metadata(&self) -> Option<&Metadata> {
        self.metadata.as_ref()
    }

    /// The profile's size as ART counts it against [`Version::size_limit`](crate::Version::size_limit).
    pub fn inflated_size(&self) -> usize {
        self.inflated_size
    }

    /// The profile and any metadata. Fails if the file is only metadata.
    pub fn into_parts(self) -> Result<(Profile, Option<Metadata>)> {
        let profile = self
            .profile
            .ok_or_else(|| Error::new(crate::ErrorKind::NotAProfile, codec::ONLY_METADATA))?;
        Ok((profile, self.metadata))
    }
}

const ZIP_MAGIC: &[u8] = b"PK";

/// Fills `bytes` with all of `source` that matters, and returns `true`. An APK may be huge, so a
/// large zip that can be read in place is rewound instead.
pub(crate) fn read_unless_large_zip(
    source: &mut (impl Read + Seek),
    bytes: &mut Vec<u8>,
) -> Result<bool> {
    const HEAD: usize = 1 << 18;
    bytes.clear();
    if source.by_ref().take(HEAD as u64).read_to_end(bytes)? < HEAD {
        return Ok(true);
    }
    if bytes.starts_with(ZIP_MAGIC) && source.rewind().is_ok() {
        return Ok(false);
    }
    let known: [&[u8]; 4] = [
        ZIP_MAGIC,
        PROFILE_MAGIC,
        METADATA_MAGIC,
        crate::fleet::PARTIAL_MAGIC,
    ];
    if known.iter().any(|magic| bytes.starts_with(magic)) {
        source
            .take((limits::FILE_BYTES - HEAD + 1) as u64)
            .read_to_end(bytes)?;
    }
    if bytes.len() > limits::FILE_BYTES {
        return Err(Error::limit(format!(
            "the file is over the limit of {} bytes",
            limits::FILE_BYTES
        )));
    }
    Ok(true)
}
