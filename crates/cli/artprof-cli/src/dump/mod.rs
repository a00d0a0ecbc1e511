//! `artprof dump`.

pub(crate) mod html;
pub(crate) mod report;
mod text;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use compilation_profile::names::Names;
use compilation_profile::{ProfileFile, canonical, rules};
use pgokit_cli::{ReportArgs, is_standard_stream, usage_error, warn, write_json, write_output};

use crate::files::{Input, NameArgs, warn_unnamed};
use crate::output::write_page;
use crate::text::count;
use report::Report;

const EXAMPLES: &str = "\
Examples:
  artprof dump app.aab
  artprof dump primary.prof --apk app.apk --map mapping.txt
  artprof dump primary.prof --apk app.apk --format rules -o baseline-prof.txt
  artprof dump app.apk --format summary --html profile.html";

/// Show what a profile holds, with names when its app is known
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// A profile, .profm, .dm file, APK or app bundle; the last two bring their own names
    input: PathBuf,
    /// What to print [default: text, or summary with --json or --html]
    #[arg(long, value_enum, ignore_case = true)]
    format: Option<Format>,
    #[command(flatten)]
    names: NameArgs,
    /// Where to print it
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    #[command(flatten)]
    reports: ReportArgs,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// Counts, then every method and class
    Text,
    /// Only the counts
    Summary,
    /// Rules that `compile` turns back into the profile
    Rules,
    /// Sorted indices, for scripts and comparisons
    Canonical,
}

pub(crate) fn run(args: &Args) -> Result<u8> {
    let has_reports = args.reports.json.is_some() || args.reports.html.is_some();
    let format = args.format.unwrap_or(if has_reports {
        Format::Summary
    } else {
        Format::Text
    });
    let input = Input::open(&args.input)?;
    let file = input.profile()?;
    let needs_names = has_reports || format != Format::Canonical;
    if !needs_names && args.names.is_given() {
        warn("the canonical dump has no names, so --apk and --map have no effect");
    }
    let apps = if needs_names {
        args.names.load(&[&input])?
    } else {
        Vec::new()
    };
    if format == Format::Rules && apps.is_empty() {
        return Err(usage_error("rules need names: add --apk"));
    }
    let names = Names::new(&apps);
    let dexes = file
        .profile()
        .into_iter()
        .flat_map(|profile| profile.dexes());
    dexes
        .filter(|&dex| !names.is_empty() && names.of(dex).is_none())
        .for_each(|dex| warn_unnamed(&args.input, dex));

    let report = Report::new(&args.input, &file, &names);
    args.reports
        .json
        .iter()
        .try_for_each(|path| write_json(path, "art.dump", 1, &report))?;
    write_page(&args.reports, || html::page(&report))?;
    if args.reports.takes_stdout() && is_standard_stream(&args.output) {
        if args.format.is_some() {
            warn("the report takes standard output, so --format has no effect without -o");
        }
        return Ok(0);
    }
    write_output(&args.output, |out| match format {
        Format::Text | Format::Summary => Ok(text::write(&report, format == Format::Text, out)?),
        Format::Rules => write_rules(&args.input, &file, &names, out),
        Format::Canonical => {
            file.profile().map_or(Ok(()), |profile| {
                canonical::write_profile(profile, &mut *out)
            })?;
            Ok(file
                .metadata()
                .map_or(Ok(()), |metadata| canonical::write_metadata(metadata, out))?)
        }
    })?;
    Ok(0)
}

fn write_rules(
    path: &Path,
    file: &ProfileFile,
    names: &Names<'_>,
    out: &mut dyn std::io::Write,
) -> Result<()> {
    let written = file
        .profile()
        .map(|profile| rules::write(profile, names, out))
        .transpose()?
        .unwrap_or_default();
    ensure!(
        written.rules > 0 || written.left_out == 0,
        "{}: nothing in it has a name in the app",
        path.display()
    );
    if written.left_out > 0 {
        warn(format_args!(
            "left out {} that no rule can name",
            count(written.left_out, "item")
        ));
    }
    Ok(())
}
