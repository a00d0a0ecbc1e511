//! `pgokit optimize` on other people's projects: its gain, its verdicts and its carried profiles.

mod packages;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, ensure};
use serde_json::Value;
use xtask_support::Context;
use xtask_support::measure::print_header;
use xtask_support::shell::{Run, debian};

use self::packages::{PACKAGES, Package, System, copy_sources, write_inputs};

/// Each package in one command, and then the same method by hand.
pub(crate) fn gain(context: &Context) -> Result<()> {
    let inputs = write_inputs(context)?;
    print_header(&[
        "Package",
        "Built with",
        "Speed-up",
        "Against PGO by hand",
        "Applied",
        "Own work",
    ]);
    for package in PACKAGES {
        let folder = context.scratch(&format!("optimize/{}", package.name))?;
        let project = copy_sources(context, package, package.version, &folder.join("ours"))?;
        let mut command = pgokit(context, "optimize", package, &project, &inputs)?;
        command.args([
            "--train",
            package.train,
            "--test",
            package.test,
            "--budget",
            "20",
        ]);
        let (report, own_share) = run_reporting(command, &folder)?;
        let candidate = &report["candidates"][0];

        let hand_made = by_hand(context, package, &folder.join("hand"), &inputs)?;
        let ours = Path::new(candidate["program"].as_str().context("no program")?);
        let test =
            |program: &Path| format!("PGOKIT_BINARY='{}'; {}", program.display(), package.test);
        let mut command = Command::new(context.bin("pgokit")?);
        command
            .args(["compare", "--budget", "20", &test(&hand_made), &test(ours)])
            .env("INPUTS", &inputs);
        let (against_hand, _) = run_reporting(command, &folder)?;
        println!(
            "| {} {} | {} | {} | {} | {:.1}% | {:.1}% |",
            package.name,
            package.version,
            package.built_with,
            interval(&candidate["timing"]),
            interval(&against_hand),
            number(&candidate["applied_percent"]),
            100.0 * own_share,
        );
    }
    Ok(())
}

/// A profile of one release, applied to the next.
pub(crate) fn carry(context: &Context) -> Result<()> {
    let inputs = write_inputs(context)?;
    print_header(&["Package", "Method", "Applied"]);
    for package in PACKAGES {
        let Some(earlier) = package.earlier_version else {
            continue;
        };
        let folder = context.scratch(&format!("carry/{}", package.name))?;
        let old = copy_sources(context, package, earlier, &folder.join("old"))?;
        let new = copy_sources(context, package, package.version, &folder.join("new"))?;
        for method in ["instrument", "sample"] {
            let mut command = pgokit(context, "optimize", package, &old, &inputs)?;
            // Only the profile matters here, and it is kept only if its build wins.
            let rigged = "case $PGOKIT_BINARY in */plain/*) sleep 0.1;; esac";
            command.args([
                "--method",
                method,
                "--train",
                package.train,
                "--test",
                rigged,
                "--budget",
                "0",
            ]);
            run_reporting(command, &folder)?;
            let mut command = pgokit(context, "build", package, &new, &inputs)?;
            command
                .args(["--min-applied", "0", "--profiles"])
                .arg(old.join("pgo-profiles"));
            let (report, _) = run_reporting(command, &folder)?;
            let applied = number(&report["candidates"][0]["applied_percent"]);
            println!(
                "| {} {earlier} to {} | {method} | {applied:.1}% |",
                package.name, package.version
            );
        }
    }
    Ok(())
}

/// How often `compare` claims a difference that is not there, and finds one that is.
pub(crate) fn verdicts(context: &Context) -> Result<()> {
    const TRIES: usize = 20;
    let folder = context.scratch("verdicts")?;
    print_header(&["Second command", "Faster", "No difference", "Slower"]);
    for (label, second) in [("the same", "./app 100"), ("5% more work", "./app 105")] {
        let mut verdicts = Vec::new();
        for _ in 0..TRIES {
            let mut command = Command::new(context.bin("pgokit")?);
            command.args([
                "compare",
                "--ignore-output",
                "--budget",
                "10",
                "./app 100",
                second,
            ]);
            command.current_dir(context.root.join("fixtures/demo"));
            verdicts.push(run_reporting(command, &folder)?.0["verdict"].clone());
        }
        let [faster, same, slower] = ["faster", "no-difference", "slower"]
            .map(|kind| verdicts.iter().filter(|verdict| *verdict == kind).count());
        println!("| {label} | {faster} | {same} | {slower} |");
    }
    Ok(())
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or(f64::NAN)
}

fn interval(timing: &Value) -> String {
    let [ratio, low, high] = ["speed_up", "low", "high"].map(|key| number(&timing[key]));
    format!("{ratio:.2}× ({low:.2} to {high:.2})")
}

fn pgokit(
    context: &Context,
    verb: &str,
    package: &Package,
    project: &Path,
    inputs: &Path,
) -> Result<Command> {
    let mut command = Command::new(context.bin("pgokit")?);
    command
        .arg(verb)
        .arg("--work-dir")
        .arg(project.with_extension("work"));
    if let System::Commands {
        build,
        binary,
        compiler,
    } = package.system
    {
        command
            .args(["--build", build, "--binary", binary])
            .env("CC", compiler);
    }
    command.current_dir(project).env("INPUTS", inputs);
    Ok(command)
}

/// Gives the command's JSON report, and the processor time of its own process as a share of its
/// wall time.
fn run_reporting(mut command: Command, folder: &Path) -> Result<(Value, f64)> {
    const TICKS_A_SECOND: f64 = 100.0;
    let report = folder.join("report.json");
    let start = Instant::now();
    let mut child = command
        .arg("--quiet")
        .arg("--json")
        .arg(&report)
        .stdout(Stdio::null())
        .spawn()?;
    // Until it is waited for, a process that has ended keeps its times apart from its children's.
    let ticks = loop {
        let stat = fs::read_to_string(format!("/proc/{}/stat", child.id()))?;
        let fields: Vec<&str> = stat
            .rsplit(") ")
            .next()
            .unwrap_or_default()
            .split(' ')
            .collect();
        if fields[0] == "Z" {
            break fields[11].parse::<f64>()? + fields[12].parse::<f64>()?;
        }
        std::thread::sleep(Duration::from_millis(100));
    };
    let share = ticks / TICKS_A_SECOND / start.elapsed().as_secs_f64();
    ensure!(child.wait()?.success(), "{command:?} failed");
    Ok((serde_json::from_slice(&fs::read(report)?)?, share))
}

/// Instrumented PGO as the compilers' manuals give it.
fn by_hand(context: &Context, package: &Package, folder: &Path, inputs: &Path) -> Result<PathBuf> {
    let build = |flag: &str, path: &Path| {
        let project = copy_sources(context, package, package.version, folder)?;
        let mut command = Command::new("sh");
        command
            .arg("-c")
            .current_dir(&project)
            .env_remove("CARGO_TARGET_DIR");
        let binary = match package.system {
            System::Cargo => {
                command
                    .arg("cargo build --release")
                    .env("RUSTFLAGS", format!("-C{flag}={}", path.display()));
                format!("target/release/{}", package.name)
            }
            System::Commands {
                build,
                binary,
                compiler,
            } => {
                // Flags in the compiler's name leave the package's own as they are.
                command
                    .arg(build)
                    .env("CC", format!("{compiler} -f{flag}={}", path.display()));
                binary.to_owned()
            }
        };
        command.capture()?;
        anyhow::Ok(project.join(binary))
    };
    let mut profile = folder.with_extension("counts");
    let counting = build("profile-generate", &profile)?;
    // What the build's own programs counted.
    _ = fs::remove_dir_all(&profile);
    let mut training = Command::new("sh");
    training
        .args(["-c", package.train])
        .env("PGOKIT_BINARY", counting)
        .env("INPUTS", inputs)
        .capture()?;
    if !matches!(
        package.system,
        System::Commands {
            compiler: "gcc",
            ..
        }
    ) {
        let merged = folder.with_extension("profdata");
        debian("llvm-profdata-22", "llvm-22")?
            .arg("merge")
            .arg(&profile)
            .arg("-o")
            .arg(&merged)
            .run()?;
        profile = merged;
    }
    build("profile-use", &profile)
}
