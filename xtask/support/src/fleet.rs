//! Installing the cluster driver.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context as _, Result};

use crate::context::Context;
use crate::shell::{Run, debian};

/// Pinned, so that a new release's new rule does not fail an unchanged driver.
pub const LINTERS: [&str; 2] = ["ruff==0.17.8", "mypy==2.5.0"];

pub fn source(context: &Context) -> PathBuf {
    context.root.join("crates/pgokit/fleet")
}

/// Installs the driver as a user would, in an environment of its own, and returns its programs' folder.
pub fn install(context: &Context) -> Result<PathBuf> {
    let environment = context.cache("fleet-venv")?;
    let programs = environment.join(if cfg!(windows) { "Scripts" } else { "bin" });
    if !programs.join("pip").exists() {
        let mut create = debian("python3", "python3")?;
        create
            .args(["-m", "venv"])
            .arg(&environment)
            .capture()
            .context("install venv with: apt-get install python3-venv")?;
    }
    Command::new(programs.join("pip"))
        .args(["install", "--quiet"])
        .arg(source(context))
        .args(LINTERS)
        .capture()?;
    Ok(programs)
}

pub fn bin_dir(context: &Context) -> Result<PathBuf> {
    Ok(context.bin("artprof")?.with_file_name(""))
}
