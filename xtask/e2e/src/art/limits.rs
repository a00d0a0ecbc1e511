//! `artprof` on bombs, forged counts and the most expanding small inputs, under a cap on memory.

use std::fs;
use std::io::Write;
use std::path::Path;

use anyhow::{Result, ensure};
use zip::{ZipWriter, write::SimpleFileOptions};

use super::bombs;
use crate::capped::Capped;
use xtask_support::Context;

/// A zip whose one entry is `head` and then `megabytes` of zeros.
fn zip_bomb(path: &Path, name: &str, head: &[u8], megabytes: usize) -> Result<()> {
    let mut zip = ZipWriter::new(fs::File::create(path)?);
    zip.start_file(
        name,
        SimpleFileOptions::default().compression_level(Some(1)),
    )?;
    zip.write_all(head)?;
    (0..megabytes).try_for_each(|_| zip.write_all(&vec![0; 1 << 20]))?;
    Ok(zip.finish().map(drop)?)
}

pub(crate) fn check(context: &Context) -> Result<()> {
    let mut artprof = Capped::new(context, "artprof")?;
    artprof.stdin = "events";
    let work = &artprof.folder;
    fs::copy(
        context.root.join("fixtures/art/app.apk"),
        work.join("app.apk"),
    )?;
    fs::write(
        work.join("events"),
        "profile 016\ndex a checksum=1 types=1 methods=790000000\nmethod 789999999 S\n",
    )?;
    refusals(&artprof)?;
    small_inputs(&artprof)
}

fn refusals(artprof: &Capped) -> Result<()> {
    let work = &artprof.folder;
    fs::write(
        work.join("forged.prof"),
        b"pro\x00010\x00\x01\xff\xff\xff\xff\x00\x00\x00\x00",
    )?;
    fs::write(work.join("long.txt"), "L".repeat(8 << 20))?;
    fs::write(work.join("stars.txt"), "*a".repeat(400))?;
    fs::write(work.join("one.txt"), "La;")?;
    fs::write(work.join("caches.dm"), bombs::caches(0, 40_000, 2)?)?;
    fs::write(work.join("names.apk"), bombs::names()?)?;
    zip_bomb(
        &work.join("bomb.dm"),
        "primary.prof",
        b"pro\x00016\x00",
        140,
    )?;
    zip_bomb(&work.join("bomb.apk"), "classes.dex", b"dex\n035\x00", 140)?;
    zip_bomb(&work.join("bomb.aar"), "baseline-prof.txt", b"", 20)?;
    for args in [
        "dump forged.prof",
        "dump bomb.dm",
        "diff caches.dm caches.dm",
        "merge -o out.prof bomb.dm",
        "check bomb.apk",
        "compile --apk bomb.apk -o out.prof one.txt",
        "compile --apk names.apk -o out.prof one.txt",
        "compile --apk app.apk -o out.prof bomb.aar",
        "compile --apk app.apk -o out.prof long.txt",
        "compile --apk app.apk -o out.prof stars.txt",
        "compile --apk app.apk --map long.txt -o out.prof one.txt",
        "merge -o out.prof -f long.txt",
    ] {
        let args = format!("{args} -j2");
        artprof.refuses(&args, &args, "limit of")?;
        artprof.stays_small(&args, 1)?;
    }
    ensure!(
        !work.join("out.prof").exists(),
        "a refused input left an output"
    );
    Ok(())
}

/// Inputs that are just within the limits must be taken.
fn small_inputs(artprof: &Capped) -> Result<()> {
    let work = &artprof.folder;
    let write = |name: &str, bytes: Vec<u8>| {
        ensure!(bytes.len() < 1024, "{name} has {} bytes", bytes.len());
        Ok(fs::write(work.join(name), bytes)?)
    };
    type Side = fn(u8) -> Result<Vec<u8>>;
    let pairs: [(&str, Side); 5] = [
        ("caches", |side| bombs::caches(side, 51_000, 1)),
        ("sparse", bombs::sparse),
        ("keys", bombs::keys),
        ("changes", bombs::changes),
        ("annotations", bombs::annotations),
    ];
    for (name, make) in pairs {
        let a = format!("{name}-a.dm");
        let b = format!("{name}-b.dm");
        write(&a, make(0)?)?;
        write(&b, make(1)?)?;
        for args in [
            format!("dump {a} --json out.json --html out.html"),
            format!("diff {a} {b} --summary --html out.html"),
            format!("merge --skip-bad --write-partial -o out.part {a} {b}"),
            format!("transcode --to 012 -o out.prof {a}"),
        ] {
            artprof.stays_small(&format!("{args} -j2"), 0)?;
        }
    }
    write("mapping.aab", bombs::mapping()?)?;
    write("rules.aar", bombs::rules()?)?;
    let args = "compile --apk mapping.aab -o out.prof rules.aar -j2";
    artprof.refuses("long original names", args, "limit of")?;
    artprof.stays_small(args, 1)?;
    for args in [
        "compile --apk app.apk -o out.prof --counts --html out.html rules.aar",
        "save -o saved.prof",
    ] {
        artprof.stays_small(&format!("{args} -j2"), 0)?;
    }
    Ok(())
}
