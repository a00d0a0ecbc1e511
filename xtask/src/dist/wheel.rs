//! The wheel, in the Python Packaging Authority's binary distribution format. It has no Python code:
//! pip puts `.data/scripts` beside the environment's `python`, and `.data/data` below its prefix.

use std::env::consts::ARCH;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use flate2::Compression;
use sha2::{Digest, Sha256};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::tree::{BIN, Files, mode};
use super::{NAME, VERSION};

pub(super) fn write(files: &Files, folder: &Path, compression: Compression) -> Result<PathBuf> {
    // The programs need no C library at all, so both kinds of Linux can run them.
    let platforms = ["manylinux_2_17", "musllinux_1_1"].map(|linux| format!("{linux}_{ARCH}"));
    let path = folder.join(format!("{NAME}-py3-none-{}.whl", platforms.join(".")));
    let mut wheel = Wheel {
        zip: ZipWriter::new(File::create(&path)?),
        method: if compression == Compression::none() {
            CompressionMethod::Stored
        } else {
            CompressionMethod::Deflated
        },
        record: String::new(),
    };
    for (name, contents) in files {
        let place = match name.strip_prefix(BIN) {
            Some(program) => format!("scripts/{program}"),
            None => format!("data/{name}"),
        };
        wheel.add(&format!("{NAME}.data/{place}"), contents, mode(name))?;
    }
    let metadata = format!(
        "Metadata-Version: 2.1\nName: pgokit\nVersion: {VERSION}\n\
         Summary: Tools for the whole profile-guided optimisation loop, as static Linux programs\n\
         License: {}\n",
        env!("CARGO_PKG_LICENSE")
    );
    let tags = platforms.map(|platform| format!("Tag: py3-none-{platform}\n"));
    let about = format!(
        "Wheel-Version: 1.0\nGenerator: pgokit-xtask\nRoot-Is-Purelib: false\n{}",
        tags.concat()
    );
    let info = format!("{NAME}.dist-info");
    wheel.add(&format!("{info}/METADATA"), metadata.as_bytes(), 0o644)?;
    wheel.add(&format!("{info}/WHEEL"), about.as_bytes(), 0o644)?;
    // The record lists itself, without a hash.
    let record = format!("{}{info}/RECORD,,\n", wheel.record);
    wheel.add(&format!("{info}/RECORD"), record.as_bytes(), 0o644)?;
    wheel.zip.finish()?;
    Ok(path)
}

struct Wheel {
    zip: ZipWriter<File>,
    method: CompressionMethod,
    /// A line for each file so far: its name, hash and size.
    record: String,
}

impl Wheel {
    fn add(&mut self, name: &str, contents: &[u8], mode: u32) -> Result<()> {
        let options = SimpleFileOptions::DEFAULT
            .compression_method(self.method)
            .unix_permissions(mode);
        self.zip.start_file(name, options)?;
        self.zip.write_all(contents)?;
        let hash = URL_SAFE_NO_PAD.encode(Sha256::digest(contents));
        self.record += &format!("{name},sha256={hash},{}\n", contents.len());
        Ok(())
    }
}
