//! Finding the file behind a mapping on this machine.

use std::path::{Path, PathBuf};

use pgokit_fs::is_same_file;

use crate::MappedFile;

pub(crate) fn path_of(file: &MappedFile) -> PathBuf {
    #[cfg(unix)]
    return <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(&file.path).into();
    #[cfg(not(unix))]
    String::from_utf8_lossy(&file.path).into_owned().into()
}

/// Whether the kernel's name for a mapping is that of a file.
pub(crate) fn is_file(file: &MappedFile) -> bool {
    file.path.starts_with(b"/")
        && !file.path.starts_with(b"//")
        && !file.path.starts_with(b"/memfd:")
}

/// Where to read the file that process `pid` knows as `path`. A process in a container has other
/// files than we do, and one whose executable was replaced still has the old one.
pub(crate) fn in_process(pid: u32, path: &Path) -> PathBuf {
    let process = PathBuf::from(format!("/proc/{pid}"));
    let executable = process.join("exe");
    let mut deleted = path.as_os_str().to_owned();
    deleted.push(" (deleted)");
    if executable.read_link().is_ok_and(|link| link == deleted) {
        return executable;
    }
    let below_root = process
        .join("root")
        .join(path.strip_prefix("/").unwrap_or(path));
    if below_root.is_file() && !is_same_file(&below_root, path) {
        return below_root;
    }
    path.to_owned()
}

/// Whether `path` is a library in one of the folders that the loader searches by itself.
pub(crate) fn is_system_library(path: &Path) -> bool {
    let folder = path.parent().and_then(Path::to_str).unwrap_or_default();
    let folder = folder.strip_prefix("/usr").unwrap_or(folder);
    let is_multiarch = folder.starts_with("/lib/") && folder.ends_with("-linux-gnu");
    folder == "/lib" || folder == "/lib64" || is_multiarch
}
