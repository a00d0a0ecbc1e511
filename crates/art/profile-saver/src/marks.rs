//! Marks that tell the system which other apps' code this one has loaded.

use std::fs::File;
use std::io;
use std::path::{Component, Path, PathBuf};

use crate::error::Error;
use crate::tracked_file::base_path;

fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

pub(crate) fn mark_if_foreign(
    location: &Path,
    code_paths: &[PathBuf],
    data_folder: &Path,
    marks_folder: &Path,
) -> Result<bool, Error> {
    let apk = location
        .to_str()
        .and_then(|text| str::from_utf8(base_path(text.as_bytes())).ok());
    let given = apk.map_or(location, Path::new);
    let resolved = real(given);
    let is_own_code = code_paths
        .iter()
        .any(|own| own == given || real(own) == resolved);
    // Paths are compared by whole parts, and an unknown folder holds nothing.
    let is_own_data =
        !data_folder.as_os_str().is_empty() && resolved.starts_with(real(data_folder));
    if is_own_code || is_own_data {
        return Ok(false);
    }

    let mut name = std::ffi::OsString::new();
    for part in resolved
        .components()
        .filter(|part| !matches!(part, Component::RootDir | Component::Prefix(_)))
    {
        name.push("@");
        name.push(part);
    }
    let path = marks_folder.join(name);
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0);
    match options.write(true).create_new(true).open(&path) {
        Ok(_) => Ok(true),
        Err(cause)
            if cause.kind() == io::ErrorKind::AlreadyExists
                && path.parent() == Some(marks_folder) =>
        {
            Ok(false)
        }
        Err(cause) => Err(Error::from(cause).in_file(path)),
    }
}
