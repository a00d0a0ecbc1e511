//! Fuzzing with cargo-fuzz, on stable Rust. The targets are in `xtask/fuzz`.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::Mutex;

use anyhow::{Context as _, Result, ensure};

use xtask_support::Context;
use xtask_support::jobs::is_selected;
use xtask_support::measure::{measure, print_header};
use xtask_support::shell::{Run, peer};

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
static TARGET: std::sync::LazyLock<&pgokit_fuzz::Target> = std::sync::LazyLock::new(|| {
    pgokit_fuzz::use_one_thread();
    let name = std::env::var("FUZZ_TARGET").unwrap();
    pgokit_fuzz::TARGETS.iter().find(|target| target.name == name).unwrap()
});
libfuzzer_sys::fuzz_target!(|data: &[u8]| TARGET.run(data));
"#;

/// Fuzzes each selected target for `seconds` of CPU time, `jobs` at a time. Findings go to `fixtures/fuzz/`.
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
    print_header(&["target", "CPU time", "inputs run", "edges covered"]);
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
    let findings = root.join("fixtures/fuzz").join(target);
    let log = corpora.with_file_name(format!("{target}.log"));
    fs::create_dir_all(&findings)?;
    // libFuzzer goes by the clock, so on a busy machine it is run again for what is missing.
    let (mut cpu, mut inputs, mut edges) = (0.0, 0, 0);
    while cpu < f64::from(seconds) {
        let mut fuzzer = Command::new("sh");
        fuzzer
            .args(["-c", r#"exec "$@" 2>"$0""#])
            .args([&log, driver])
            .arg(corpora.join(target));
        fuzzer.env("FUZZ_TARGET", target).args([
            &format!("-artifact_prefix={}/", findings.display()),
            &format!("-max_total_time={}", (f64::from(seconds) - cpu).ceil()),
            "-max_len=32768",
            "-timeout=60",
            "-report_slow_units=60",
            "-rss_limit_mb=1024",
            "-close_fd_mask=3",
            "-print_final_stats=1",
        ]);
        cpu += measure(&fuzzer)
            .with_context(|| {
                format!(
                    "{target} has a finding, which `cargo test -p pgokit-fuzz` shows; see also {}",
                    log.display()
                )
            })?
            .cpu;
        let log = String::from_utf8_lossy(&fs::read(&log)?).into_owned();
        let figure = |label: &str| {
            log.rsplit(label)
                .next()?
                .split_whitespace()
                .next()?
                .parse::<u64>()
                .ok()
        };
        inputs += figure("number_of_executed_units:").unwrap_or(0);
        edges = figure(" cov:").unwrap_or(edges);
    }
    println!("| {target} | {cpu:.0} s | {inputs} | {edges} |");
    Ok(())
}
