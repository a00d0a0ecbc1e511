//! The static archive and the wheels of `cargo xtask dist`, installed outside the checkout.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context as _, Result, ensure};

use super::install::run_each_program;
use xtask_support::Context;
use xtask_support::shell::{Run, debian};

pub(crate) fn check(context: &Context) -> Result<()> {
    let dist = ["xtask", "dist", "linux", "fleet", "--quick"];
    let listed = context.cargo().args(dist).read()?;
    let paths: Vec<PathBuf> = listed.lines().map(PathBuf::from).collect();
    let [archive, wheel, fleet_wheel] = &paths[..] else {
        anyhow::bail!("expected an archive and two wheels:\n{listed}");
    };
    let outside = tempfile::tempdir()?;

    let prefix = outside.path().join("prefix");
    fs::create_dir(&prefix)?;
    debian("tar", "tar")?
        .args(["--strip-components=1", "-xzf"])
        .arg(archive)
        .current_dir(&prefix)
        .run()?;
    for program in fs::read_dir(prefix.join("bin"))? {
        check_is_static(&program?.path())?;
    }
    check_install(context, &prefix)?;
    optimize_and_trace(context, &prefix, &outside.path().join("project"))?;

    let environment = outside.path().join("venv");
    install_wheels(context, &environment, &[wheel, fleet_wheel])?;
    check_install(context, &environment)?;
    merge_on_a_worker(context, &environment)
}

/// The wheel's tags promise both glibc and musl systems, which holds if a program loads no library.
fn check_is_static(program: &Path) -> Result<()> {
    let headers = debian("readelf", "binutils")?
        .args(["--program-headers", "--dynamic"])
        .arg(program)
        .read()?;
    ensure!(
        headers.contains("LOAD") && !headers.contains("INTERP") && !headers.contains("NEEDED"),
        "{} is not static:\n{headers}",
        program.display()
    );
    Ok(())
}

fn check_install(context: &Context, prefix: &Path) -> Result<()> {
    run_each_program(context, prefix)?;
    for (file, word) in [
        ("man/man1/pgokit-optimize.1", "budget"),
        ("man/man1/sampleprof-merge.1", "extbinary"),
        ("bash-completion/completions/artprof", "transcode"),
        ("fish/vendor_completions.d/codelayout.fish", "page-size"),
        ("zsh/site-functions/_jit-analyze", "fail-above"),
        ("doc/pgokit/THIRD-PARTY", "gimli"),
    ] {
        let path = prefix.join("share").join(file);
        let text = fs::read_to_string(&path).with_context(|| path.display().to_string())?;
        ensure!(text.contains(word), "{} lacks {word:?}", path.display());
    }
    Ok(())
}

/// This uses all that static linking could break: starting compilers and shells, threads, and
/// recording and tracing a dynamically linked program.
fn optimize_and_trace(context: &Context, prefix: &Path, project: &Path) -> Result<()> {
    fs::create_dir(project)?;
    let source = context.root.join("fixtures/demo/app.c");
    fs::copy(source, project.join("app.c"))?;
    let report = Command::new(prefix.join("bin/pgokit"))
        .current_dir(project)
        .env("XDG_CACHE_HOME", project.with_file_name("cache"))
        .args(["optimize", "--method", "sample", "--budget", "0"])
        .args(["--build", "gcc -O2 app.c -o app", "--binary", "app"])
        .args([
            "--train",
            "./app 600",
            "--test",
            "./app 10",
            "-o",
            "app.fast",
        ])
        .read()?;
    ensure!(report.contains("% of the profile"), "{report}");
    Command::new(prefix.join("bin/codelayout"))
        .current_dir(project)
        .args(["trace", "-o", "app.trace", "--", "./app.fast", "1"])
        .capture()?;
    let trace = fs::read_to_string(project.join("app.trace"))?;
    ensure!(trace.contains("write_text"), "{trace}");
    Ok(())
}

/// Makes an environment that has the wheels of its own, and borrows Dask from the driver's tests.
fn install_wheels(context: &Context, environment: &Path, wheels: &[&PathBuf]) -> Result<()> {
    let with_dask = xtask_support::fleet::install(context)?.join("python");
    let python = environment.join("bin/python");
    let packages_of = |python: &Path| -> Result<String> {
        let script = "import sysconfig; print(sysconfig.get_path('purelib'), end='')";
        Command::new(python).args(["-c", script]).read()
    };
    debian("python3", "python3-venv")?
        .args(["-m", "venv", "--without-pip"])
        .arg(environment)
        .run()?;
    Command::new(&with_dask)
        .args(["-m", "pip", "--python"])
        .arg(&python)
        .args(["install", "--no-index", "--no-deps"])
        .args(wheels)
        .capture()?;
    let link = Path::new(&packages_of(&python)?).join("dask.pth");
    Ok(fs::write(link, packages_of(&with_dask)?)?)
}

fn merge_on_a_worker(context: &Context, environment: &Path) -> Result<()> {
    let days = ["monday", "tuesday"].map(|day| {
        let path = context.root.join(format!("fixtures/sample/{day}.prof"));
        format!("{}\n", path.display())
    });
    fs::write(environment.join("list"), days.concat())?;
    let run = |program: &str, args: &str| {
        Command::new(environment.join("bin").join(program))
            .current_dir(environment)
            // The workers must find the wheel's programs, though the environment is not active.
            .env("PATH", "/usr/bin:/bin")
            .args(args.split(' '))
            .capture()
    };
    run("pgokit-fleet", "sample --list list --workers 1 -o cluster")?;
    run("sampleprof", "merge -f list -o alone")?;
    ensure!(
        fs::read(environment.join("cluster"))? == fs::read(environment.join("alone"))?,
        "the cluster's profile differs"
    );
    Ok(())
}
