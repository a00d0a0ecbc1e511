//! `artprof` against Android 11's own ART, and against bombs under a cap on memory.

use std::fs;
use std::io::Write;
use std::path::Path;

use anyhow::{Result, ensure};
use zip::{ZipWriter, write::SimpleFileOptions};

use super::{artprof, ensure_same, fleet, libart as peer};
use crate::context::Context;
use crate::measure::measure_with;
use crate::shell::{Run, debian};

/// ART must load `name`, count what we count, and save it again with the same content.
fn art_agrees(context: &Context, work: &Path, name: &str) -> Result<()> {
    let dump = artprof(context, work, "dump --format=canonical")?
        .arg(name)
        .read()?;
    let count = |wanted: fn(&str) -> bool| dump.lines().filter(|line| wanted(line)).count();
    let hot = count(|line| line.starts_with("method ") && line.contains('H'));
    let expected = format!(
        "ok {} {hot} {}\n",
        &dump["profile ".len()..][..3],
        count(|line| line.starts_with("class "))
    );
    let loaded = peer(context, work, "load")?.arg(name).read()?;
    ensure!(
        loaded == expected,
        "{name}: ART says {loaded:?}, not {expected:?}"
    );
    peer(context, work, "merge resaved.prof")?
        .arg(name)
        .capture()?;
    ensure_same(context, &work.join(name), &work.join("resaved.prof"))
}

pub(super) fn libart(context: &Context) -> Result<()> {
    let (work, kit, fixtures) = (
        context.scratch("art-libart")?,
        context.kit("art")?,
        context.root.join("fixtures/art"),
    );
    let inputs = [
        "inputs/read-010-caches-in.prof",
        "inputs/read-010-many-dex-in.prof",
        "inputs/read-010-last-index-in.prof",
        "inputs/read-010-unsorted-in.prof",
        "inputs/read-012-caches-in.prof",
        "inputs/read-015-caches-in.prof",
        "inputs/read-016-caches-in.prof",
        "corpus/bilibilias-015.dm",
    ];
    for (input, version) in inputs
        .iter()
        .flat_map(|input| [(input, "010"), (input, "012")])
    {
        let name = format!("{}.{version}", input.replace('/', "-"));
        artprof(
            context,
            &work,
            &format!("transcode --to {version} -o {name}"),
        )?
        .arg(kit.join(input))
        .run()?;
        art_agrees(context, &work, &name)?;
    }

    let mut compile = artprof(
        context,
        &work,
        "compile --apk-name base.apk -o compiled.prof --apk",
    )?;
    compile
        .arg(fixtures.join("app.apk"))
        .arg(fixtures.join("baseline-prof.txt"))
        .capture()?;
    art_agrees(context, &work, "compiled.prof")?;

    let devices = fleet(
        context,
        "--count 40 --version 010 --corrupt 3 --other-versions 4",
    )?;
    artprof(context, &work, "merge --skip-bad -o merged.prof -f")?
        .arg(devices.join("all.txt"))
        .capture()?;
    peer(context, &work, "merge art.prof")?
        .arg(format!("@{}", devices.join("good.txt").display()))
        .capture()?;
    ensure_same(context, &work.join("merged.prof"), &work.join("art.prof"))?;
    art_agrees(context, &work, "merged.prof")?;

    // ART's own random profile, replayed through the saver.
    peer(context, &work, "generate random.prof 3 5 5 1")?.capture()?;
    artprof(
        context,
        &work,
        "dump --format=canonical -o events.txt random.prof",
    )?
    .run()?;
    artprof(context, &work, "save --to 010 -o saved.prof")?
        .stdin(fs::File::open(work.join("events.txt"))?)
        .capture()?;
    ensure_same(context, &work.join("random.prof"), &work.join("saved.prof"))?;
    art_agrees(context, &work, "saved.prof")
}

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

pub(super) fn limits(context: &Context) -> Result<()> {
    let work = context.scratch("art-limits")?;
    fs::copy(
        context.root.join("fixtures/art/app.apk"),
        work.join("app.apk"),
    )?;
    fs::write(
        work.join("forged.prof"),
        b"pro\x00010\x00\x01\xff\xff\xff\xff\x00\x00\x00\x00",
    )?;
    fs::write(work.join("long.txt"), "L".repeat(8 << 20))?;
    fs::write(work.join("stars.txt"), "*a".repeat(400))?;
    fs::write(work.join("none.txt"), "")?;
    zip_bomb(
        &work.join("bomb.dm"),
        "primary.prof",
        b"pro\x00016\x00",
        140,
    )?;
    zip_bomb(&work.join("bomb.apk"), "classes.dex", b"dex\n035\x00", 140)?;
    zip_bomb(&work.join("bomb.aar"), "baseline-prof.txt", b"", 20)?;
    let refused = [
        "dump forged.prof",
        "dump bomb.dm",
        "merge -o out.prof bomb.dm",
        "check bomb.apk",
        "compile --apk bomb.apk -o out.prof none.txt",
        "compile --apk app.apk -o out.prof bomb.aar",
        "compile --apk app.apk -o out.prof long.txt",
        "compile --apk app.apk -o out.prof stars.txt",
        "compile --apk app.apk --map long.txt -o out.prof none.txt",
        "merge -o out.prof -f long.txt",
    ];
    for args in refused {
        let mut capped = debian("sh", "dash")?;
        capped.current_dir(&work).args([
            "-c",
            r#"ulimit -v 1000000; exec "$@" -j2 2>stderr"#,
            "sh",
        ]);
        let cost = measure_with(
            capped.arg(context.bin("artprof")?).args(args.split(' ')),
            &work.join("stdout"),
            |code| code == 1,
        )?;
        let message = fs::read_to_string(work.join("stderr"))?;
        ensure!(
            message.contains("limit of"),
            "{args}: the message names no limit: {message}"
        );
        ensure!(cost.peak_mib < 32.0, "{args} took {:.0} MiB", cost.peak_mib);
    }
    ensure!(
        !work.join("out.prof").exists(),
        "a refused input left an output"
    );
    Ok(())
}
