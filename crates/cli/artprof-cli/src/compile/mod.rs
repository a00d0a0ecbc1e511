//! `artprof compile`.

mod html;
mod report;

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use compilation_profile::fleet::Percent;
use compilation_profile::names::Names;
use compilation_profile::rules::Rules;
use compilation_profile::{Transcoder, Version};
use pgokit_cli::{
    Progress, ReportArgs, Stopwatch, note, usage_error, warn, write_json, write_stdout,
};

use crate::dump;
use crate::files::{Input, blame};
use crate::output::{OutputArgs, write_page};
use crate::text::count;
use report::{Facts, Report};

const EXAMPLES: &str = "\
Examples:
  artprof compile --apk app.apk -o baseline.prof --metadata-out baseline.profm baseline-prof.txt
  artprof compile --apk app.apk --map mapping.txt -o baseline.prof app-rules.txt library.aar
  artprof compile --apk app.apk --to 015 --apk-name base.apk -o base.dm --strict rules.txt";

/// How many unmatched rules are listed unless all are asked for.
const UNMATCHED_SHOWN: usize = 50;

/// Turn baseline profile rules into a profile of an app
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// Rule files, and AARs with a baseline-prof.txt
    #[arg(required = true)]
    rules: Vec<PathBuf>,
    /// The APK, app bundle or dex file
    #[arg(long, value_name = "APP")]
    apk: PathBuf,
    /// The R8 or ProGuard mapping, since rules use the original names; a bundle brings its own
    #[arg(long, value_name = "FILE")]
    map: Option<PathBuf>,
    /// The profile's version; apps ship 010
    #[arg(long, value_name = "VERSION", default_value = "010")]
    to: Version,
    #[command(flatten)]
    output: OutputArgs,
    /// Print how many methods or classes each rule matched
    #[arg(long)]
    counts: bool,
    /// List every unmatched rule, not only the first 50
    #[arg(long)]
    all_unmatched: bool,
    /// Fail, and write no profile, if a rule matches nothing or there is a warning
    #[arg(long)]
    strict: bool,
    /// Fail, and write no profile, if fewer than P% of the rules match
    #[arg(long, value_name = "P")]
    min_match: Option<Percent>,
    #[command(flatten)]
    reports: ReportArgs,
}

pub(crate) fn run(args: &Args, stopwatch: &mut Stopwatch) -> Result<u8> {
    if args.reports.takes_stdout() && args.output.takes_stdout() {
        return Err(usage_error(
            "the profile and a report cannot both go to standard output",
        ));
    }
    let progress = Progress::items("compiling", args.rules.len() as u64 + 2);
    let mut rules = Rules::new();
    for path in &args.rules {
        let input = Input::open(path)?;
        if !input.is_zip()? {
            rules.add_text(input.reader()?).map_err(blame(path))?;
        } else if !rules.add_aar(input.reader()?).map_err(blame(path))? {
            note(format_args!("{} has no baseline-prof.txt", path.display()));
        }
        progress.advance(1);
    }
    stopwatch.lap("read the rules");
    let app = Input::open(&args.apk)?.app(args.map.as_deref())?;
    progress.advance(1);
    stopwatch.lap("read the app");
    let compiled = rules
        .compile(&app, args.output.apk_name())
        .map_err(blame(&args.apk))?;
    drop(progress);
    stopwatch.lap("match");

    let facts = Facts::new(&args.rules, &rules, &compiled, &app);
    let report = facts.report(args.counts);
    report.warnings.iter().for_each(warn);
    if let with_caches @ 1.. = rules
        .all()
        .iter()
        .filter(|rule| rule.has_inline_caches())
        .count()
    {
        note(format_args!(
            "the inline caches of {} are left out; --create-profile-from keeps those",
            count(with_caches, "rule")
        ));
    }
    let verdict = judge(args, &report);
    if verdict.is_ok() {
        let converted = Transcoder::new(args.to)
            .metadata(Some(&compiled.metadata))
            .run(compiled.profile.clone());
        args.output.write(&converted?.0, Some(&compiled.metadata))?;
    }
    let subject = args.apk.display().to_string();
    let page = || {
        let mut page = html::page(&report, &subject);
        dump::html::add_contents(
            &mut page,
            &dump::report::dexes(&compiled.profile, &Names::new([&app])),
        );
        page
    };
    let reported = write_page(&args.reports, page).and_then(|()| write_reports(args, &report));
    // A reader that closed the pipe must not hide a failed check.
    verdict.and(reported).map(|()| 0)
}

fn judge(args: &Args, report: &Report<'_>) -> Result<()> {
    let unmatched = report.rules - report.matched_rules;
    let needed = args
        .min_match
        .map_or(0, |percent| percent.of(report.rules as u64));
    ensure!(
        report.matched_rules as u64 >= needed,
        "--min-match: only {} of {} matched",
        report.matched_rules,
        count(report.rules, "rule")
    );
    if args.strict {
        if let Some(first) = report.unmatched.iter().next() {
            bail!(
                "--strict: {} matched nothing, the first at {}:{}",
                count(unmatched, "rule"),
                first.file,
                first.line
            );
        }
        ensure!(report.warnings.is_empty(), "--strict: there is a warning");
    }
    Ok(())
}

fn write_reports(args: &Args, report: &Report<'_>) -> Result<()> {
    args.reports
        .json
        .iter()
        .try_for_each(|path| write_json(path, "art.compile", 1, report))?;
    let shown = if args.all_unmatched {
        usize::MAX
    } else {
        UNMATCHED_SHOWN
    };
    if args.reports.takes_stdout() {
        Ok(())
    } else if args.output.takes_stdout() {
        Ok(report.write_text(shown, &mut std::io::BufWriter::new(std::io::stderr()))?)
    } else {
        write_stdout(|out| Ok(report.write_text(shown, out)?))
    }
}
