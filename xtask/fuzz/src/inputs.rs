//! Seeds and scratch files for the targets.

use std::path::{Path, PathBuf};

/// No input under 1 kB may take a process past 32 MiB, of which code and stacks need some.
pub(crate) const SMALL_INPUT: usize = 1024;

pub(crate) fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../../fixtures")
        .join(name)
}

pub(crate) fn read(name: &str) -> Vec<u8> {
    std::fs::read(fixture(name)).unwrap_or_else(|error| panic!("fixtures/{name}: {error}"))
}

pub(crate) fn read_all(names: &[&str]) -> Vec<Vec<u8>> {
    names.iter().map(|name| read(name)).collect()
}

/// A temporary file that holds `data`, for code that opens its inputs itself.
pub(crate) fn file_of(data: &[u8]) -> tempfile::TempPath {
    let mut file = tempfile::NamedTempFile::new().expect("the temporary folder is usable");
    std::io::Write::write_all(&mut file, data).expect("the temporary folder has room");
    file.into_temp_path()
}
