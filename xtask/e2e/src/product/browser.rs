//! Every kind of report page, in a real Chromium.

use std::fs;

use anyhow::Result;

use xtask_support::Context;
use xtask_support::pages::{HOSTILE_NAME, make_page, make_pages, node, open_all};
use xtask_support::shell::Run;

/// Pages from the fixtures: a name, and the arguments of `pgokit`. `OUT` is a scratch file.
const PAGES: [(&str, &str); 11] = [
    (
        "sample-gen",
        "sample gen --binary demo/app --perfdata demo/perf.data -o OUT",
    ),
    ("sample-show", "sample show sample/monday.prof"),
    (
        "sample-trim",
        "sample merge sample/monday.prof sample/tuesday.prof --sample-merge-cold-context --sample-keep-last-k-frames=2 --profile-summary-cold-count=2000 -o OUT",
    ),
    (
        "sample-overlap",
        "sample overlap sample/monday.prof sample/tuesday.prof",
    ),
    ("art-dump", "art dump art/app.apk"),
    ("art-diff", "art diff art/app.apk art/app-next.apk"),
    (
        "art-compile",
        "art compile --apk art/app.apk -o OUT art/baseline-prof.txt",
    ),
    (
        "layout-report",
        "layout report --symbols layout/shop.map --calls layout/callgrind.out --page-size 4096",
    ),
    (
        "layout-order",
        "layout order --symbols layout/shop.map --calls layout/callgrind.out --page-size 4096 -o OUT",
    ),
    ("jit-compare", "jit --base jit/base --diff jit/diff"),
    ("jit-tree", "jit --tree jit/base"),
];

/// Files in which `NAME` stands for the hostile name, and the pages made of them.
const HOSTILE_FILES: [(&str, &str); 6] = [
    (
        "a.prof",
        "NAME:18446744073709551615:1\n 1: 5 NAME:5\n 2: NAME:3\n  1: 3\n",
    ),
    ("symbols.tsv", "NAME\t16\t16\t0\nfar\t16\t16\t8192\n"),
    ("calls", "NAME far 5\n"),
    ("rules.txt", "HLa;->NAME()V\n"),
    (
        "base.dasm",
        "; Assembly listing for method NAME\n  call NAME\n; Total bytes of code 5\n",
    ),
    (
        "diff.dasm",
        "; Assembly listing for method NAME\n  nop\n; Total bytes of code 1\n",
    ),
];
const HOSTILE_PAGES: [(&str, &str); 5] = [
    ("hostile-sample", "sample show a.prof"),
    ("hostile-overlap", "sample overlap a.prof a.prof"),
    (
        "hostile-layout",
        "layout report --symbols symbols.tsv --calls calls --page-size 4096",
    ),
    ("hostile-art", "art compile --apk app.apk -o OUT rules.txt"),
    ("hostile-jit", "jit --base base.dasm --diff diff.dasm"),
];

pub(crate) fn check(context: &Context) -> Result<()> {
    let (pages, fixtures) = (context.scratch("pages")?, context.root.join("fixtures"));
    make_pages(context, &fixtures, &PAGES, &pages)?;
    let hostile = context.scratch("pages-hostile")?;
    fs::copy(fixtures.join("art/app.apk"), hostile.join("app.apk"))?;
    for (name, text) in HOSTILE_FILES {
        fs::write(hostile.join(name), text.replace("NAME", HOSTILE_NAME))?;
    }
    make_pages(context, &hostile, &HOSTILE_PAGES, &pages)?;
    // This much is enough to fill a page.
    let large = xtask_support::sample::generated(context, "flat --mb=20")?;
    make_page(
        context,
        &fixtures,
        &format!("sample show {}", large.display()),
        &pages.join("sample-full.html"),
    )?;
    open_all(context, &pages)
}

/// Runs `xtask/browser/tests`: each page's figures against the text of its run, and what readers do.
pub(crate) fn tests(context: &Context) -> Result<()> {
    node(context)?
        .env("PGOKIT", context.bin("pgokit")?)
        .env("FIXTURES", context.root.join("fixtures"))
        .env("SCRATCH", context.scratch("pages-tests")?)
        .args(["--test-reporter=spec", "tests/all.js"])
        .run()
}
