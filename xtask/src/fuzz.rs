//! Fuzzing with cargo-fuzz, on stable Rust. The targets are in `xtask/fuzz`.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;
use std::sync::Mutex;

use anyhow::{Context as _, Result, ensure};

use crate::context::Context;
use crate::family::is_selected;
use crate::measure::print_header;
use crate::shell::{Run, peer};

/// The package that cargo-fuzz builds. It stays out of the workspace since libFuzzer is C++.
const MANIFEST: &str = r#"[package]
name = "driver"
edition = "2024"
metadata.cargo-fuzz = true
[workspace]
[[bin]]
name = "driver"
path = "driver.rs"
[dependencies]
libfuzzer-sys = "0.4"
pgokit-fuzz = { path = 'TARGETS' }
"#;

const DRIVER: &str = r#"#![no_main]
static RUN: std::sync::LazyLock<fn(&[u8])> = std::sync::LazyLock::new(|| {
    pgokit_fuzz::use_one_thread();
    let name = std::env::var("FUZZ_TARGET").unwrap();
    pgokit_fuzz::TARGETS.iter().find(|target| target.name == name).unwrap().run
});
libfuzzer_sys::fuzz_target!(|data: &[u8]| RUN(data));
"#;

/// Fuzzes each selected target for `seconds`, `jobs` at a time. Findings go to `fixtures/fuzz/`.
pub(crate) fn run(context: &Context, names: &[String], seconds: u32, jobs: usize) -> Result<()> {
    let (package, corpora) = (context.cache("fuzz")?, context.cache("fuzz/corpus")?);
    fs::write(
        package.join("Cargo.toml"),
        MANIFEST.replace(
            "TARGETS",
            &context.root.join("xtask/fuzz").to_string_lossy(),
        ),
    )?;
    fs::write(package.join("driver.rs"), DRIVER)?;
    fs::copy(context.root.join("Cargo.lock"), package.join("Cargo.lock"))?;
    let mut build = peer("cargo-fuzz", "cargo install cargo-fuzz")?;
    build
        .current_dir(context.root.join("xtask"))
        .args([
            "build",
            "--sanitizer=none",
            "--debug-assertions",
            "--codegen-units=16",
            "--fuzz-dir",
        ])
        .arg(&package);
    build
        .arg("--target-dir")
        .arg(package.join("target"))
        .run()?;
    let host = Command::new("rustc").arg("--print=host-tuple").read()?;
    let driver = package
        .join("target")
        .join(host.trim())
        .join("release/driver");
    context
        .cargo()
        .args(["run", "--quiet", "--package=pgokit-fuzz"])
        .arg(&corpora)
        .run()?;

    let mut targets: Vec<String> = fs::read_dir(&corpora)?
        .flatten()
        .map(|entry| entry.file_name().to_string_lossy().into_owned())
        .collect();
    targets.retain(|target| is_selected(target, names));
    targets.sort();
    ensure!(
        !targets.is_empty(),
        "no such target; see xtask/fuzz/src/lib.rs"
    );
    print_header(&["target", "result"]);
    let queue = Mutex::new(targets.iter());
    let next = || queue.lock().ok()?.next();
    let root = &context.root;
    let work = || {
        std::iter::from_fn(next)
            .filter_map(|target| fuzz(root, &driver, &corpora, target, seconds).err())
            .collect::<Vec<_>>()
    };
    let failures: Vec<_> = std::thread::scope(|scope| {
        let threads: Vec<_> = (0..jobs.max(1)).map(|_| scope.spawn(work)).collect();
        threads
            .into_iter()
            .flat_map(|thread| {
                thread
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            })
            .collect()
    });
    failures.iter().for_each(|failure| eprintln!("{failure:#}"));
    ensure!(
        failures.is_empty(),
        "mend the kind of each finding, and commit its file as a test"
    );
    Ok(())
}

fn fuzz(root: &Path, driver: &Path, corpora: &Path, target: &str, seconds: u32) -> Result<()> {
    let (findings, log) = (
        root.join("fixtures/fuzz").join(target),
        corpora.with_file_name(format!("{target}.log")),
    );
    fs::create_dir_all(&findings)?;
    let mut fuzzer = Command::new(driver);
    fuzzer
        .env("FUZZ_TARGET", target)
        .arg(corpora.join(target))
        .arg(format!("-artifact_prefix={}/", findings.display()));
    fuzzer.args([
        &format!("-max_total_time={seconds}"),
        "-max_len=32768",
        "-timeout=20",
        "-report_slow_units=20",
        "-rss_limit_mb=1024",
    ]);
    fuzzer
        .stderr(File::create(&log)?)
        .run()
        .with_context(|| format!("{target} has a finding; see {}", log.display()))?;
    println!(
        "| {target} | {} |",
        String::from_utf8_lossy(&fs::read(&log)?)
            .lines()
            .last()
            .unwrap_or_default()
    );
    Ok(())
}
