//! The source archive. Unlike packaged crates, it keeps the lock file and the release profile.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::Result;
use flate2::Compression;
use flate2::write::GzEncoder;

use super::NAME;
use xtask_support::Context;

const CONTENTS: [&str; 12] = [
    ".cargo",
    ".ci",
    "CHANGELOG.md",
    "Cargo.lock",
    "Cargo.toml",
    "LICENSE-APACHE",
    "LICENSE-MIT",
    "README.md",
    "crates",
    "docs",
    "fixtures",
    "xtask",
];
/// What builds and tools leave among the sources.
const LITTER: [&str; 6] = [
    "target",
    "node_modules",
    "__pycache__",
    ".mypy_cache",
    ".pytest_cache",
    ".ruff_cache",
];

/// Writes the archive, the same bytes for the same sources, and gives its path.
pub(super) fn write(context: &Context, folder: &Path, compression: Compression) -> Result<PathBuf> {
    let path = folder.join(format!("{NAME}.tar.gz"));
    let mut archive = tar::Builder::new(GzEncoder::new(File::create(&path)?, compression));
    archive.mode(tar::HeaderMode::Deterministic);
    for top in CONTENTS {
        let entries = walkdir::WalkDir::new(context.root.join(top))
            .sort_by_file_name()
            .into_iter();
        for entry in
            entries.filter_entry(|entry| !LITTER.iter().any(|litter| entry.file_name() == *litter))
        {
            let entry = entry?;
            archive.append_path_with_name(
                entry.path(),
                PathBuf::from(NAME).join(entry.path().strip_prefix(&context.root)?),
            )?;
        }
    }
    archive.into_inner()?.finish()?;
    Ok(path)
}
