//! Profiles in files, bare or inside a zip.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::Path;

use crate::codec::budget::{Role, encode_readable};
use crate::codec::decoder::Decoder;
use crate::codec::header::{
    METADATA_MAGIC, ONLY_METADATA, PARTIAL_MAGIC, PROFILE_MAGIC, ZIP_MAGIC,
};
use crate::codec::{self, profm};
use crate::error::{Error, ErrorKind, Result};
use crate::limits::{Limits, ReadOptions};
use crate::metadata::Metadata;
use crate::model::profile::Profile;
use crate::version::Version;

impl Profile {
    /// Reads a bare profile of any version. A file of no bytes has no version, and gives an empty
    /// 015 profile, as it does in ART; [`ProfileFile`] tells the two apart.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        if bytes.is_empty() {
            return Ok(Self::new(Version::V015));
        }
        let mut decoder = Decoder::new(Limits::default());
        decoder.start_file(bytes.len());
        codec::profile::decode(&mut decoder, bytes, bytes.len(), Role::Finished)
    }

    /// The profile in its version's format.
    ///
    /// # Errors
    /// Fails rather than write what ART would refuse, such as a profile over its size limit.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        encode_readable(codec::profile::memory_when_read(self), |compression| {
            codec::profile::encode(self, Role::Finished, compression)
        })
    }

    /// Reads the profile in a file: see [`ProfileFile`] for the kinds. One that holds none gives an
    /// empty 015 profile.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let (profile, _) = ProfileFile::open(path)?
            .into_parts()
            .map_err(|error| error.in_file(path))?;
        Ok(profile.unwrap_or_else(|| Self::new(Version::V015)))
    }

    /// Replaces the file at `path` with the bare profile, whole or not at all.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let write = || Ok(pgokit_fs::write_atomic(path, &self.to_bytes()?)?);
        write().map_err(|error: Error| error.in_file(path))
    }
}

/// What one file holds: a profile, its metadata, or, in a `.dm`, APK or app bundle, perhaps both.
/// Files are recognised by content. Zips need the feature `apps`.
#[derive(Clone, Debug, Default)]
pub struct ProfileFile {
    profile: Option<Profile>,
    metadata: Option<Metadata>,
    inflated_size: usize,
}

impl From<Profile> for ProfileFile {
    /// A profile that was made in memory, and so has no [`inflated_size`](Self::inflated_size).
    fn from(profile: Profile) -> Self {
        Self {
            profile: Some(profile),
            ..Self::default()
        }
    }
}

impl ProfileFile {
    /// Reads the file at `path`.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let read = || Self::read(File::open(path)?);
        read().map_err(|error: Error| error.in_file(path))
    }

    /// Reads a file that is in memory.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::decode(&mut Decoder::new(Limits::default()), bytes)
    }

    /// Reads from the start of `source`. It may refuse to seek, as a pipe does.
    pub fn read(source: impl Read + Seek) -> Result<Self> {
        Self::read_with(source, &ReadOptions::new())
    }

    /// Like [`read`](Self::read), with options.
    pub fn read_with(mut source: impl Read + Seek, options: &ReadOptions) -> Result<Self> {
        let mut bytes = Vec::new();
        let mut decoder = Decoder::new(options.limits);
        match load_unless_large_zip(&mut source, &mut bytes, &options.limits)? {
            Loaded::Whole => Self::decode(&mut decoder, &bytes),
            Loaded::LargeZip => Self::decode_zip(&mut decoder, source),
        }
    }

    pub(crate) fn decode(decoder: &mut Decoder, bytes: &[u8]) -> Result<Self> {
        if bytes.starts_with(ZIP_MAGIC) {
            return Self::decode_zip(decoder, io::Cursor::new(bytes));
        }
        let mut file = Self::default();
        decoder.start_file(bytes.len());
        if bytes.starts_with(METADATA_MAGIC) {
            file.metadata = Some(profm::decode(decoder, bytes, bytes.len())?);
        } else if !bytes.is_empty() {
            file.profile = Some(codec::profile::decode(
                decoder,
                bytes,
                bytes.len(),
                Role::Finished,
            )?);
            file.inflated_size = decoder.last_size;
        }
        Ok(file)
    }

    #[cfg(feature = "apps")]
    pub(crate) fn decode_zip(decoder: &mut Decoder, source: impl Read + Seek) -> Result<Self> {
        use crate::archive::{find_profile, read_metadata, read_profile};

        let mut archive = dex_index::Archive::new(source)?;
        let mut file = Self::default();
        if let Some(names) = find_profile(&archive) {
            file.profile = Some(read_profile(decoder, &mut archive, names)?);
            file.inflated_size = decoder.last_size;
            file.metadata = read_metadata(decoder, &mut archive, names)?;
        }
        Ok(file)
    }

    #[cfg(not(feature = "apps"))]
    pub(crate) fn decode_zip(_: &mut Decoder, _: impl Read + Seek) -> Result<Self> {
        Err(Error::unsupported(
            "this is a zip, and reading those needs the feature `apps`",
        ))
    }

    /// The profile. There is none in a `.profm`, a file of no bytes, or a zip without one.
    pub fn profile(&self) -> Option<&Profile> {
        self.profile.as_ref()
    }

    /// The metadata, if the file has it.
    pub fn metadata(&self) -> Option<&Metadata> {
        self.metadata.as_ref()
    }

    /// The profile's size as ART counts it against [`Version::size_limit`].
    pub fn inflated_size(&self) -> usize {
        self.inflated_size
    }

    /// The profile and the metadata. Fails if the file is only metadata.
    pub fn into_parts(self) -> Result<(Option<Profile>, Option<Metadata>)> {
        if self.profile.is_none() && self.metadata.is_some() {
            return Err(Error::new(ErrorKind::NotAProfile, ONLY_METADATA));
        }
        Ok((self.profile, self.metadata))
    }
}

pub(crate) enum Loaded {
    /// The buffer has all of the file that matters.
    Whole,
    /// The source was rewound, to be read in place: an APK may be huge.
    LargeZip,
}

pub(crate) fn load_unless_large_zip(
    source: &mut (impl Read + Seek),
    bytes: &mut Vec<u8>,
    limits: &Limits,
) -> Result<Loaded> {
    const HEAD_SIZE: usize = 1 << 18;
    bytes.clear();
    if source.by_ref().take(HEAD_SIZE as u64).read_to_end(bytes)? == HEAD_SIZE {
        if bytes.starts_with(ZIP_MAGIC) && source.rewind().is_ok() {
            return Ok(Loaded::LargeZip);
        }
        // Any other kind of file is refused by its first bytes.
        let known: [&[u8]; 4] = [ZIP_MAGIC, PROFILE_MAGIC, METADATA_MAGIC, PARTIAL_MAGIC];
        if known.iter().any(|magic| bytes.starts_with(magic)) {
            source.take(limits.file_bytes as u64).read_to_end(bytes)?;
        }
    }
    if bytes.len() > limits.file_bytes {
        return Err(Error::limit(format!(
            "the file is over the limit of {} bytes",
            limits.file_bytes
        )));
    }
    Ok(Loaded::Whole)
}
