//! `artprof diff`.

mod html;
mod report;

use std::path::PathBuf;

use anyhow::Result;
use compilation_profile::diff::{Diff, MetadataChange};
use compilation_profile::names::Names;
use compilation_profile::rules::CompileOptions;
use compilation_profile::{Key, Profile, ProfileFile};
use dex_index::App;
use pgokit_cli::{OutputGuard, ReportArgs, check_outputs, input_error, usage_error, write_stdout};

use crate::input::Input;
use crate::names::{NameArgs, warn_of_unnamed};
use crate::output::write_reports;
use crate::rule_files::{compile_input, holds_rules, read_rules};
use report::{Report, Side};

const EXAMPLES: &str = "\
Examples:
  artprof diff ours.apk rebuilt.apk
  artprof diff old/baseline-prof.txt new/baseline-prof.txt
  artprof diff v1.aab v2.aab --html changes.html
  artprof diff v1.prof v2.prof --apk v1.apk --apk v2.apk --map v1.txt --map v2.txt";

/// Compare two profiles, keeping changes of checksum, order and content apart
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// A profile, .profm, .dm file, rule file or AAR; or an APK or app bundle, which brings its names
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
    let mut guard = OutputGuard::new();
    guard.inputs([&args.before, &args.after]);
    args.names.add_to(&mut guard);
    args.reports.add_to(&mut guard);
    let _locks = check_outputs(&guard)?;

    let before = Input::open(&args.before)?;
    let after = Input::open(&args.after)?;
    let before_file = read_unless_rules(&before)?;
    let after_file = read_unless_rules(&after)?;
    if before_file.is_none() && after_file.is_none() && !args.names.is_given() {
        let before_rules = read_rules(&before)?;
        let after_rules = read_rules(&after)?;
        let report = Report::of_rules(
            Side::new(&args.before, None),
            &before_rules,
            Side::new(&args.after, None),
            &after_rules,
        );
        return present(args, &report);
    }

    let apps = args.names.load(&[&before, &after])?;
    let metadata = match (&before_file, &after_file) {
        (Some(old), Some(new)) => MetadataChange::between(old.metadata(), new.metadata()),
        _ => MetadataChange::Same,
    };
    let before_file = or_compiled(before_file, &before, apps.first(), after_file.as_ref())?;
    let after_file = or_compiled(after_file, &after, apps.last(), Some(&before_file))?;
    let is_zip_without_profile = |input: &Input<'_>, file: &ProfileFile| {
        anyhow::Ok(file.profile().is_none() && input.is_zip()?)
    };
    if args.exit_code
        && is_zip_without_profile(&before, &before_file)?
        && is_zip_without_profile(&after, &after_file)?
    {
        return Err(input_error(
            &args.before,
            None,
            "neither file holds a profile, so there is nothing to compare",
        ));
    }
    // A dex that two builds share may have another mapping in each, so each side prefers its own end.
    let before_names = Names::new(&apps);
    let after_names = Names::new(apps.iter().rev());
    warn_of_unnamed(&args.before, before_file.profile(), &before_names);
    warn_of_unnamed(&args.after, after_file.profile(), &after_names);
    for (input, file) in [(&before, &before_file), (&after, &after_file)] {
        if let Some(section) = file
            .profile()
            .and_then(|profile| profile.unknown_sections().next())
        {
            let cause = format!("its section of the unknown type {section} cannot be compared");
            if args.exit_code {
                return Err(input_error(input.path, None, cause));
            }
            pgokit_cli::warn(format_args!("{}: {cause}", input.path.display()));
        }
    }

    let diff = Diff::new(
        before_file.profile(),
        before_names,
        after_file.profile(),
        after_names,
    );
    let before_side = Side::new(&args.before, before_file.profile());
    let after_side = Side::new(&args.after, after_file.profile());
    present(
        args,
        &Report::of_profiles(&diff, before_side, after_side, metadata),
    )
}

fn read_unless_rules(input: &Input<'_>) -> Result<Option<ProfileFile>> {
    if holds_rules(input)? {
        return Ok(None);
    }
    input.profile_file().map(Some)
}

/// `file`, or else the rules in `input`, compiled in the version and with the keys of `other`.
fn or_compiled(
    file: Option<ProfileFile>,
    input: &Input<'_>,
    app: Option<&App>,
    other: Option<&ProfileFile>,
) -> Result<ProfileFile> {
    if let Some(file) = file {
        return Ok(file);
    }
    let app = app.ok_or_else(|| {
        usage_error("rules are compared with a profile through its app: add --apk")
    })?;
    let mut options = CompileOptions::new();
    if let Some(other) = other.and_then(ProfileFile::profile) {
        options = options
            .version(other.version())
            .apk_name(first_apk_name(other));
    }
    Ok(compile_input(input, app, &options)?.into())
}

fn first_apk_name(profile: &Profile) -> Option<&[u8]> {
    Key::parse(profile.dexes().next()?.key()).apk()
}

fn present(args: &Args, report: &Report<'_>) -> Result<u8> {
    write_reports(&args.reports, "art.diff", report, || html::page(report))?;
    if !args.reports.takes_stdout() {
        write_stdout(|out| {
            report.write_summary(out)?;
            if !args.summary {
                report.write_changes(out)?;
            }
            Ok(())
        })?;
    }
    Ok(u8::from(args.exit_code && !report.identical))
}
