//! Replacing a file whole or not at all.

use std::fs::{self, File};
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};

use crate::os;
use crate::target::{Target, folder_of};
use crate::temporary::TemporaryName;

/// An output that takes the place of its target on [`commit`](Self::commit). Dropping it
/// instead leaves the target as it was. Writes are not buffered.
///
/// A link is followed and kept, and so is the target's mode. Devices, pipes and inherited
/// descriptors cannot be replaced, so they are written directly.
#[derive(Debug)]
pub struct AtomicFile {
    file: File,
    /// `None` if `file` is the target itself.
    replacement: Option<Replacement>,
    /// Bytes written since the disk was last told to start on them.
    pending: usize,
}

#[derive(Debug)]
struct Replacement {
    target: PathBuf,
    /// `None` while the file has no name, so that not even SIGKILL can leave it behind.
    name: Option<TemporaryName>,
}

impl AtomicFile {
    /// Starts a temporary file beside `path`.
    pub fn create(path: &Path) -> io::Result<Self> {
        let (file, replacement) = match Target::of(path)? {
            Target::Descriptor(number) => (os::duplicate_descriptor(number)?, None),
            Target::Stream(path) => (File::options().append(true).open(path)?, None),
            Target::File(target) => {
                let (file, name) = create_beside(&target)?;
                (file, Some(Replacement { target, name }))
            }
        };
        Ok(Self {
            file,
            replacement,
            pending: 0,
        })
    }

    /// The file being written, to lock it or seek in it before the commit.
    pub fn as_file(&self) -> &File {
        &self.file
    }

    /// Puts what was written in the target's place. The data is synced before the rename and the
    /// folder after it, so even after a power cut the target is whole, old or new.
    pub fn commit(mut self) -> io::Result<()> {
        let Some(Replacement { target, name }) = self.replacement else {
            // A descriptor that was opened without truncation must not keep its old tail.
            if self.file.metadata()?.is_file() && !os::is_appending(&self.file) {
                let end = self.file.stream_position()?;
                self.file.set_len(end)?;
            }
            return Ok(());
        };
        self.file.sync_all()?;
        let folder = folder_of(&target);
        let name = match name {
            Some(name) => name,
            None => TemporaryName::make(folder, |path| os::give_name(&self.file, path))?.1,
        };
        name.rename_to(&target)?;
        os::sync_folder(folder)
    }
}

fn create_beside(target: &Path) -> io::Result<(File, Option<TemporaryName>)> {
    let folder = folder_of(target);
    let (file, name) = match os::create_unnamed(folder) {
        Some(file) => (file, None),
        None => {
            let (file, name) = TemporaryName::make(folder, |path| File::create_new(path))?;
            (file, Some(name))
        }
    };
    if let Ok(existing) = fs::metadata(target) {
        file.set_permissions(existing.permissions())?;
    }
    Ok((file, name))
}

impl Write for AtomicFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        /// The disk works while we go on computing, so that the final sync has little left to do.
        const WRITE_BEHIND: usize = 2 << 20;
        let written = self.file.write(&bytes[..bytes.len().min(WRITE_BEHIND)])?;
        self.pending += written;
        if self.pending >= WRITE_BEHIND && self.replacement.is_some() {
            os::start_writeback(&self.file);
            self.pending = 0;
        }
        Ok(written)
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
