//! Reviewing and accepting insta's snapshots. Files that a peer made are not among them.

use std::fs;

use anyhow::{Result, ensure};

use xtask_support::Context;
use xtask_support::shell::debian;

/// Runs the tests, shows how each snapshot would change, and with `accept` changes it.
pub(crate) fn run(context: &Context, accept: bool) -> Result<()> {
    // Tests that fail for other reasons are for `cargo test` to report.
    context
        .cargo()
        .args(["test", "--workspace", "--no-fail-fast"])
        .envs([
            ("INSTA_UPDATE", "new"),
            ("INSTA_FORCE_PASS", "1"),
            ("INSTA_OUTPUT", "none"),
        ])
        .status()?;
    let mut changed = 0;
    for entry in walkdir::WalkDir::new(context.root.join("crates")).sort_by_file_name() {
        let new = entry?.into_path();
        if new.to_string_lossy().ends_with(".snap.new") {
            let old = new.with_extension("");
            debian("diff", "diffutils")?
                .args(["--unified", "--new-file"])
                .args([&old, &new])
                .status()?;
            if accept {
                fs::rename(&new, &old)?
            } else {
                fs::remove_file(&new)?
            }
            changed += 1;
        }
    }
    ensure!(
        accept || changed == 0,
        "{changed} snapshots differ; if that is right, run `cargo xtask snapshots --accept`"
    );
    println!("{changed} snapshots changed");
    Ok(())
}
