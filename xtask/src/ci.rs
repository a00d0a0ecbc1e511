//! Everything that CI checks.

use anyhow::Result;

use crate::{conformance, fixtures, layers};
use xtask_support::Context;
use xtask_support::jobs::{self, Job, run_jobs};
use xtask_support::shell::{Run, peer};

const WINDOWS: &str = "x86_64-pc-windows-msvc";

const STEPS: &[Job] = &[
    ("format", |context| cargo(context, "fmt --all --check")),
    ("layers", layers::check),
    ("clippy", |context| {
        cargo(
            context,
            "clippy --workspace --all-targets --all-features --locked -- --deny warnings",
        )
    }),
    ("test", |context| cargo(context, "test --workspace")),
    ("docs", |context| {
        context
            .cargo()
            .args(["doc", "--workspace", "--no-deps", "--all-features"])
            .env("RUSTDOCFLAGS", "--deny warnings")
            .run()
    }),
    ("licences", licences),
    ("windows", windows),
    ("fixtures", |context| fixtures::run(context, true, &[])),
    ("conformance", |context| conformance::run(context, &[])),
    ("e2e", |context| context.run_package("xtask-e2e", &[])),
];

pub(crate) fn run(context: &Context, only: &[String], skip: &[String]) -> Result<()> {
    jobs::check_names(&STEPS.iter().map(|step| step.0).collect::<Vec<_>>(), skip)?;
    run_jobs(
        context,
        STEPS
            .iter()
            .filter(|(name, _)| skip.is_empty() || !jobs::is_selected(name, skip)),
        only,
    )
}

fn cargo(context: &Context, args: &str) -> Result<()> {
    context.cargo().args(args.split(' ')).run()
}

fn licences(context: &Context) -> Result<()> {
    let mut deny = peer("cargo-deny", "cargo install --locked cargo-deny")?;
    deny.current_dir(&context.root)
        .args([
            "check",
            "--config",
            ".ci/deny.toml",
            "licenses",
            "bans",
            "sources",
        ])
        .run()
}

/// Needs the target's standard library: from rustup, or in the folder that `WINDOWS_SYSROOT` names.
fn windows(context: &Context) -> Result<()> {
    let mut check = context.cargo();
    check.args([
        "check",
        "--workspace",
        "--all-features",
        "--locked",
        "--target",
        WINDOWS,
    ]);
    if let Ok(sysroot) = std::env::var("WINDOWS_SYSROOT") {
        check.arg(format!(
            "--config=target.{WINDOWS}.rustflags=['--sysroot', '{sysroot}']"
        ));
    }
    check.run()
}
