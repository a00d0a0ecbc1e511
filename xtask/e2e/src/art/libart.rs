//! `artprof` against Android 11's own ART.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};

use xtask_support::Context;
use xtask_support::art::{artprof, ensure_same, fleet, libart as peer};
use xtask_support::shell::Run;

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

pub(crate) fn check(context: &Context) -> Result<()> {
    let work = context.scratch("art-libart")?;
    let kit = context.kit("art")?;
    let fixtures = context.root.join("fixtures/art");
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
