//! Locking a file that others replace by renaming.

use std::fs::{File, TryLockError};
use std::io;
use std::path::Path;
use std::time::{Duration, Instant};

use same_file::Handle;

/// Opens `path` for reading and writing, creating it if need be, and waits for an exclusive
/// lock, which lasts until the file is dropped.
pub fn lock(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    options.read(true).write(true).create(true).truncate(false);
    lock_with(path, None, || options.open(path))
}

/// Like [`lock`], with the caller's way to open `path` and a `timeout`, after which the error is
/// of kind `WouldBlock`.
///
/// A lock stays with the old file when a new one is renamed over it. So this checks that the
/// path still names the file that it locked, and otherwise starts again.
pub fn lock_with(
    path: &Path,
    timeout: Option<Duration>,
    mut open: impl FnMut() -> io::Result<File>,
) -> io::Result<File> {
    let start = Instant::now();
    loop {
        let file = open()?;
        let time_left = timeout.map(|timeout| timeout.saturating_sub(start.elapsed()));
        lock_open_file(&file, time_left)?;
        let locked = Handle::from_file(file.try_clone()?)?;
        match Handle::from_path(path) {
            Ok(named) if named == locked => return Ok(file),
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
            _ => {}
        }
    }
}

/// Takes an exclusive lock on a file that has no path to check, such as an inherited descriptor.
/// After `timeout` the error is of kind `WouldBlock`.
pub fn lock_open_file(file: &File, timeout: Option<Duration>) -> io::Result<()> {
    /// The system has no lock call with a timeout, so we poll.
    const POLL_INTERVAL: Duration = Duration::from_millis(2);
    let Some(timeout) = timeout else {
        return file.lock();
    };
    let start = Instant::now();
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(()),
            Err(TryLockError::Error(error)) => return Err(error),
            Err(TryLockError::WouldBlock) if start.elapsed() >= timeout => {
                return Err(io::Error::new(
                    io::ErrorKind::WouldBlock,
                    "another process has it locked",
                ));
            }
            Err(TryLockError::WouldBlock) => std::thread::sleep(POLL_INTERVAL),
        }
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn writers_that_replace_the_file_lose_no_update() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("shared");
        std::thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| {
                    for _ in 0..10 {
                        let locked = lock(&path).unwrap();
                        let text = io::read_to_string(&locked).unwrap() + "x";
                        crate::write_atomic(&path, text.as_bytes()).unwrap();
                    }
                });
            }
        });
        assert_eq!(std::fs::read(&path).unwrap().len(), 40);
    }
}
