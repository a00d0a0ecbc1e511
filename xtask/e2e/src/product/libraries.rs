//! Packaging each library, and building an outside crate that depends on it alone.

use std::fmt::Write as _;
use std::fs::{self, File};

use anyhow::{Context as _, Result, ensure};

use xtask_support::Context;
use xtask_support::shell::Run;

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The crates that other projects may depend on: those in every family folder but `cli`.
fn libraries(context: &Context) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for family in fs::read_dir(context.root.join("crates"))? {
        let family = family?;
        if family.file_name() == "cli" || family.file_name() == "pgokit" {
            continue;
        }
        for library in fs::read_dir(family.path())? {
            names.push(library?.file_name().to_string_lossy().into_owned());
        }
    }
    names.sort();
    Ok(names)
}

pub(crate) fn check(context: &Context) -> Result<()> {
    let (outside, target) = (tempfile::tempdir()?, context.cache("libraries")?);
    let libraries = libraries(context)?;
    let mut package = context.cargo();
    // The outside crates below build each package, which is all that verifying would do.
    package
        .args([
            "package",
            "--quiet",
            "--allow-dirty",
            "--no-verify",
            "--target-dir",
        ])
        .arg(&target);
    package
        .args(libraries.iter().map(|name| format!("--package={name}")))
        .run()?;

    let mut patches = String::from("[patch.crates-io]\n");
    for name in &libraries {
        let packed = File::open(target.join(format!("package/{name}-{VERSION}.crate")))?;
        tar::Archive::new(flate2::read::GzDecoder::new(packed)).unpack(&outside)?;
        writeln!(patches, "{name} = {{ path = '../{name}-{VERSION}' }}")?;
    }
    for name in &libraries {
        let (library, user) = (
            outside.path().join(format!("{name}-{VERSION}")),
            outside.path().join(format!("uses-{name}")),
        );
        ensure!(library.join("README.md").exists(), "{name} has no README");
        let examples = fs::read_dir(library.join("examples"))
            .with_context(|| format!("{name} has no example"))?;
        fs::create_dir_all(user.join("src/bin"))?;
        for example in examples {
            let example = example?;
            fs::copy(
                example.path(),
                user.join("src/bin").join(example.file_name()),
            )?;
        }
        let manifest = format!(
            "[package]\nname = 'uses-{name}'\nedition = '2024'\n[workspace]\n[profile.dev]\ndebug = false\n[dependencies]\n{name} = '{VERSION}'\n{patches}"
        );
        fs::write(user.join("Cargo.toml"), manifest)?;
        // Starting from our lock file keeps the versions that we test with.
        fs::copy(context.root.join("Cargo.lock"), user.join("Cargo.lock"))?;
        context
            .cargo()
            .current_dir(&user)
            .args(["build", "--target-dir"])
            .arg(&target)
            .capture()?;
        let tree = context
            .cargo()
            .current_dir(&user)
            .args(["tree", "--prefix=none"])
            .read()?;
        ensure!(
            !tree.lines().any(|line| line.starts_with("clap")),
            "{name} brings in clap"
        );
        println!("{name}: packaged, and its examples build as an outside crate");
    }
    Ok(())
}
