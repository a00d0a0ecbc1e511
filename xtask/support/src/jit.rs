//! Commands and generated inputs for JIT listings.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

use crate::context::Context;
use crate::shell::{Run, python};

/// A folder with `base`, `diff` and `truth.json` from the kit's generator.
pub fn generated(context: &Context, shape: &str, megabytes: u32) -> Result<PathBuf> {
    let folder = context.cache(&format!("jit-{shape}-{megabytes}"))?;
    if !folder.join("truth.json").exists() {
        fs::remove_dir_all(&folder)?;
        let mut generator = python(&context.kit("jit")?.join("gen_large.py"))?;
        generator
            .arg(&folder)
            .args(["--shape", shape, "--mb", &megabytes.to_string()])
            .capture()?;
    }
    Ok(folder)
}

pub fn analyze(context: &Context, folder: &Path) -> Result<Command> {
    let mut command = Command::new(context.bin("jit-analyze")?);
    command
        .current_dir(folder)
        .args(["--base", "base", "--diff", "diff"]);
    Ok(command)
}

/// Checks that `report` has the figures that the generator recorded.
pub fn check_truth(folder: &Path, report: &str) -> Result<()> {
    let truth: serde_json::Value = serde_json::from_slice(&fs::read(folder.join("truth.json"))?)?;
    let moved = |what: &str| {
        let (improved, regressed) = (
            &truth[format!("{what}_improved")],
            &truth[format!("{what}_regressed")],
        );
        format!(
            "total {what} with Code Size differences ({improved} improved, {regressed} regressed)"
        )
    };
    for line in [
        format!(
            "Found {} files with textual diffs.",
            truth["files_with_text_diffs"]
        ),
        format!("Total bytes of base: {}\n", truth["total_base"]),
        format!("Total bytes of diff: {}\n", truth["total_diff"]),
        moved("files"),
        format!(
            "{}, {} unchanged.",
            moved("methods"),
            truth["methods_unchanged"]
        ),
    ] {
        ensure!(report.contains(&line), "the report lacks {line:?}");
    }
    Ok(())
}
