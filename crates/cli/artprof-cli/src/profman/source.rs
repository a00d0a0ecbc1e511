//! A file that profman is given by name or as an open descriptor.

use std::fs::File;
use std::io::{self, BufReader, Seek, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};
use compilation_profile::{Profile, ProfileFile};
use pgokit_cli::input_error;
use same_file::Handle;

use crate::files::blame;

pub(super) enum Source {
    Path(PathBuf),
    Descriptor(i32),
}

#[cfg(unix)]
pub(super) fn duplicate(descriptor: i32) -> io::Result<File> {
    let copy = filedescriptor::FileDescriptor::dup(&descriptor).and_then(|copy| copy.as_file());
    copy.map_err(|_| io::Error::other("it is not open"))
}

#[cfg(not(unix))]
pub(super) fn duplicate(_: i32) -> io::Result<File> {
    Err(io::Error::other("descriptors can be passed only on Unix"))
}

/// An exclusive lock. It is released outright, because closing our copy of an inherited descriptor
/// would leave it with the process that passed that.
pub(super) struct Locked(pub(super) File);

impl Drop for Locked {
    fn drop(&mut self) {
        // Failing that, it goes when the last descriptor is closed.
        let _ = self.0.unlock();
    }
}

pub(super) fn is_same_file(a: &File, b: &File) -> bool {
    let handle = |file: &File| file.try_clone().and_then(Handle::from_file).ok();
    handle(a).is_some_and(|a| Some(a) == handle(b))
}

impl Source {
    pub(super) fn all<'a>(
        paths: impl IntoIterator<Item = &'a PathBuf>,
        descriptors: impl IntoIterator<Item = &'a i32>,
    ) -> Vec<Self> {
        paths
            .into_iter()
            .cloned()
            .map(Self::Path)
            .chain(descriptors.into_iter().copied().map(Self::Descriptor))
            .collect()
    }

    /// The file's path, if it is known.
    pub(super) fn path(&self) -> Option<PathBuf> {
        match self {
            Self::Path(path) => Some(path.clone()),
            Self::Descriptor(number) => std::fs::read_link(format!("/proc/self/fd/{number}")).ok(),
        }
    }

    /// What to call the file in a message.
    pub(super) fn name(&self) -> PathBuf {
        match (self, self.path()) {
            (Self::Path(path), _) => path.clone(),
            (Self::Descriptor(number), Some(path)) => {
                format!("{} (descriptor {number})", path.display()).into()
            }
            (Self::Descriptor(number), None) => format!("descriptor {number}").into(),
        }
    }

    fn fault(&self) -> impl Fn(io::Error) -> anyhow::Error {
        |error| input_error(&self.name(), None, error)
    }

    /// Opens the file to be read from its start.
    pub(super) fn open(&self) -> Result<File> {
        let mut file = match self {
            Self::Path(path) => File::open(path),
            Self::Descriptor(number) => duplicate(*number),
        }
        .map_err(self.fault())?;
        if file.metadata().is_ok_and(|metadata| metadata.is_file()) {
            file.rewind().map_err(self.fault())?;
        }
        Ok(file)
    }

    /// Opens the file and waits for its lock, as ART's saver expects of a reader.
    pub(super) fn lock(&self) -> Result<Locked> {
        loop {
            let file = self.open()?;
            file.lock().map_err(self.fault())?;
            let locked = Locked(file);
            // While we waited, a saver may have renamed a new file over the one we opened.
            let is_regular = locked.0.metadata().is_ok_and(|metadata| metadata.is_file());
            if matches!(self, Self::Descriptor(_))
                || !is_regular
                || is_same_file(&locked.0, &self.open()?)
            {
                return Ok(locked);
            }
        }
    }

    pub(super) fn read(&self, file: &File) -> Result<Profile> {
        let parts = ProfileFile::read(BufReader::new(file)).and_then(ProfileFile::into_parts);
        Ok(parts.map_err(|error| blame(&self.name())(error))?.0)
    }

    pub(super) fn load(&self) -> Result<Profile> {
        self.read(&self.open()?)
    }

    pub(super) fn save(&self, profile: &Profile) -> Result<()> {
        self.write(&profile.to_bytes().with_context(|| self.cannot_write())?)
    }

    pub(super) fn write(&self, bytes: &[u8]) -> Result<()> {
        match self {
            Self::Path(path) => pgokit_fs::write_atomic(path, bytes),
            Self::Descriptor(number) => duplicate(*number).and_then(|file| overwrite(file, bytes)),
        }
        .with_context(|| self.cannot_write())
    }

    fn cannot_write(&self) -> String {
        format!("cannot write {}", self.name().display())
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
        return file.set_len(metadata.len()).and(Err(error));
    }
    if appends(&file)? {
        file.set_len(0)?;
        return file.write_all(bytes);
    }
    file.rewind()?;
    file.write_all(head)?;
    file.set_len(bytes.len() as u64)
}

/// Whether every write goes to the end, wherever the position is.
#[cfg(unix)]
fn appends(file: &File) -> io::Result<bool> {
    Ok(rustix::fs::fcntl_getfl(file)?.contains(rustix::fs::OFlags::APPEND))
}

#[cfg(not(unix))]
fn appends(_: &File) -> io::Result<bool> {
    Ok(false)
}
