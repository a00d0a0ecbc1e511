//! The notices that must go with the programs, since other people's code is linked into them.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use anyhow::{Context as _, Result};

use xtask_support::Context;
use xtask_support::shell::Run;

const HEAD: &str = "\
These programs are statically linked with the GNU C Library, which is under the GNU Lesser General
Public License, version 2.1 or later (https://www.gnu.org/software/libc/). To link them with another
version of it, run `cargo xtask dist linux` in pgokit's source archive.

They also hold Rust's standard library (MIT OR Apache-2.0) and these crates, whose licences follow.
";

/// The crates that the programs use, and each distinct licence text among them.
pub(super) fn third_party(context: &Context) -> Result<String> {
    let tree = "tree --locked --package pgokit --edges normal,no-proc-macro --prefix none";
    let tree = context.cargo().args(tree.split(' ')).read()?;
    let metadata = "metadata --locked --format-version 1 --filter-platform host-tuple";
    let metadata = context.cargo().args(metadata.split(' ')).read()?;
    let metadata: serde_json::Value = serde_json::from_str(&metadata)?;

    let mut notices = HEAD.to_owned();
    let mut users_by_text: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for package in metadata["packages"].as_array().context("no packages")? {
        let field = |name: &str| package[name].as_str().unwrap_or_default();
        let label = format!("{} v{}", field("name"), field("version"));
        // Our own crates are listed with their paths, and so are not found.
        if !tree.lines().any(|line| line == label) {
            continue;
        }
        notices += &format!("\n  {label}: {}", field("license"));
        for file in fs::read_dir(Path::new(field("manifest_path")).with_file_name(""))? {
            let file = file?;
            let name = file.file_name().to_string_lossy().to_uppercase();
            let is_notice = ["LICEN", "COPYING", "NOTICE"].map(|start| name.starts_with(start));
            if is_notice.contains(&true) && file.path().is_file() {
                let text = String::from_utf8_lossy(&fs::read(file.path())?).into_owned();
                users_by_text.entry(text).or_default().insert(label.clone());
            }
        }
    }
    for (text, users) in users_by_text {
        notices += &format!("\n\n==== {}\n\n{text}", Vec::from_iter(users).join(", "));
    }
    Ok(notices)
}
