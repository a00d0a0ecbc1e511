//! The source archive. Unlike packaged crates, it keeps the lock file and the release profile.

use std::fs::{self, File};
use std::path::PathBuf;

use anyhow::Result;
use flate2::Compression;
use flate2::write::GzEncoder;

use xtask_support::Context;

const NAME: &str = concat!("pgokit-", env!("CARGO_PKG_VERSION"));
const CONTENTS: [&str; 11] = [
    ".cargo",
    ".ci",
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
pub(crate) fn dist(context: &Context) -> Result<PathBuf> {
    let path = context.target.join(format!("dist/{NAME}.tar.gz"));
    fs::create_dir_all(context.target.join("dist"))?;
    let mut archive =
        tar::Builder::new(GzEncoder::new(File::create(&path)?, Compression::default()));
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
