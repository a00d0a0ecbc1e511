//! The cluster driver's lints and tests.

use std::process::Command;

use anyhow::Result;

use xtask_support::Context;
use xtask_support::fleet::{bin_dir, install, source};
use xtask_support::shell::Run;

pub(crate) fn lint(context: &Context) -> Result<()> {
    let programs = install(context)?;
    let cache = context.cache("fleet-lint")?;
    for (program, args) in [
        ("ruff", "format --check . ../../../fixtures/extension"),
        ("ruff", "check . ../../../fixtures/extension"),
        ("mypy", "pgokit_fleet tests"),
    ] {
        let mut command = Command::new(programs.join(program));
        command
            .env("RUFF_CACHE_DIR", &cache)
            .env("MYPY_CACHE_DIR", &cache);
        command
            .current_dir(source(context))
            .args(args.split(' '))
            .run()?;
    }
    Ok(())
}

pub(crate) fn cluster(context: &Context) -> Result<()> {
    let mut tests = Command::new(install(context)?.join("python"));
    tests
        .arg("-B")
        .arg(source(context).join("tests/test_cluster.py"))
        .env("PGOKIT_BIN_DIR", bin_dir(context)?)
        .run()
}
