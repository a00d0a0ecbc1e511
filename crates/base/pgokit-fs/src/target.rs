//! What an output path leads to.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Target {
    /// A regular file, which need not exist yet, by a path without links.
    File(PathBuf),
    /// One of this process's descriptors, as in `/dev/stdout`.
    Descriptor(i32),
    /// A device, a pipe or another process's descriptor.
    Stream(PathBuf),
}

impl Target {
    /// Follows links, the last of which may dangle. Fails if the folder does not exist.
    pub(crate) fn of(path: &Path) -> io::Result<Self> {
        /// As in Linux.
        const MAX_LINKS: usize = 40;
        let mut path = path.to_owned();
        for _ in 0..MAX_LINKS {
            let ends_in_slash = path.as_os_str().as_encoded_bytes().ends_with(b"/");
            let name = match path.file_name() {
                Some(name) if !ends_in_slash && !path.is_dir() => name,
                _ => return Err(io::ErrorKind::IsADirectory.into()),
            };
            let folder = folder_of(&path).canonicalize()?;
            let resolved = folder.join(name);
            if folder == Path::new("/dev/fd") || folder == own_descriptors() {
                let number = name.to_str().and_then(|name| name.parse().ok());
                return Ok(Self::Descriptor(number.ok_or(io::ErrorKind::NotFound)?));
            }
            if folder.starts_with("/proc") {
                return Ok(Self::Stream(resolved));
            }
            match fs::symlink_metadata(&resolved) {
                Ok(found) if found.is_symlink() => path = folder.join(fs::read_link(&resolved)?),
                Ok(found) if !found.is_file() => return Ok(Self::Stream(resolved)),
                _ => return Ok(Self::File(resolved)),
            }
        }
        Err(io::Error::other("too many levels of symbolic links"))
    }
}

fn own_descriptors() -> PathBuf {
    format!("/proc/{}/fd", std::process::id()).into()
}

/// The folder that holds `path`.
pub(crate) fn folder_of(path: &Path) -> &Path {
    match path.parent() {
        Some(folder) if !folder.as_os_str().is_empty() => folder,
        _ => Path::new("."),
    }
}

/// Whether both paths lead to one regular file, or would once it is created.
pub fn is_same_file(first: &Path, second: &Path) -> bool {
    if first.is_file() && second.is_file() {
        return same_file::is_same_file(first, second).unwrap_or(false);
    }
    match (Target::of(first), Target::of(second)) {
        (Ok(Target::File(first)), Ok(Target::File(second))) => first == second,
        _ => false,
    }
}
