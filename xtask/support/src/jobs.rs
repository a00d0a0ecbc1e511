//! Tables of named checks and benchmarks, and running a selection of them.

use std::time::Instant;

use anyhow::{Result, ensure};

use clap::Parser;

use crate::context::{Context, Paths};

/// A named check or benchmark. Names start with the family's: `art-libart`.
pub type Job = (&'static str, fn(&Context) -> Result<()>);

/// Whether `name` starts with one of `names`, or there are none.
pub fn is_selected(name: &str, names: &[String]) -> bool {
    names.is_empty() || names.iter().any(|wanted| name.starts_with(wanted))
}

/// Refuses a name that selects none of `known`, since a misspelt check would seem to pass.
pub fn check_names(known: &[&str], names: &[String]) -> Result<()> {
    for name in names {
        ensure!(
            known.iter().any(|known| known.starts_with(name)),
            "nothing is called {name}; there are: {}",
            known.join(", ")
        );
    }
    Ok(())
}

/// Runs the selected jobs, all of them even if one fails. The error repeats each cause, since a long
/// log is often cut to its end.
pub fn run_jobs<'a>(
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
                failed.push(format!("{name}: {error:#}"));
            }
        }
    }
    ensure!(failed.is_empty(), "failed:\n{}", failed.join("\n"));
    Ok(())
}

/// The whole of a program that runs the `jobs` that its arguments select.
pub fn main(jobs: &[Job]) -> Result<()> {
    #[derive(Parser)]
    struct Cli {
        /// Only the jobs whose names start with one of these
        names: Vec<String>,
        #[command(flatten)]
        paths: Paths,
    }
    let cli = Cli::parse();
    run_jobs(&Context::new(&cli.paths)?, jobs.iter(), &cli.names)
}
