//! Links `fixtures/layout/src` with lld and gold, and records it with callgrind.

use std::fs;
use std::path::Path;

use anyhow::Result;

use super::program::Program;
use crate::context::Context;
use crate::shell::{Run, debian};

pub(super) fn make(context: &Context, out: &Path) -> Result<()> {
    let (program, out) = (Program::shop(context)?, out.join("layout"));
    fs::create_dir_all(&out)?;
    program.link("shop", "lld", &[])?;
    program.link("shop-gold", "gold", &[])?;
    // The linker's version is in .comment.
    debian("llvm-objcopy-22", "llvm-22")?
        .arg("--remove-section=.comment")
        .arg(program.folder.join("shop"))
        .arg(out.join("shop"))
        .run()?;
    for name in ["shop.map", "shop-gold.map"] {
        fs::copy(program.folder.join(name), out.join(name))?;
    }
    Ok(())
}

/// Callgrind's counts are the same every time, but not the order of its records.
pub(super) fn record(context: &Context, out: &Path) -> Result<()> {
    let (program, out) = (Program::shop(context)?, out.join("layout"));
    fs::create_dir_all(&out)?;
    program.link("shop", "lld", &[])?;
    program.record("shop", &[])?;
    let recording = fs::read_to_string(program.folder.join("callgrind.out"))?;
    let folder = format!("{}/", program.folder.canonicalize()?.display());
    let lines = recording
        .split_inclusive('\n')
        .filter(|line| !line.starts_with("pid:"));
    Ok(fs::write(
        out.join("callgrind.out"),
        lines.collect::<String>().replace(&folder, ""),
    )?)
}
