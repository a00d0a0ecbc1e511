//! `artprof dump`.

pub(crate) mod html;
pub(crate) mod report;
mod text;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use compilation_profile::names::Names;
use compilation_profile::rules::{CompileOptions, NameUse, Rules};
use compilation_profile::{ProfileFile, canonical};
use pgokit_cli::{
    FileKind, OutputGuard, ReportArgs, check_outputs, is_standard_stream, usage_error, warn,
    write_output,
};

use crate::input::{Input, blame, blame_with};
use crate::names::{NameArgs, warn_of_unnamed};
use crate::output::write_reports;
use crate::rule_files::{compile_input, holds_rules, read_rules};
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
    /// A profile, .profm, .dm file, rule file or AAR; or an APK or app bundle, which brings its names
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

impl Args {
    /// What to print. The default gives way to a report on standard output.
    fn format(&self) -> Option<Format> {
        match self.format {
            Some(format) => Some(format),
            None if self.reports.takes_stdout() && is_standard_stream(&self.output) => None,
            None if self.reports.is_wanted() => Some(Format::Summary),
            None => Some(Format::Text),
        }
    }
}

pub(crate) fn run(args: &Args) -> Result<u8> {
    let format = args.format();
    let mut guard = OutputGuard::new();
    guard.inputs([&args.input]);
    args.names.add_to(&mut guard);
    match format {
        Some(Format::Rules) => guard.output("-o", Some(&args.output), &[FileKind::ArtRules]),
        Some(_) => guard.output("-o", Some(&args.output), &[]),
        None => &mut guard,
    };
    args.reports.add_to(&mut guard);
    let _locks = check_outputs(&guard)?;

    let input = Input::open(&args.input)?;
    let is_rules = holds_rules(&input)?;
    if is_rules && !args.names.is_given() {
        return dump_rules(args, &input).map(|()| 0);
    }
    let needs_names = is_rules || args.reports.is_wanted() || format != Some(Format::Canonical);
    if !needs_names && args.names.is_given() {
        return Err(usage_error(
            "the canonical dump has no names, so it takes no --apk and no --map",
        ));
    }
    let mut file = if is_rules {
        ProfileFile::default()
    } else {
        input.profile_file()?
    };
    let apps = if needs_names {
        args.names.load(&[&input])?
    } else {
        Vec::new()
    };
    if is_rules {
        let [app] = apps.as_slice() else {
            return Err(usage_error(
                "rules are matched against one app: give --apk once",
            ));
        };
        let profile = compile_input(&input, app, &CompileOptions::new())?;
        file = ProfileFile::from_bytes(&profile.to_bytes().map_err(blame(&args.input))?)?;
    }
    let names = Names::new(&apps);
    let mut rules = Rules::new();
    if format == Some(Format::Rules) {
        rules = rules_of(&args.input, &file, &names)?;
    } else {
        warn_of_unnamed(&args.input, file.profile(), &names);
    }

    let report = Report::new(&args.input, &file, &names);
    write_reports(&args.reports, "art.dump", &report, || html::page(&report))?;
    if let Some(format) = format {
        write_output(&args.output, |out| {
            match format {
                Format::Text => text::write(&report, text::Detail::Items, out)?,
                Format::Summary => text::write(&report, text::Detail::Counts, out)?,
                Format::Rules => rules.write(out)?,
                Format::Canonical => canonical::write_file(&file, out)?,
            }
            Ok(())
        })?;
    }
    Ok(0)
}

fn rules_of(path: &Path, file: &ProfileFile, names: &Names<'_>) -> Result<Rules> {
    if names.is_empty() {
        return Err(usage_error("rules need names: add --apk"));
    }
    let Some(profile) = file.profile() else {
        return Err(pgokit_cli::input_error(path, None, "it holds no profile"));
    };
    let named = Rules::of_profile(profile, names, NameUse::SameBuild)
        .map_err(|error| blame_with(path, &error, "give each of its APKs with --apk"))?;
    ensure!(
        named.left_out == 0 || !named.rules.all().is_empty(),
        "{}: nothing in it has a name in the app",
        path.display()
    );
    if named.left_out > 0 {
        warn(format_args!(
            "left out {} that no rule can name",
            count(named.left_out, "item")
        ));
    }
    Ok(named.rules)
}

/// Dumps rules as they are, with no app to match them against.
fn dump_rules(args: &Args, input: &Input<'_>) -> Result<()> {
    let format = args.format.unwrap_or(Format::Text);
    if args.reports.is_wanted() || format == Format::Canonical {
        return Err(usage_error(
            "the canonical dump and the reports of rules need the app: add --apk",
        ));
    }
    let rules = read_rules(input)?;
    write_output(&args.output, |out| {
        if format != Format::Rules {
            text::write_rule_counts(&args.input, &rules, out)?;
        }
        if format != Format::Summary {
            rules.write(&mut *out)?;
        }
        Ok(())
    })
}
