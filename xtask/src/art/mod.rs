//! Tasks for ART profiles.

pub(crate) mod bench;
mod bombs;
mod e2e;
mod fixtures;
mod large_app;
mod limits;

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context as _, Result, ensure};
use zip::{CompressionMethod, ZipWriter, write::SimpleFileOptions};

use crate::context::Context;
use crate::family::Family;
use crate::shell::{Run, debian, python};

pub(crate) const FAMILY: Family = Family {
    name: "art",
    e2e: &[("art-libart", e2e::libart), ("art-limits", limits::check)],
    benches: &[
        ("art-merge", bench::merge),
        ("art-many", bench::many_inputs),
        ("art-compile", bench::compile),
        ("art-saver", bench::saver),
    ],
    fixtures: Some(fixtures::make),
    recordings: None,
};

/// Commands whose report pages are large, and the folder to run them in.
pub(crate) fn large_pages(context: &Context) -> Result<(PathBuf, [(&'static str, String); 3])> {
    let (inputs, work) = (large_app::prepare(context)?, context.scratch("art-pages")?);
    for name in ["x10.apk", "exact-x10.txt", "wildcard-x10.txt"] {
        fs::copy(inputs.join(name), work.join(name))?;
    }
    for rules in ["exact", "wildcard"] {
        artprof(
            context,
            &work,
            &format!("compile --apk x10.apk -o {rules}.prof {rules}-x10.txt"),
        )?
        .capture()?;
    }
    let commands = [
        ("art-dump", "dump exact.prof"),
        ("art-diff", "diff --summary wildcard.prof exact.prof"),
        (
            "art-compile",
            "compile --counts -o OUT exact-x10.txt wildcard-x10.txt",
        ),
    ];
    Ok((
        work,
        commands.map(|(name, args)| (name, format!("art {args} --apk x10.apk"))),
    ))
}

/// `artprof --quiet` with the words of `args`, run in `folder`.
fn artprof(context: &Context, folder: &Path, args: &str) -> Result<Command> {
    let mut command = Command::new(context.bin("artprof")?);
    command
        .current_dir(folder)
        .arg("--quiet")
        .args(args.split_whitespace());
    Ok(command)
}

/// The kit's driver of Android 11's ART with the words of `args`, run in `folder`.
fn libart(context: &Context, folder: &Path, args: &str) -> Result<Command> {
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
pub(crate) fn fleet(context: &Context, options: &str) -> Result<PathBuf> {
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
fn ensure_same(context: &Context, a: &Path, b: &Path) -> Result<()> {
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
fn write_zip(path: &Path, entries: &[(&str, PathBuf)]) -> Result<()> {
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
fn smali(sources: &[PathBuf], dex: PathBuf) -> Result<PathBuf> {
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
