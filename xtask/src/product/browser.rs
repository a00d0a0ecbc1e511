//! Every kind of report page, in a real Chromium.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

use crate::context::Context;
use crate::measure::print_header;
use crate::shell::{Run, debian, python};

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

const HOSTILE_NAME: &str = r#"</script><img/src=x/onerror=alert`1`>"'&amp"#;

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

pub(super) fn check(context: &Context) -> Result<()> {
    let (pages, fixtures) = (context.scratch("pages")?, context.root.join("fixtures"));
    make_pages(context, &fixtures, &PAGES, &pages)?;
    let hostile = context.scratch("pages-hostile")?;
    fs::copy(fixtures.join("art/app.apk"), hostile.join("app.apk"))?;
    for (name, text) in HOSTILE_FILES {
        fs::write(hostile.join(name), text.replace("NAME", HOSTILE_NAME))?;
    }
    make_pages(context, &hostile, &HOSTILE_PAGES, &pages)?;
    // This much is enough to fill a page.
    let large = crate::sample::generated(context, "flat --mb=20")?;
    make_page(
        context,
        &fixtures,
        &format!("sample show {}", large.display()),
        &pages.join("sample-full.html"),
    )?;
    open_all(context, &pages)
}

pub(super) fn large_pages(context: &Context) -> Result<()> {
    let pages = context.scratch("pages-large")?;
    let input =
        |args| crate::sample::generated(context, args).map(|path| path.display().to_string());
    let (flat, contexts) = (input("flat --mb=200")?, input("cs --probes --mb=200")?);
    let sample = [
        ("sample-flat", format!("sample show {flat}")),
        ("sample-contexts", format!("sample show {contexts}")),
        ("sample-overlap", format!("sample overlap {flat} {flat}")),
    ];
    make_pages(context, &pages, &sample, &pages)?;
    make_pages(
        context,
        &crate::jit::generated(context, "asm", 1000)?,
        &[("jit", "jit --base base --diff diff")],
        &pages,
    )?;
    let (art, commands) = crate::art::large_pages(context)?;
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

fn make_pages(
    context: &Context,
    folder: &Path,
    commands: &[(&str, impl AsRef<str>)],
    pages: &Path,
) -> Result<()> {
    commands.iter().try_for_each(|(name, args)| {
        make_page(
            context,
            folder,
            args.as_ref(),
            &pages.join(format!("{name}.html")),
        )
    })
}

fn make_page(context: &Context, folder: &Path, args: &str, page: &Path) -> Result<()> {
    let out = page.with_extension("out");
    let args = args.split(' ').map(|arg| {
        if arg == "OUT" {
            out.as_os_str()
        } else {
            arg.as_ref()
        }
    });
    let output = Command::new(context.bin("pgokit")?)
        .current_dir(folder)
        .args(args)
        .arg("--html")
        .arg(page)
        .output()?;
    // The tools that compare also fail to say that there is a difference.
    ensure!(
        page.exists(),
        "no {}: {}",
        page.display(),
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(())
}

fn open_all(context: &Context, pages: &Path) -> Result<()> {
    let runner = context.cache("browser")?;
    for file in ["package.json", "check.js"] {
        fs::copy(
            context.root.join("xtask/browser").join(file),
            runner.join(file),
        )?;
    }
    debian("npm", "npm")?
        .current_dir(&runner)
        .args(["install", "--no-audit", "--no-fund"])
        .capture()?;
    let chromium = crate::shell::locate("chromium", "apt-get install chromium")?;
    let mut files: Vec<_> = fs::read_dir(pages)?
        .map(|entry| Ok(entry?.path()))
        .collect::<Result<_>>()?;
    files.retain(|path| {
        path.extension()
            .is_some_and(|extension| extension == "html")
    });
    files.sort();
    print_header(&["page", "size", "opens in", "says it left something out"]);
    debian("node", "nodejs")?
        .current_dir(&runner)
        .env("HOSTILE_NAME", HOSTILE_NAME)
        .arg("check.js")
        .arg(chromium)
        .args(files)
        .run()?;
    eprintln!("screenshots are in {}", pages.display());
    Ok(())
}
