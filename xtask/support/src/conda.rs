//! Programs from conda-forge.

use std::path::PathBuf;

use anyhow::Result;

use crate::context::Context;
use crate::shell::{Run, peer};

/// A folder in which `package` from conda-forge is installed.
pub fn conda(context: &Context, package: &str) -> Result<PathBuf> {
    let prefix = context.cache("conda")?.join(package.replace('=', "-"));
    if !prefix.join("conda-meta").exists() {
        peer("micromamba", "see mamba.readthedocs.io")?
            .args([
                "create",
                "--yes",
                "--quiet",
                "--channel",
                "conda-forge",
                "--prefix",
            ])
            .arg(&prefix)
            .arg(package)
            .run()?;
    }
    Ok(prefix)
}
