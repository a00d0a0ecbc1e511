//! The app that `compile` and `carry` make a profile for, and what they say about it.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use compilation_profile::names::Names;
use compilation_profile::rules::{CompileOptions, Compiled, Gate, NearestMiss, Rules};
use compilation_profile::{ErrorKind, Percent, Version};
use dex_index::Usage;
use pgokit_cli::{
    OutputGuard, ReportArgs, Stopwatch, note, open_input, usage_error, warn, write_stdout,
};

use super::html;
use super::report::{Listing, Report, RuleResults, Sources};
use crate::dump;
use crate::input::{Input, blame};
use crate::output::{OutputArgs, VersionArgs, write_reports};
use crate::rule_files::USE_ORIGINAL_NAMES;

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub(crate) struct TargetArgs {
    /// The APK, app bundle or dex file to make a profile for; version 010 unless another is given
    #[arg(long, value_name = "APP")]
    apk: PathBuf,
    /// Its R8 or ProGuard mapping, since rules use the original names; a bundle brings its own
    #[arg(long, value_name = "FILE")]
    map: Option<PathBuf>,
    /// R8's usage.txt, which tells removed code from stale rules [default: where Gradle puts it]
    #[arg(long, value_name = "FILE")]
    usage: Option<PathBuf>,
    #[command(flatten)]
    version: VersionArgs,
    #[command(flatten)]
    output: OutputArgs,
    /// Print how many methods or classes each rule matched
    #[arg(long)]
    counts: bool,
    /// List every unmatched rule, not only the first few
    #[arg(long)]
    all_unmatched: bool,
    /// Fail, and write no profile, if a rule is stale or there is a warning
    #[arg(long)]
    strict: bool,
    /// Fail, and write no profile, if more than 100 - P percent of the rules are stale
    #[arg(long, value_name = "P")]
    min_match: Option<Percent>,
    #[command(flatten)]
    reports: ReportArgs,
}

impl TargetArgs {
    pub(crate) fn add_to(&self, guard: &mut OutputGuard) {
        guard
            .inputs([&self.apk])
            .inputs(&self.map)
            .inputs(self.usage_path());
        self.output.add_to(guard);
        self.reports.add_to(guard);
    }

    /// The Android Gradle plugin writes `outputs/mapping/VARIANT/usage.txt` beside the mapping, and
    /// the bundle to `outputs/bundle/VARIANT/`.
    fn usage_path(&self) -> Option<PathBuf> {
        if self.usage.is_some() {
            return self.usage.clone();
        }
        let usual = match &self.map {
            Some(map) if map.ends_with("mapping.txt") => map.with_file_name("usage.txt"),
            Some(_) => return None,
            None => {
                let variant = self.apk.parent()?;
                let bundles = variant
                    .parent()
                    .filter(|folder| folder.ends_with("bundle"))?;
                bundles
                    .with_file_name("mapping")
                    .join(variant.file_name()?)
                    .join("usage.txt")
            }
        };
        usual.is_file().then_some(usual)
    }

    fn read_usage(&self, path: &Path) -> Result<Usage> {
        if self.usage.is_none() {
            note(format_args!(
                "taking the code that R8 removed from {}",
                path.display()
            ));
        }
        Usage::read(open_input(path)?).map_err(blame(path))
    }

    pub(crate) fn compile(
        &self,
        rules: &Rules,
        sources: Sources<'_>,
        stopwatch: &mut Stopwatch,
    ) -> Result<u8> {
        let app = Input::open(&self.apk)?.app(self.map.as_deref())?;
        let usage = match self.usage_path() {
            Some(path) if app.mapping().is_some() => Some(self.read_usage(&path)?),
            _ if self.usage.is_some() => {
                return Err(usage_error("--usage goes with a mapping: add --map"));
            }
            _ => None,
        };
        stopwatch.lap("read the app");
        let options = CompileOptions::new()
            .version(self.version.version().unwrap_or(Version::V010))
            .apk_name(self.output.apk_name())
            .usage(usage.as_ref());
        let compiled = rules.compile(&app, &options).map_err(blame(&self.apk))?;
        let verdict = Gate::new()
            .strict(self.strict)
            .min_match(self.min_match)
            .check(&compiled);
        stopwatch.lap("match");

        let results = RuleResults::new(sources, rules, &compiled.outcomes, || {
            NearestMiss::new(&app)
        });
        let mut report = results.report(self.counts).with_profile(&compiled);
        if verdict.is_ok() {
            report.warnings = warnings(&compiled);
            report.warnings.iter().for_each(warn);
            self.output
                .write(&compiled.profile, Some(&compiled.metadata))?;
        } else if let Some(sign) = compiled.obfuscation
            && verdict
                .as_ref()
                .is_err_and(|error| error.kind() != ErrorKind::Obfuscated)
        {
            warn(format_args!("{sign}; {USE_ORIGINAL_NAMES}"));
        }
        for &source in &compiled.rewritten_sources {
            let file = &report.sources[source].file;
            note(format_args!(
                "{file} uses the names that R8 gave this build, so they are taken as they are"
            ));
        }
        self.write_reports(&report, &compiled)?;
        if app.mapping().is_some() && usage.is_none() && report.stale_rules > 0 {
            note(
                "a mapping has no trace of most unused code; --usage tells its rules from stale ones",
            );
        }
        match verdict {
            Ok(()) => Ok(0),
            Err(error) if error.kind() == ErrorKind::Obfuscated => {
                Err(anyhow!("{error}; {USE_ORIGINAL_NAMES}"))
            }
            Err(error) => Err(report.explain_refusal(&error)),
        }
    }

    fn write_reports(&self, report: &Report<'_>, compiled: &Compiled<'_>) -> Result<()> {
        write_reports(&self.reports, "art.compile", report, || {
            let mut page = html::page(report, &self.apk.display().to_string());
            let names = Names::new([compiled.app]);
            dump::html::add_contents(&mut page, &dump::report::dexes(&compiled.profile, &names));
            page
        })?;
        let listing = if self.all_unmatched {
            Listing::All
        } else {
            Listing::FirstFew
        };
        if self.reports.takes_stdout() {
            Ok(())
        } else if self.output.takes_stdout() {
            // If standard error is closed there is nobody to tell.
            let _ = report.write_text(listing, &mut std::io::BufWriter::new(std::io::stderr()));
            Ok(())
        } else {
            write_stdout(|out| Ok(report.write_text(listing, out)?))
        }
    }
}

fn warnings(compiled: &Compiled<'_>) -> Vec<String> {
    let mut warnings = Vec::new();
    if let Some(sign) = compiled.obfuscation {
        warnings.push(format!("{sign}; {USE_ORIGINAL_NAMES}"));
    }
    if compiled.profile.is_empty() {
        warnings.push("no rule matches, so the profile is empty".to_owned());
    }
    warnings
}
