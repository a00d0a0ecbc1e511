//! The size of large report pages, and how long they take to open.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;

use crate::art::large_app;
use xtask_support::Context;
use xtask_support::art::artprof;
use xtask_support::pages::{make_pages, open_all};
use xtask_support::shell::{Run, python};

pub(crate) fn large_pages(context: &Context) -> Result<()> {
    let pages = context.scratch("pages-large")?;
    let input = |args| {
        xtask_support::sample::generated(context, args).map(|path| path.display().to_string())
    };
    let (flat, contexts) = (input("flat --mb=200")?, input("cs --probes --mb=200")?);
    let sample = [
        ("sample-flat", format!("sample show {flat}")),
        ("sample-contexts", format!("sample show {contexts}")),
        ("sample-overlap", format!("sample overlap {flat} {flat}")),
    ];
    make_pages(context, &pages, &sample, &pages)?;
    make_pages(
        context,
        &xtask_support::jit::generated(context, "asm", 1000)?,
        &[("jit", "jit --base base --diff diff")],
        &pages,
    )?;
    let (art, commands) = art_commands(context)?;
    make_pages(context, &art, &commands, &pages)?;
    let (kit, layout) = (context.kit("layout")?, context.scratch("pages-layout")?);
    python(&kit.join("score.py"))?
        .arg("unpack")
        .arg(kit.join("data/llvm"))
        .arg(&layout)
        .run()?;
    make_pages(
        context,
        &layout,
        &[(
            "layout",
            "layout order --symbols symbols.tsv --calls train.calls --page-size 4096 -o OUT",
        )],
        &pages,
    )?;
    open_all(context, &pages)
}

/// Commands whose report pages are large, and the folder to run them in.
fn art_commands(context: &Context) -> Result<(PathBuf, [(&'static str, String); 3])> {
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
