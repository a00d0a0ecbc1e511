//! The published programs: built by our own `pgokit optimize`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context as _, Result};

use super::programs::{PROGRAMS, STATIC_FLAGS};
use xtask_support::Context;
use xtask_support::shell::{Run, debian};

/// Gives the folder that holds the programs. They share their libraries, so one profile and one
/// optimised build serve them all.
pub(super) fn build(context: &Context) -> Result<PathBuf> {
    let scripts = context.root.join("xtask/src/dist");
    let work = context.scratch("dist-training")?;
    let environment = [
        ("FIXTURES", context.root.join("fixtures")),
        ("SCRIPTS", scripts.clone()),
        ("SAMPLE_KIT", context.kit("sample")?),
        ("INSTR_KIT", context.kit("instr")?),
        ("ART_KIT", context.kit("art")?),
        ("LAYOUT_KIT", context.kit("layout")?),
        ("JIT_KIT", context.kit("jit")?),
    ];
    debian("sh", "dash")?
        .arg(scripts.join("training-inputs.sh"))
        .current_dir(&work)
        .envs(environment.clone())
        .capture()?;
    Command::new(context.bin("pgokit")?)
        .args([
            "optimize",
            "--locked",
            "--package=pgokit",
            "--manifest-path",
        ])
        .arg(context.root.join("Cargo.toml"))
        .args(["--train", r#"sh "$SCRIPTS/training.sh""#])
        .args(["--budget=20", "--profiles=profiles", "--json=report.json"])
        // With a target named, the flags stay off macros and build scripts, which cannot be static.
        .arg("--target=host-tuple")
        .env("CARGO_ENCODED_RUSTFLAGS", STATIC_FLAGS.join("\x1f"))
        .current_dir(&work)
        .envs(environment)
        .run()?;

    let report: serde_json::Value = serde_json::from_slice(&fs::read(work.join("report.json"))?)?;
    let chosen = report["program"].as_str().context("no program")?;
    let folder = context.cache("dist-trained")?;
    for program in PROGRAMS {
        fs::copy(
            Path::new(chosen).with_file_name(program),
            folder.join(program),
        )?;
    }
    Ok(folder)
}
