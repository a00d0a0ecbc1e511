//! The Linux archive: a prefix, below one top folder.

use std::env::consts::ARCH;
use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::Result;
use flate2::Compression;
use flate2::write::GzEncoder;

use super::NAME;
use super::tree::{Files, mode};

/// A fixed time keeps the bytes the same. It is not 0, which tar warns of.
const MODIFIED: u64 = 1_700_000_000;

pub(super) fn write(files: &Files, folder: &Path, compression: Compression) -> Result<PathBuf> {
    let top = format!("{NAME}-{ARCH}-linux");
    let path = folder.join(format!("{top}.tar.gz"));
    let mut archive = tar::Builder::new(GzEncoder::new(File::create(&path)?, compression));
    for (name, contents) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(contents.len() as u64);
        header.set_mode(mode(name));
        header.set_uid(0);
        header.set_gid(0);
        header.set_mtime(MODIFIED);
        archive.append_data(&mut header, format!("{top}/{name}"), &contents[..])?;
    }
    archive.into_inner()?.finish()?;
    Ok(path)
}
