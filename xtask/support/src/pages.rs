//! Making report pages, and opening them in Chromium.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

use crate::context::Context;
use crate::measure::print_header;
use crate::shell::{Run, debian};

pub const HOSTILE_NAME: &str = r#"</script><img/src=x/onerror=alert`1`>"'&amp"#;

pub fn make_pages(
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

pub fn make_page(context: &Context, folder: &Path, args: &str, page: &Path) -> Result<()> {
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

/// `node`, in a copy of `xtask/browser` that has its packages.
pub fn node(context: &Context) -> Result<Command> {
    let runner = context.cache("browser")?;
    debian("cp", "coreutils")?
        .arg("-r")
        .arg(context.root.join("xtask/browser/."))
        .arg(&runner)
        .run()?;
    debian("npm", "npm")?
        .current_dir(&runner)
        .args(["install", "--no-audit", "--no-fund"])
        .capture()?;
    let chromium = crate::shell::locate("chromium", "apt-get install chromium")?;
    let mut node = debian("node", "nodejs")?;
    node.current_dir(&runner).env("CHROMIUM", chromium);
    Ok(node)
}

pub fn open_all(context: &Context, pages: &Path) -> Result<()> {
    let mut files: Vec<_> = fs::read_dir(pages)?
        .map(|entry| Ok(entry?.path()))
        .collect::<Result<_>>()?;
    files.retain(|path| {
        path.extension()
            .is_some_and(|extension| extension == "html")
    });
    files.sort();
    print_header(&["page", "size", "opens in", "says it left something out"]);
    node(context)?
        .env("HOSTILE_NAME", HOSTILE_NAME)
        .arg("check.js")
        .args(files)
        .run()?;
    eprintln!("screenshots are in {}", pages.display());
    Ok(())
}
