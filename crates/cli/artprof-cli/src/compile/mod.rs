//! `artprof compile`.

mod html;
pub(crate) mod report;
pub(crate) mod target;

use std::path::PathBuf;

use anyhow::Result;
use compilation_profile::rules::Rules;
use pgokit_cli::{OutputGuard, Progress, Stopwatch, check_outputs};

use crate::input::Input;
use crate::rule_files::{add_rules, note_inline_caches};
use report::Sources;
use target::TargetArgs;

const EXAMPLES: &str = "\
Examples:
  artprof compile --apk app.apk -o baseline.prof --metadata-out baseline.profm baseline-prof.txt
  artprof compile --apk app.apk --map mapping.txt -o baseline.prof app-rules.txt library.aar
  artprof compile --apk app.aab --usage usage.txt --min-match 95 -o baseline.prof baseline-prof.txt";

/// Turn baseline profile rules into a profile of an app
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// Rule files, and AARs with a baseline-prof.txt
    #[arg(required = true)]
    rules: Vec<PathBuf>,
    #[command(flatten)]
    target: TargetArgs,
}

pub(crate) fn run(args: &Args, stopwatch: &mut Stopwatch) -> Result<u8> {
    let mut guard = OutputGuard::new();
    guard.inputs(&args.rules);
    args.target.add_to(&mut guard);
    let _locks = check_outputs(&guard)?;

    let progress = Progress::items("reading rules", args.rules.len() as u64);
    let mut rules = Rules::new();
    for path in &args.rules {
        add_rules(&mut rules, &Input::open(path)?)?;
        progress.advance(1);
    }
    drop(progress);
    stopwatch.lap("read the rules");
    note_inline_caches(&rules);
    args.target
        .compile(&rules, Sources::Files(&args.rules), stopwatch)
}
