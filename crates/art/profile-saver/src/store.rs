//! Where profiles are kept.

use std::fs::{File, OpenOptions, TryLockError};
use std::io::{self, Read};
use std::path::Path;
use std::time::{Duration, Instant};

use compilation_profile::limits;

/// Gets a file's contents and returns its new ones, or `None` to leave it alone.
pub type Change<'a> = &'a mut dyn FnMut(&[u8]) -> io::Result<Option<Vec<u8>>>;

/// The file system, as far as the saver uses it for profiles.
pub trait Store: Send {
    /// The contents of a file, which are empty if it does not exist.
    fn read(&mut self, path: &Path) -> io::Result<Vec<u8>>;

    /// Reads a file and replaces it, whole or not at all, with no other writer in between. If
    /// another writer has it, waits for at most `patience`.
    fn update(&mut self, path: &Path, patience: Duration, change: Change<'_>) -> io::Result<()>;
}

/// Real files, shared with ART by its protocol: an exclusive `flock` on the profile itself, held
/// from reading until a temporary file is renamed over it. A symbolic link is not followed.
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
    let mut bytes = Vec::new();
    file.take(limits::FILE_BYTES as u64)
        .read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn lock(path: &Path, patience: Duration) -> io::Result<File> {
    let start = Instant::now();
    loop {
        let file = open(
            path,
            File::options().write(true).create(true).truncate(false),
        )?;
        match file.try_lock() {
            Ok(()) => {}
            Err(TryLockError::Error(error)) => return Err(error),
            Err(TryLockError::WouldBlock) if start.elapsed() >= patience => {
                return Err(io::Error::new(
                    io::ErrorKind::WouldBlock,
                    "another process has it locked",
                ));
            }
            Err(TryLockError::WouldBlock) => {
                std::thread::sleep(Duration::from_millis(2));
                continue;
            }
        }
        // The last holder may have renamed a new file over the one that we opened.
        let locked = same_file::Handle::from_file(file.try_clone()?)?;
        if same_file::Handle::from_path(path).is_ok_and(|named| named == locked) {
            return Ok(file);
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

    fn update(&mut self, path: &Path, patience: Duration, change: Change<'_>) -> io::Result<()> {
        let locked = lock(path, patience)?;
        change(&contents(&locked)?)?.map_or(Ok(()), |bytes| pgokit_fs::write_atomic(path, &bytes))
    }
}
