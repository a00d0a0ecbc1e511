//! Commands and generated inputs for ART profiles.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context as _, Result, ensure};
use zip::{CompressionMethod, ZipWriter, write::SimpleFileOptions};

use crate::context::Context;
use crate::shell::{Run, debian, python};

/// `artprof --quiet` with the words of `args`, run in `folder`.
pub fn artprof(context: &Context, folder: &Path, args: &str) -> Result<Command> {
    let mut command = Command::new(context.bin("artprof")?);
    command
        .current_dir(folder)
        .arg("--quiet")
        .args(args.split_whitespace());
    Ok(command)
}

/// The kit's driver of Android 11's ART with the words of `args`, run in `folder`.
pub fn libart(context: &Context, folder: &Path, args: &str) -> Result<Command> {
    let built = context.cache("art-peer")?;
    if !built.join("libart_peer").exists() {
        debian("sh", "dash")?.arg(context.kit("art")?.join("peer/build.sh")).arg(&built).capture().context(
            "cannot build the ART peer; install it with: apt-get install g++ dexdump android-libart libdeflate-dev zlib1g-dev",
        )?;
    }
    let mut command = Command::new(built.join("libart_peer"));
    command.current_dir(folder).args(args.split_whitespace());
    Ok(command)
}

/// A folder of device profiles from the kit's generator, made once for each set of `options`.
pub fn fleet(context: &Context, options: &str) -> Result<PathBuf> {
    let folder = context.cache(&format!("art-fleet{}", options.replace([' ', '-'], "_")))?;
    if !folder.join("good.txt").exists() {
        python(&context.kit("art")?.join("gen_fleet.py"))?
            .arg(&folder)
            .args(options.split_whitespace())
            .capture()?;
    }
    Ok(folder)
}

/// Fails unless two files have the same canonical dump.
pub fn ensure_same(context: &Context, a: &Path, b: &Path) -> Result<()> {
    let dump = |path| {
        artprof(context, &context.root, "dump --format=canonical")?
            .arg(path)
            .read()
    };
    ensure!(
        dump(a)? == dump(b)?,
        "{} and {} differ",
        a.display(),
        b.display()
    );
    Ok(())
}

/// Writes a zip of some files, each with its name inside. Nothing is compressed, so the bytes do not
/// depend on a zlib.
pub fn write_zip(path: &Path, entries: &[(&str, PathBuf)]) -> Result<()> {
    let options = SimpleFileOptions::DEFAULT
        .compression_method(CompressionMethod::Stored)
        .system(zip::System::Unix);
    let mut zip = ZipWriter::new(File::create(path)?);
    for (name, file) in entries {
        zip.start_file(name, options)?;
        zip.write_all(&fs::read(file)?)?;
    }
    Ok(zip.finish().map(drop)?)
}

/// Assembles the smali files in some folders.
pub fn smali(sources: &[PathBuf], dex: PathBuf) -> Result<PathBuf> {
    let output = debian("smali", "libsmali-java")?
        .args(["assemble", "--jobs", "1", "--output"])
        .arg(&dex)
        .args(sources)
        .capture()?;
    // smali exits with 0 even when it refuses its input.
    ensure!(
        dex.exists(),
        "smali failed: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(dex)
}
