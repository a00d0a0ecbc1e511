//! The folder that `perf record --threads` writes.

use std::io;
use std::path::{Path, PathBuf};

/// The files of the recording in `folder`: first `data`, which has the header, and then each
/// thread's `data.N`.
pub fn files_of_folder(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let header = folder.join("data");
    if !header.is_file() {
        let cause = "not a folder that `perf record` wrote: it has no file `data`";
        return Err(io::Error::new(io::ErrorKind::NotFound, cause));
    }
    let mut numbered = Vec::new();
    for entry in folder.read_dir()? {
        let entry = entry?;
        let name = entry.file_name();
        let suffix = name.to_str().and_then(|name| name.strip_prefix("data."));
        if let Some(number) = suffix.and_then(|suffix| suffix.parse::<u32>().ok()) {
            numbered.push((number, entry.path()));
        }
    }
    numbered.sort();
    let mut files = vec![header];
    files.extend(numbered.into_iter().map(|(_, path)| path));
    Ok(files)
}
