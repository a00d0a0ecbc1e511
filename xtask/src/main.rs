//! Development tasks: `cargo xtask --help` lists them.

mod ci;
mod conformance;
mod dist;
mod fixtures;
mod fuzz;
mod layers;
mod snapshots;

use anyhow::Result;
use clap::{Parser, Subcommand};
use xtask_support::{Context, Paths};

#[derive(Parser)]
#[command(name = "cargo xtask")]
struct Cli {
    #[command(subcommand)]
    task: Task,
    #[command(flatten)]
    paths: Paths,
}

#[derive(Subcommand)]
enum Task {
    /// Run all that CI checks
    Ci {
        /// Only these steps: format, layers, clippy, test, docs, licences, windows, fixtures, conformance, e2e
        names: Vec<String>,
        /// Leave out a step
        #[arg(long, value_name = "STEP")]
        skip: Vec<String>,
    },
    /// Show how the snapshots of help texts, messages and reports would change
    Snapshots {
        /// Change them
        #[arg(long)]
        accept: bool,
    },
    /// Fuzz the parsers with cargo-fuzz, starting from fixtures/
    Fuzz {
        /// Only the targets whose names start with one of these
        names: Vec<String>,
        /// Seconds of CPU time for each target
        #[arg(long, default_value_t = 600)]
        seconds: u32,
        /// How many targets to run at once
        #[arg(long, default_value_t = 1)]
        jobs: usize,
    },
    /// Write the source archive, the static Linux archive and the wheels to target/dist/
    Dist {
        /// Only these parts: source, linux (its archive and its wheel), fleet
        names: Vec<String>,
        /// For checking the packages: relink the ordinary release build, and do not compress
        #[arg(long)]
        quick: bool,
    },
    /// Run the kits' checks, whose answers come from the tools we replace
    Conformance {
        /// Only these kits: sample, art, layout, jit
        names: Vec<String>,
    },
    /// Check our tools together with real compilers, linkers and runtimes
    E2e {
        /// Only the checks whose names start with one of these
        names: Vec<String>,
    },
    /// Time whole commands beside their peers and print the tables for the docs
    Bench {
        /// Only the benchmarks whose names start with one of these
        names: Vec<String>,
    },
    /// Regenerate fixtures/ from our own sources
    Fixtures {
        /// Change nothing, and fail if a reproducible fixture has drifted
        #[arg(long)]
        check: bool,
        /// Only these families
        names: Vec<String>,
    },
}

fn main() -> Result<()> {
    let cli = Cli::parse();
    let context = Context::new(&cli.paths)?;
    match cli.task {
        Task::Ci { names, skip } => ci::run(&context, &names, &skip),
        Task::Snapshots { accept } => snapshots::run(&context, accept),
        Task::Fuzz {
            names,
            seconds,
            jobs,
        } => fuzz::run(&context, &names, seconds, jobs),
        Task::Dist { names, quick } => dist::run(&context, &names, quick),
        Task::Conformance { names } => conformance::run(&context, &names),
        Task::E2e { names } => context.run_package("xtask-e2e", &names),
        Task::Bench { names } => context.run_package("xtask-bench", &names),
        Task::Fixtures { check, names } => fixtures::run(&context, check, &names),
    }
}
