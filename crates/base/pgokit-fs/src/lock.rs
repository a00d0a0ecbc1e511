//! Locking a file that others replace by renaming.

use std::fs::File;
use std::io;
use std::path::Path;

use same_file::Handle;

/// Opens `path` for reading and writing, creating it if need be, and waits for an exclusive
/// lock, which lasts until the file is dropped.
///
/// A lock stays with the old file when a new one is renamed over it. So this checks that the
/// path still names the file it locked, and otherwise starts again.
pub fn lock(path: &Path) -> io::Result<File> {
    loop {
        let file = File::options()
            .read(true)
            .write(true)
            .create(true)
            .truncate(false)
            .open(path)?;
        file.lock()?;
        match Handle::from_path(path) {
            Ok(named) if named == Handle::from_file(file.try_clone()?)? => return Ok(file),
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
            _ => {}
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
