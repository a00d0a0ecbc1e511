//! Runs the commands that the README shows.

use std::fs;
use std::path::PathBuf;

use anyhow::{Result, ensure};

use xtask_support::Context;
use xtask_support::shell::{Run, debian};

/// Commands that other checks run: the tests, the tasks themselves, and the ways to install.
const RUN_ELSEWHERE: [&str; 3] = ["cargo test --workspace", "cargo xtask", "cargo install"];

pub(crate) fn check(context: &Context) -> Result<()> {
    let readme = fs::read_to_string(context.root.join("README.md"))?.replace("\\\n", "");
    let blocks = readme
        .split("```sh\n")
        .skip(1)
        .filter_map(|rest| Some(rest.split_once("```")?.0));
    let commands: Vec<&str> = blocks
        .flat_map(str::lines)
        .filter(|line| !RUN_ELSEWHERE.iter().any(|start| line.starts_with(start)))
        .collect();
    ensure!(!commands.is_empty(), "the README shows no command");

    // The commands write files, so they run in a folder of their own below the workspace.
    let work = tempfile::tempdir_in(&context.root)?;
    debian("cp", "coreutils")?
        .arg("-r")
        .arg(context.root.join("fixtures"))
        .arg(work.path())
        .run()?;
    let llvm = PathBuf::from(
        debian("llvm-config-22", "llvm-22")?
            .arg("--bindir")
            .read()?
            .trim(),
    );
    let inherited = std::env::var_os("PATH").unwrap_or_default();
    let path = std::env::join_paths(
        [context.bin("pgokit")?.with_file_name(""), llvm]
            .into_iter()
            .chain(std::env::split_paths(&inherited)),
    )?;
    for command in commands {
        println!("$ {command}");
        debian("bash", "bash")?
            .current_dir(&work)
            .env("PATH", &path)
            .args(["-o", "pipefail", "-c", command])
            .capture()?;
    }
    Ok(())
}
