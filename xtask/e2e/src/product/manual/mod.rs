//! The manual as a test: its commands must run, and its links must lead somewhere.

mod commands;
mod links;

use std::path::PathBuf;

use anyhow::Result;

use xtask_support::Context;

pub(crate) use commands::run as run_commands;
pub(crate) use links::check as check_links;

/// The README and every page below `docs/`.
fn pages(context: &Context) -> Result<Vec<PathBuf>> {
    let mut pages = vec![context.root.join("README.md")];
    for entry in walkdir::WalkDir::new(context.root.join("docs")).sort_by_file_name() {
        let path = entry?.into_path();
        if path.extension().is_some_and(|extension| extension == "md") {
            pages.push(path);
        }
    }
    Ok(pages)
}
