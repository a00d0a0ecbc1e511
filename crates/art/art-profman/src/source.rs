//! A file that profman is given by name or as an open descriptor.

use std::fs::File;
use std::io::{self, BufReader, Seek, Write};
use std::path::PathBuf;

use compilation_profile::{Profile, ProfileFile, Version};
use dex_index::App;
use pgokit_fs::FileKind;

use crate::error::{Error, ErrorKind, Result};

/// A file to read or write.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Source {
    /// By name.
    Path(PathBuf),
    /// A descriptor that this process inherited. It is duplicated, and never closed.
    Descriptor(i32),
}

/// An exclusive lock. It is released outright, because closing our copy of an inherited descriptor
/// would leave the lock with the process that passed it.
pub(crate) struct Locked(pub(crate) File);

impl Drop for Locked {
    fn drop(&mut self) {
        // If this fails, the lock goes when the last descriptor is closed.
        let _ = self.0.unlock();
    }
}

impl Source {
    /// The file's path, if it is known.
    pub fn path(&self) -> Option<PathBuf> {
        match self {
            Self::Path(path) => Some(path.clone()),
            Self::Descriptor(number) => std::fs::read_link(format!("/proc/self/fd/{number}")).ok(),
        }
    }

    /// What to call the file in a message.
    pub fn name(&self) -> PathBuf {
        match (self, self.path()) {
            (Self::Path(path), _) => path.clone(),
            (Self::Descriptor(number), Some(path)) => {
                format!("{} (descriptor {number})", path.display()).into()
            }
            (Self::Descriptor(number), None) => format!("descriptor {number}").into(),
        }
    }

    pub(crate) fn blame(&self, error: impl Into<Error>) -> Error {
        error.into().in_file(self.name())
    }

    pub(crate) fn is_regular_file(&self) -> bool {
        self.path().is_some_and(|path| path.is_file())
    }

    /// Opens the file to be read from its start.
    pub(crate) fn open(&self) -> io::Result<File> {
        let mut file = match self {
            Self::Path(path) => File::open(path)?,
            Self::Descriptor(number) => pgokit_fs::duplicate_descriptor(*number)?,
        };
        if file.metadata()?.is_file() {
            file.rewind()?;
        }
        Ok(file)
    }

    /// Opens the file and waits for its lock, as ART's saver expects of a reader.
    pub(crate) fn lock(&self) -> io::Result<Locked> {
        if let Self::Path(path) = self
            && path.is_file()
        {
            return pgokit_fs::lock_with(path, None, || self.open()).map(Locked);
        }
        let file = self.open()?;
        pgokit_fs::lock_open_file(&file, None)?;
        Ok(Locked(file))
    }

    /// The profile in `file`, which is this source opened. It is `None` if there is none.
    pub(crate) fn read_from(&self, file: &File) -> Result<Option<Profile>> {
        let parts = ProfileFile::read(BufReader::new(file)).and_then(ProfileFile::into_parts);
        let (profile, _) = parts.map_err(|error| self.blame(error))?;
        Ok(profile)
    }

    /// Reads a profile, bare or in a zip. A file without one gives an empty 015 profile.
    pub fn read_profile(&self) -> Result<Profile> {
        let file = self.open().map_err(|error| self.blame(error))?;
        Ok(self
            .read_from(&file)?
            .unwrap_or_else(|| Profile::new(Version::V015)))
    }

    /// Reads an APK or a dex file.
    pub fn read_app(&self) -> Result<App> {
        let read = || App::read(BufReader::new(self.open()?));
        read().map_err(|error: dex_index::Error| self.blame(error))
    }

    /// Replaces the file's contents with a bare profile.
    pub fn save(&self, profile: &Profile) -> Result<()> {
        let bytes = profile
            .to_bytes()
            .map_err(|error| self.unwritable(io::Error::other(error)))?;
        self.write(&bytes)
    }

    /// Replaces the file's contents, unless it is an app, a zip or another known kind of file that
    /// is no profile. A file by name is replaced whole or not at all.
    pub fn write(&self, bytes: &[u8]) -> Result<()> {
        if let Some(kind) = self.path().and_then(|path| FileKind::of_file(&path))
            && !matches!(kind, FileKind::ArtProfile | FileKind::Report)
        {
            return Err(self.unwritable(io::Error::other(format!(
                "it is {kind}, which would be destroyed"
            ))));
        }
        let written = match self {
            Self::Path(path) => pgokit_fs::write_atomic(path, bytes),
            Self::Descriptor(number) => {
                pgokit_fs::duplicate_descriptor(*number).and_then(|file| overwrite(file, bytes))
            }
        };
        written.map_err(|error| self.unwritable(error))
    }

    pub(crate) fn unwritable(&self, error: io::Error) -> Error {
        self.blame(ErrorKind::Unwritable(error))
    }
}

/// Replaces the contents of a file that cannot be renamed. The part past the old end is written
/// first, so that a full disk shows while the old contents can still be left whole.
fn overwrite(mut file: File, bytes: &[u8]) -> io::Result<()> {
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        return file.write_all(bytes);
    }
    let (head, tail) = bytes.split_at(bytes.len().min(metadata.len() as usize));
    file.seek(io::SeekFrom::End(0))?;
    if let Err(error) = file.write_all(tail) {
        file.set_len(metadata.len())?;
        return Err(error);
    }
    if is_appending(&file)? {
        file.set_len(0)?;
        file.write_all(bytes)?;
    } else {
        file.rewind()?;
        file.write_all(head)?;
        file.set_len(bytes.len() as u64)?;
    }
    file.sync_all()
}

/// Whether every write goes to the end, wherever the position is.
#[cfg(unix)]
fn is_appending(file: &File) -> io::Result<bool> {
    Ok(rustix::fs::fcntl_getfl(file)?.contains(rustix::fs::OFlags::APPEND))
}

#[cfg(not(unix))]
fn is_appending(_: &File) -> io::Result<bool> {
    Ok(false)
}
