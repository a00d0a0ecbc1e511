//! `artprof diff`.

mod html;
mod report;

use std::path::PathBuf;

use anyhow::Result;
use compilation_profile::Profile;
use compilation_profile::diff::{Diff, MetadataChange};
use compilation_profile::names::Names;
use pgokit_cli::{ReportArgs, write_json, write_stdout};

use crate::files::{Input, NameArgs, warn_unnamed};
use crate::output::write_page;
use report::{Report, Side};

const EXAMPLES: &str = "\
Examples:
  artprof diff ours.apk rebuilt.apk
  artprof diff v1.aab v2.aab --html changes.html
  artprof diff v1.prof v2.prof --apk v1.apk --apk v2.apk --map v1.txt --map v2.txt";

/// Compare two profiles, keeping changes of checksum, order and content apart
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// A profile, .profm, .dm file, APK or app bundle; the last two bring their own names
    before: PathBuf,
    /// Another
    after: PathBuf,
    #[command(flatten)]
    names: NameArgs,
    /// Count the methods and classes that differ, without listing them
    #[arg(long)]
    summary: bool,
    /// Exit with 1 if there is any difference
    #[arg(long)]
    exit_code: bool,
    #[command(flatten)]
    reports: ReportArgs,
}

pub(crate) fn run(args: &Args) -> Result<u8> {
    let inputs = [Input::open(&args.before)?, Input::open(&args.after)?];
    let files = [inputs[0].profile()?, inputs[1].profile()?];
    let apps = args.names.load(&inputs.each_ref())?;
    let blank = Profile::default();
    let [before, after] = files
        .each_ref()
        .map(|file| file.profile().unwrap_or(&blank));
    // A dex that two builds share may have another mapping in each, so each side prefers its own end.
    let (before_names, after_names) = (Names::new(&apps), Names::new(apps.iter().rev()));
    for (path, profile) in [(&args.before, before), (&args.after, after)]
        .into_iter()
        .filter(|_| !apps.is_empty())
    {
        profile
            .dexes()
            .filter(|&dex| before_names.of(dex).is_none())
            .for_each(|dex| warn_unnamed(path, dex));
    }

    let diff = Diff::new(before, before_names, after, after_names);
    let metadata = MetadataChange::between(files[0].metadata(), files[1].metadata());
    let report = Report::new(
        &diff,
        Side::new(&args.before, before),
        Side::new(&args.after, after),
        metadata,
    );
    args.reports
        .json
        .iter()
        .try_for_each(|path| write_json(path, "art.diff", 1, &report))?;
    write_page(&args.reports, || html::page(&report))?;
    if !args.reports.takes_stdout() {
        write_stdout(|out| Ok(report.write_text(!args.summary, out)?))?;
    }
    Ok(u8::from(args.exit_code && !report.identical))
}
