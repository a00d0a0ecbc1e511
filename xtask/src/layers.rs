//! Which crate may depend on which. `docs/architecture.md` gives the reasons.

use anyhow::{Context as _, Result, ensure};

use xtask_support::Context;
use xtask_support::shell::Run;

const BASE: [&str; 4] = [
    "pgokit-parse",
    "pgokit-fs",
    "pgokit-parallel",
    "pgokit-symbol",
];
/// Each library, and what it may use besides the base.
const LIBRARIES: &[(&str, &[&str])] = &[
    ("sample-profile", &[]),
    ("instr-profile", &[]),
    ("pgokit-perf", &[]),
    ("pgokit-binary", &[]),
    ("x86-lookahead", &[]),
    ("address-profile", &["pgokit-perf", "pgokit-binary"]),
    (
        "pgokit-record",
        &[
            "pgokit-perf",
            "pgokit-binary",
            "address-profile",
            "x86-lookahead",
        ],
    ),
    (
        "sample-profgen",
        &[
            "sample-profile",
            "pgokit-perf",
            "pgokit-binary",
            "address-profile",
            "pgokit-record",
        ],
    ),
    ("dex-index", &[]),
    ("compilation-profile", &["dex-index"]),
    ("profile-saver", &["compilation-profile"]),
    ("art-profman", &["dex-index", "compilation-profile"]),
    ("code-layout", &["sample-profile", "instr-profile"]),
    ("startup-trace", &["code-layout"]),
    ("jit-diff", &[]),
    (
        "pgo-build",
        &[
            "instr-profile",
            "sample-profgen",
            "pgokit-record",
            "code-layout",
            "startup-trace",
        ],
    ),
];
const SHELL: [&str; 2] = ["pgokit-cli", "pgokit-report"];
const COMMANDS: &[&str] = &[
    "sampleprof-cli",
    "instrprof-cli",
    "artprof-cli",
    "codelayout-cli",
    "jit-analyze-cli",
    "optimize-cli",
];
/// What only the layers above the libraries may use.
const NOT_FOR_LIBRARIES: [&str; 3] = ["anyhow", "clap", "indicatif"];

/// The crates that other projects may depend on.
fn libraries() -> impl Iterator<Item = &'static str> {
    BASE.into_iter()
        .chain(LIBRARIES.iter().map(|&(name, _)| name))
}

/// The crates of ours that `name` may use, or `None` if it has no place in the map.
fn allowed(name: &str) -> Option<Vec<&'static str>> {
    match name {
        _ if BASE.contains(&name) => Some(BASE.into()),
        _ if SHELL.contains(&name) => Some(BASE.into()),
        "sample-pages" => Some(
            [
                &BASE[..],
                &["sample-profile", "pgokit-binary", "pgokit-report"],
            ]
            .concat(),
        ),
        _ if COMMANDS.contains(&name) => {
            Some(libraries().chain(SHELL).chain(["sample-pages"]).collect())
        }
        "pgokit" => Some([COMMANDS, &SHELL].concat()),
        _ => LIBRARIES
            .iter()
            .find(|(library, _)| *library == name)
            .map(|(_, more)| [&BASE[..], more].concat()),
    }
}

pub(crate) fn check(context: &Context) -> Result<()> {
    let metadata: serde_json::Value = serde_json::from_str(
        &context
            .cargo()
            .args(["metadata", "--format-version=1", "--no-deps"])
            .read()?,
    )?;
    let list = |value: &serde_json::Value| value.as_array().cloned().unwrap_or_default();
    // Packages that are never published are development tools.
    for package in list(&metadata["packages"])
        .iter()
        .filter(|package| package["publish"].is_null())
    {
        let name = package["name"].as_str().unwrap_or_default();
        let allowed = allowed(name)
            .with_context(|| format!("{name} is not in the crate map, in {}", file!()))?;
        for dependency in list(&package["dependencies"])
            .iter()
            .filter(|dependency| dependency["kind"].is_null())
        {
            let used = dependency["name"].as_str().unwrap_or_default();
            let is_allowed = match dependency["path"].is_string() {
                true => allowed.contains(&used),
                false => {
                    !(NOT_FOR_LIBRARIES.contains(&used)
                        && libraries().any(|library| library == name))
                }
            };
            ensure!(is_allowed, "{name} may not depend on {used}");
        }
    }
    Ok(())
}
