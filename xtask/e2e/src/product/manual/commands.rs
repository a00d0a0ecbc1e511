//! Running the manual's `sh` blocks. `docs/contributing.md` describes the comments that steer this.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Result, ensure};

use xtask_support::Context;
use xtask_support::shell::{Run, debian};

/// Commands that other checks run: the tests, the tasks themselves, and the ways to install.
const RUN_ELSEWHERE: [&str; 3] = ["cargo test", "cargo xtask", "cargo install"];

/// `optimize` keeps a profile only if it measured a gain, which a busy machine may hide. For the
/// commands that need a kept profile, `keep_a_profile` then gives the plain build a handicap.
const PRELUDE: &str = r#"
set -euxo pipefail
trap 'kill $(jobs -p) 2> /dev/null || true' EXIT
keep_a_profile() {
    [ -d pgo-profiles ] || pgokit optimize "$@" --budget 0 \
        --test 'case "$PGOKIT_BINARY" in */plain/*) sleep 0.3;; esac'
}
"#;

#[derive(Default)]
struct Script {
    text: String,
    /// How many blocks it runs.
    blocks: usize,
    /// Why each of the others is not run.
    skipped: Vec<String>,
}

pub(crate) fn run(context: &Context) -> Result<()> {
    let path = search_path(context)?;
    let mut failed = Vec::new();
    let mut blocks = 0;
    for page in super::pages(context)? {
        let name = page.strip_prefix(&context.root)?.display();
        let script = script_of(&fs::read_to_string(&page)?);
        for reason in &script.skipped {
            println!("{name}: a block is not run: {reason}");
        }
        if script.text.is_empty() {
            continue;
        }
        let start = Instant::now();
        match run_script(context, &script, &path) {
            Ok(()) => println!(
                "{name}: ran {} blocks in {:.1?}",
                script.blocks,
                start.elapsed()
            ),
            Err(error) => {
                eprintln!("{name}: {error:#}");
                failed.push(name.to_string());
            }
        }
        blocks += script.blocks;
    }
    ensure!(blocks > 0, "the manual shows no command");
    ensure!(failed.is_empty(), "commands failed in {failed:?}");
    Ok(())
}

/// Our programs and LLVM's by their plain names, then the usual ones, then the cluster driver.
fn search_path(context: &Context) -> Result<OsString> {
    let llvm = debian("llvm-config-22", "llvm-22")?
        .arg("--bindir")
        .read()?;
    let mut folders = vec![
        context.bin("pgokit")?.with_file_name(""),
        PathBuf::from(llvm.trim()),
    ];
    let inherited = std::env::var_os("PATH").unwrap_or_default();
    folders.extend(std::env::split_paths(&inherited));
    folders.push(xtask_support::fleet::install(context)?);
    Ok(std::env::join_paths(folders)?)
}

fn script_of(page: &str) -> Script {
    let mut script = Script::default();
    let mut save_as = None;
    let mut not_run = None;
    let mut lines = page.lines();
    while let Some(line) = lines.next() {
        let comment = line
            .strip_prefix("<!-- ")
            .and_then(|line| line.strip_suffix(" -->"));
        match comment.and_then(|comment| comment.split_once(": ")) {
            Some(("setup", commands)) => script.text += &format!("{commands}\n"),
            Some(("save as", file)) => save_as = Some(file),
            Some(("not run", reason)) => not_run = Some(reason),
            _ => {}
        }
        let Some(language) = line.strip_prefix("```") else {
            continue;
        };
        let mut block: Vec<&str> = lines.by_ref().take_while(|&line| line != "```").collect();
        block.retain(|line| !RUN_ELSEWHERE.iter().any(|start| line.starts_with(start)));
        let body = block.join("\n");
        if let Some(reason) = not_run.take() {
            script.skipped.push(reason.to_owned());
        } else if let Some(file) = save_as.take() {
            script.text += &format!("cat > {file} << 'END'\n{body}\nEND\n");
        } else if language == "sh" && !body.is_empty() {
            script.text += &format!("{}\n", body.replace(" ARGS", " $ARGS"));
            script.blocks += 1;
        }
    }
    script
}

fn run_script(context: &Context, script: &Script, path: &OsString) -> Result<()> {
    // Outside the checkout, so that `cargo new` does not add to our workspace.
    let outside = tempfile::tempdir()?;
    let work = outside.path().join("work");
    fs::create_dir(&work)?;
    copy_fixtures(context, &work)?;
    let file = outside.path().join("page.sh");
    fs::write(&file, format!("{PRELUDE}{}", script.text))?;
    debian("bash", "bash")?
        .arg(file)
        .current_dir(work)
        .env("PATH", path)
        .env("CHECKOUT", &context.root)
        .env("LIBRARIES_TARGET", context.cache("libraries")?)
        .env("XDG_CACHE_HOME", outside.path().join("cache"))
        .env_remove("CARGO_TARGET_DIR")
        .capture()?;
    Ok(())
}

/// Without what earlier tries of the manual left there.
fn copy_fixtures(context: &Context, to: &Path) -> Result<()> {
    let entries = walkdir::WalkDir::new(context.root.join("fixtures")).into_iter();
    for entry in entries.filter_entry(|entry| entry.file_name() != "target") {
        let entry = entry?;
        let copy = to.join(entry.path().strip_prefix(&context.root)?);
        if entry.file_type().is_dir() {
            fs::create_dir(copy)?;
        } else {
            fs::copy(entry.path(), copy)?;
        }
    }
    Ok(())
}
