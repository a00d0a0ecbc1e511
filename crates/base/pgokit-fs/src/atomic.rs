//! Replacing a file whole or not at all.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

/// An output that takes the place of its target on [`commit`](Self::commit). Dropping it
/// instead leaves the target as it was. Writes are not buffered.
///
/// A link is followed and kept, and so is the target's mode. Devices, pipes and inherited
/// descriptors cannot be replaced, so they are written directly.
#[derive(Debug)]
pub struct AtomicFile {
    file: File,
    rename: Option<(TempPath, PathBuf)>,
}

impl AtomicFile {
    /// Starts a temporary file beside `path`.
    pub fn create(path: &Path) -> io::Result<Self> {
        let existing = fs::metadata(path).ok();
        let replaceable = existing.as_ref().is_none_or(fs::Metadata::is_file);
        let Some(target) = resolve_links(path)?.filter(|_| replaceable) else {
            return Ok(Self {
                file: File::create(path)?,
                rename: None,
            });
        };
        let folder = target.parent().unwrap_or(Path::new(""));
        // Opening the file ourselves gives it the usual mode rather than a private one.
        let temporary = tempfile::Builder::new()
            .prefix(".pgokit-")
            .suffix(".tmp")
            .make_in(folder, |path| File::create_new(path))?;
        let (file, temporary) = temporary.into_parts();
        if let Some(existing) = existing {
            file.set_permissions(existing.permissions())?;
        }
        Ok(Self {
            file,
            rename: Some((temporary, target)),
        })
    }

    /// The file being written, to lock or sync it before the commit.
    pub fn as_file(&self) -> &File {
        &self.file
    }

    /// Puts what was written in the target's place.
    pub fn commit(self) -> io::Result<()> {
        match self.rename {
            Some((temporary, target)) => temporary.persist(target).map_err(|failure| failure.error),
            None => Ok(()),
        }
    }
}

impl Write for AtomicFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

/// Replaces the file at `path` with `bytes`, through an [`AtomicFile`].
pub fn write_atomic(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = AtomicFile::create(path)?;
    file.write_all(bytes)?;
    file.commit()
}

/// Where `path` leads, whether or not that file exists yet; `None` for an inherited descriptor.
fn resolve_links(path: &Path) -> io::Result<Option<PathBuf>> {
    const MAX_LINKS: usize = 40;
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        if path.starts_with("/dev/fd") || path.starts_with("/proc") {
            return Ok(None);
        }
        match fs::read_link(&path) {
            Ok(next) => path = path.parent().unwrap_or(Path::new("")).join(next),
            Err(_) => return Ok(Some(path)),
        }
    }
    Err(io::Error::other("too many levels of symbolic links"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_abandoned_write_leaves_no_trace() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("out");
        write_atomic(&path, b"old").unwrap();
        AtomicFile::create(&path)
            .unwrap()
            .write_all(b"new")
            .unwrap();
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }

    #[cfg(unix)]
    #[test]
    fn links_and_modes_are_kept() {
        use std::os::unix::fs::{PermissionsExt, symlink};
        let folder = tempfile::tempdir().unwrap();
        let (link, target) = (folder.path().join("link"), folder.path().join("target"));
        symlink("target", &link).unwrap();
        write_atomic(&link, b"first").unwrap();
        fs::set_permissions(&target, fs::Permissions::from_mode(0o640)).unwrap();
        write_atomic(&link, b"second").unwrap();
        assert!(link.is_symlink());
        assert_eq!(fs::read(&target).unwrap(), b"second");
        assert_eq!(
            target.metadata().unwrap().permissions().mode() & 0o777,
            0o640
        );
    }
}
