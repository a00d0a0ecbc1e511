//! Where profiles are kept.

use std::fs::{File, OpenOptions};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::error::Error;

/// What to do with a file.
#[derive(Debug)]
pub enum Update {
    /// Leave it alone.
    Unchanged,
    /// Replace it with these bytes, which hold all that it did.
    Replace(Vec<u8>),
    /// Keep what it holds somewhere else, and then replace it with these bytes.
    StartAfresh(Vec<u8>),
}

/// Gets a file's contents and decides what becomes of it.
pub type Change<'a> = &'a mut dyn FnMut(&[u8]) -> Result<Update, Error>;

/// The file system, as far as the saver uses it for profiles.
pub trait Store: Send {
    /// The contents of a file, which are empty if it does not exist.
    fn read(&mut self, path: &Path) -> io::Result<Vec<u8>>;

    /// Reads a file and replaces it, whole or not at all, with no other writer in between. If
    /// another writer has it, waits for at most `timeout`.
    ///
    /// After [`Update::StartAfresh`] it returns where the old contents are.
    fn update(
        &mut self,
        path: &Path,
        timeout: Duration,
        change: Change<'_>,
    ) -> Result<Option<PathBuf>, Error>;
}

/// Real files, shared with ART by its protocol: an exclusive `flock` on the profile itself, held
/// from reading until a temporary file is renamed over it. A symbolic link is not followed.
///
/// Every write is synced. Old contents go to `NAME.1.bak`, or the first such name that is free.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct FileStore;

fn open(path: &Path, options: &mut OpenOptions) -> io::Result<File> {
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::custom_flags(options, libc::O_NOFOLLOW | libc::O_NONBLOCK);
    match options.read(true).open(path) {
        Ok(file) if !file.metadata()?.is_file() => {
            Err(io::Error::other("it is not a regular file"))
        }
        Err(_) if path.is_symlink() => Err(io::Error::other(
            "it is a symbolic link, which the saver does not follow",
        )),
        other => other,
    }
}

fn contents(file: &File) -> io::Result<Vec<u8>> {
    /// More than any profile takes.
    const MAX_BYTES: u64 = 128 << 20;
    if file.metadata()?.len() > MAX_BYTES {
        return Err(io::Error::other(format!(
            "it is over the limit of {MAX_BYTES} bytes for a profile"
        )));
    }
    let mut bytes = Vec::new();
    file.take(MAX_BYTES).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Writes `bytes` under the first free name for a backup of `path`. One that holds them already
/// will do, so that retries leave no more copies.
fn back_up(path: &Path, bytes: &[u8]) -> io::Result<PathBuf> {
    let mut number = 1_u64;
    loop {
        let backup = path.with_added_extension(format!("{number}.bak"));
        match backup.symlink_metadata() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                pgokit_fs::write_atomic(&backup, bytes)?;
                return Ok(backup);
            }
            Err(error) => return Err(error),
            Ok(found)
                if found.is_file()
                    && found.len() == bytes.len() as u64
                    && std::fs::read(&backup)? == bytes =>
            {
                return Ok(backup);
            }
            Ok(_) => number += 1,
        }
    }
}

impl Store for FileStore {
    fn read(&mut self, path: &Path) -> io::Result<Vec<u8>> {
        match open(path, &mut File::options()) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
            file => contents(&file?),
        }
    }

    fn update(
        &mut self,
        path: &Path,
        timeout: Duration,
        change: Change<'_>,
    ) -> Result<Option<PathBuf>, Error> {
        let open_or_create = || {
            open(
                path,
                File::options().write(true).create(true).truncate(false),
            )
        };
        let locked = pgokit_fs::lock_with(path, Some(timeout), open_or_create)?;
        let old = contents(&locked)?;
        let (new, backup) = match change(&old)? {
            Update::Unchanged => return Ok(None),
            Update::Replace(new) => (new, None),
            Update::StartAfresh(new) => (new, Some(back_up(path, &old)?)),
        };
        pgokit_fs::write_atomic(path, &new)?;
        Ok(backup)
    }
}
