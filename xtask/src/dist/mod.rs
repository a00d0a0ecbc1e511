//! What a release consists of, written to `target/dist/`.

mod archive;
mod licences;
mod programs;
mod source;
mod trained;
mod tree;
mod wheel;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use flate2::Compression;

use programs::Build;
use xtask_support::Context;
use xtask_support::jobs::{check_names, is_selected};
use xtask_support::shell::{Run, debian};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const NAME: &str = concat!("pgokit-", env!("CARGO_PKG_VERSION"));

/// Writes the parts that `names` select, and prints the path of each file.
pub(crate) fn run(context: &Context, names: &[String], quick: bool) -> Result<()> {
    check_names(&["source", "linux", "fleet"], names)?;
    let folder = context.target.join("dist");
    fs::create_dir_all(&folder)?;
    let print = |path: PathBuf| println!("{}", path.display());
    let (build, compression) = if quick {
        (Build::Quick, Compression::none())
    } else {
        (Build::Release, Compression::default())
    };
    if is_selected("source", names) {
        print(source::write(context, &folder, compression)?);
    }
    if is_selected("linux", names) {
        ensure!(
            cfg!(target_os = "linux"),
            "the Linux programs must be built on Linux; run `cargo xtask dist source fleet`"
        );
        let files = tree::collect(context, &programs::build(context, build)?)?;
        print(archive::write(&files, &folder, compression)?);
        print(wheel::write(&files, &folder, compression)?);
    }
    if is_selected("fleet", names) {
        print(fleet_wheel(context, &folder)?);
    }
    Ok(())
}

fn fleet_wheel(context: &Context, folder: &Path) -> Result<PathBuf> {
    debian("python3", "python3-pip")?
        .args(["-m", "pip", "wheel", "--no-deps", "--wheel-dir"])
        .arg(folder)
        .arg(xtask_support::fleet::source(context))
        .capture()?;
    let path = folder.join(format!("pgokit_fleet-{VERSION}-py3-none-any.whl"));
    ensure!(
        path.exists(),
        "the driver's pyproject.toml must have the workspace's version, {VERSION}"
    );
    Ok(path)
}
