//! The tasks that each family of tools brings: end-to-end checks, benchmarks and fixtures.

use std::fs;
use std::path::Path;
use std::time::Instant;

use anyhow::{Result, ensure};

use crate::context::Context;

/// A named check or benchmark. Names start with the family's: `art-libart`.
pub(crate) type Job = (&'static str, fn(&Context) -> Result<()>);

/// Writes fixtures into an empty folder that stands for `fixtures/`.
pub(crate) type MakeFixtures = fn(&Context, &Path) -> Result<()>;

pub(crate) struct Family {
    pub(crate) name: &'static str,
    pub(crate) e2e: &'static [Job],
    pub(crate) benches: &'static [Job],
    /// Fixtures that come out the same every time, which CI checks for drift.
    pub(crate) fixtures: Option<MakeFixtures>,
    /// Fixtures that differ from run to run, such as recordings.
    pub(crate) recordings: Option<MakeFixtures>,
}

const FAMILIES: &[Family] = &[
    crate::sample::FAMILY,
    crate::profgen::FAMILY,
    crate::art::FAMILY,
    crate::layout::FAMILY,
    crate::jit::FAMILY,
    crate::fleet::FAMILY,
    crate::product::FAMILY,
];

/// Whether `name` starts with one of `names`, or there are none.
pub(crate) fn is_selected(name: &str, names: &[String]) -> bool {
    names.is_empty() || names.iter().any(|wanted| name.starts_with(wanted))
}

/// Refuses a name that selects none of `known`, since a misspelt check would seem to pass.
pub(crate) fn check_names(known: &[&str], names: &[String]) -> Result<()> {
    for name in names {
        ensure!(
            known.iter().any(|known| known.starts_with(name)),
            "nothing is called {name}; there are: {}",
            known.join(", ")
        );
    }
    Ok(())
}

pub(crate) fn e2e(context: &Context, names: &[String]) -> Result<()> {
    run_jobs(
        context,
        FAMILIES.iter().flat_map(|family| family.e2e),
        names,
    )
}

pub(crate) fn bench(context: &Context, names: &[String]) -> Result<()> {
    run_jobs(
        context,
        FAMILIES.iter().flat_map(|family| family.benches),
        names,
    )
}

/// Runs the selected jobs, all of them even if one fails.
pub(crate) fn run_jobs<'a>(
    context: &Context,
    jobs: impl Iterator<Item = &'a Job>,
    names: &[String],
) -> Result<()> {
    let mut selected: Vec<&Job> = jobs.collect();
    check_names(&selected.iter().map(|job| job.0).collect::<Vec<_>>(), names)?;
    selected.retain(|(name, _)| is_selected(name, names));
    let mut failed = Vec::new();
    for (name, job) in selected {
        eprintln!("== {name}");
        let start = Instant::now();
        match job(context) {
            Ok(()) => eprintln!("== {name}: ok in {:.0?}", start.elapsed()),
            Err(error) => {
                eprintln!("== {name}: FAILED: {error:#}");
                failed.push(*name);
            }
        }
    }
    ensure!(failed.is_empty(), "failed: {}", failed.join(", "));
    Ok(())
}

pub(crate) fn fixtures(context: &Context, check: bool, names: &[String]) -> Result<()> {
    check_names(
        &FAMILIES
            .iter()
            .map(|family| family.name)
            .collect::<Vec<_>>(),
        names,
    )?;
    let mut drifted = Vec::new();
    for family in FAMILIES
        .iter()
        .filter(|family| is_selected(family.name, names))
    {
        // Recordings go first, since other fixtures may be derived from them.
        for make in family
            .recordings
            .iter()
            .filter(|_| !check)
            .chain(&family.fixtures)
        {
            let made = context.scratch("fixtures")?;
            make(context, &made)?;
            for entry in walkdir::WalkDir::new(&made).sort_by_file_name() {
                let entry = entry?;
                let name = entry.path().strip_prefix(&made)?;
                let kept = context.root.join("fixtures").join(name);
                if entry.file_type().is_dir()
                    || fs::read(&kept).ok() == Some(fs::read(entry.path())?)
                {
                    continue;
                }
                if check {
                    drifted.push(name.display().to_string());
                } else {
                    fs::create_dir_all(kept.with_file_name(""))?;
                    fs::copy(entry.path(), &kept)?;
                    eprintln!("updated fixtures/{}", name.display());
                }
            }
        }
    }
    ensure!(
        drifted.is_empty(),
        "these fixtures differ from what their sources give: {}",
        drifted.join(", ")
    );
    Ok(())
}
