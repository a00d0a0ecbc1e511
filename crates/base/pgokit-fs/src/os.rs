//! The system calls for outputs that the standard library lacks.

#![allow(unsafe_code)]

use std::fs::File;
use std::io;
use std::path::Path;

pub(crate) use unnamed::{create_unnamed, give_name};

#[cfg(target_os = "linux")]
mod unnamed {
    use std::ffi::CString;
    use std::os::fd::AsRawFd;
    use std::os::unix::ffi::OsStrExt;
    use std::os::unix::fs::OpenOptionsExt;

    use super::{File, Path, io};

    /// A file in `folder` that has no name yet, if the file system can make one.
    pub(crate) fn create_unnamed(folder: &Path) -> Option<File> {
        let mut options = File::options();
        options.read(true).write(true).custom_flags(libc::O_TMPFILE);
        let file = options.open(folder).ok()?;
        // Without /proc it could never be given a name.
        Path::new(&proc_path(&file)).exists().then_some(file)
    }

    /// Links a file from [`create_unnamed`] at `path`.
    pub(crate) fn give_name(file: &File, path: &Path) -> io::Result<()> {
        let from = CString::new(proc_path(file))?;
        let to = CString::new(path.as_os_str().as_bytes())?;
        // SAFETY: both strings outlive the call.
        let status = unsafe {
            libc::linkat(
                libc::AT_FDCWD,
                from.as_ptr(),
                libc::AT_FDCWD,
                to.as_ptr(),
                libc::AT_SYMLINK_FOLLOW,
            )
        };
        if status != 0 {
            return Err(io::Error::last_os_error());
        }
        Ok(())
    }

    fn proc_path(file: &File) -> String {
        format!("/proc/self/fd/{}", file.as_raw_fd())
    }
}

#[cfg(not(target_os = "linux"))]
mod unnamed {
    use super::{File, Path, io};

    pub(crate) fn create_unnamed(_folder: &Path) -> Option<File> {
        None
    }

    pub(crate) fn give_name(_file: &File, _path: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

/// Asks the disk to start on what has been written. A failure shows again in the final sync.
pub(crate) fn start_writeback(_file: &File) {
    #[cfg(target_os = "linux")]
    // SAFETY: the descriptor is open, and the call takes no pointers.
    unsafe {
        let descriptor = std::os::fd::AsRawFd::as_raw_fd(_file);
        libc::sync_file_range(descriptor, 0, 0, libc::SYNC_FILE_RANGE_WRITE);
    }
}

/// A copy of an inherited descriptor. Opening its path instead would lose its position.
#[cfg(unix)]
pub fn duplicate_descriptor(descriptor: i32) -> io::Result<File> {
    // SAFETY: the call takes no pointers, and fails if the descriptor is not open.
    let copy = unsafe { libc::fcntl(descriptor, libc::F_DUPFD_CLOEXEC, 0) };
    if copy < 0 {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: the copy is open, and nothing else owns it.
    Ok(unsafe { std::os::fd::FromRawFd::from_raw_fd(copy) })
}

/// Fails, since descriptors are inherited only on Unix.
#[cfg(not(unix))]
pub fn duplicate_descriptor(_descriptor: i32) -> io::Result<File> {
    Err(io::ErrorKind::Unsupported.into())
}

#[cfg(unix)]
pub(crate) fn is_appending(file: &File) -> bool {
    // SAFETY: the descriptor is open, and the call takes no pointers.
    let flags = unsafe { libc::fcntl(std::os::fd::AsRawFd::as_raw_fd(file), libc::F_GETFL) };
    flags & libc::O_APPEND != 0
}

/// Only streams are written directly here, and they are opened to append.
#[cfg(not(unix))]
pub(crate) fn is_appending(_file: &File) -> bool {
    true
}

/// Makes a rename in `folder` durable.
pub(crate) fn sync_folder(folder: &Path) -> io::Result<()> {
    use io::ErrorKind::{InvalidInput, PermissionDenied, Unsupported};
    match File::open(folder).and_then(|folder| folder.sync_all()) {
        // Windows, folders that may not be listed and some network file systems have no way to.
        Err(error) if matches!(error.kind(), PermissionDenied | InvalidInput | Unsupported) => {
            Ok(())
        }
        result => result,
    }
}
