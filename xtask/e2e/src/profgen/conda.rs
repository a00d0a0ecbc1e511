//! Compilers from conda-forge.

use std::path::PathBuf;

use anyhow::Result;
use xtask_support::Context;
use xtask_support::shell::{Run, peer};

/// Installs one major version of `package`, unless it is there, and gives its folder.
pub(super) fn install(context: &Context, name: &str, package: &str, major: u32) -> Result<PathBuf> {
    let prefix = context.cache(name)?.join(major.to_string());
    if !prefix.join("bin").exists() {
        let mut micromamba = peer("micromamba", "see mamba.readthedocs.io")?;
        micromamba.args(["create", "--yes", "--quiet", "--channel", "conda-forge"]);
        micromamba.arg("--prefix").arg(&prefix);
        micromamba.arg(format!("{package}={major}")).run()?;
    }
    Ok(prefix)
}
