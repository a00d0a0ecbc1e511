//! The flags, and their meaning for the library.

use std::path::PathBuf;

use clap::{ArgAction, ArgGroup, Parser};
use jit_diff::render::{MethodCount, Style};
use jit_diff::{Metric, Options, ReportOptions, Retention, Threshold};
use pgokit_cli::CommonArgs;

use crate::outputs::Outputs;

const EXAMPLES: &str = "\
Exit code: 0 if no total changed, else 256 minus the number of metrics that did; 1 on error.
With --fail-above: 0 within every threshold, 2 past one, 1 if the change could not be measured.

Examples:
  jit-analyze -b base -d diff -r --md summary.md --html summary.html
  jit-analyze -b base -d diff --smallest 5 --asm-diffs
  jit-analyze -b base -d diff -c 0 --method 'Parser:Parse('
  jit-analyze -b base -d diff --fail-above CodeSize=0.5%
  jit-analyze -b base -d diff --retain-reported-files --dry-run
  jit-analyze --tree base -m PerfScore";

/// The flags that only a comparison can honour.
const COMPARING: [&str; 25] = [
    "base",
    "diff",
    "concat_files",
    "normalize_types",
    "pair_tiers",
    "no_reconcile",
    "skip_text_diff",
    "note",
    "warn",
    "geomean",
    "smallest",
    "asm_diffs",
    "method",
    "context",
    "is_diffs_only",
    "is_subset_of_diffs",
    "override_total_base_metric",
    "override_total_diff_metric",
    "md",
    "tsv",
    "fail_above",
    "retain_only_top_files",
    "retain_reported_files",
    "retain_smallest",
    "dry_run",
];

fn metrics_help() -> String {
    let names: Vec<_> = Metric::ALL.iter().map(|metric| metric.name()).collect();
    format!(
        "Metrics to report, repeated or with commas: {}",
        names.join(", ")
    )
}

/// Compare .NET JIT disassembly listings
#[derive(Debug, Parser)]
#[command(name = "jit-analyze", version, disable_version_flag = true, after_help = EXAMPLES)]
#[command(group = ArgGroup::new("retain").multiple(true), group = ArgGroup::new("assembly").multiple(true))]
pub(crate) struct Flags {
    /// The listings before the change: a directory or a file
    #[arg(short, long, value_name = "PATH", required_unless_present = "tree")]
    pub(crate) base: Option<PathBuf>,
    /// The listings after the change
    #[arg(short, long, value_name = "PATH", required_unless_present = "tree")]
    pub(crate) diff: Option<PathBuf>,
    /// Compare nothing: show the totals and largest methods of one directory or file
    #[arg(long, value_name = "PATH", conflicts_with_all = COMPARING)]
    pub(crate) tree: Option<PathBuf>,
    /// Print version
    #[arg(short, long, short_alias = 'V', action = ArgAction::Version, display_order = 999)]
    version: Option<bool>,
    #[command(flatten)]
    pub(crate) common: CommonArgs,

    /// Read subdirectories too
    #[arg(short, long, help_heading = "Reading")]
    recursive: bool,
    /// The ending of the files to read
    #[arg(long, value_name = "EXT", default_value = ".dasm", aliases = ["ext", "fileExtension"], help_heading = "Reading")]
    file_extension: String,
    /// Read only files whose name before the extension matches; * and ? are wildcards
    #[arg(long, value_name = "GLOB", help_heading = "Reading")]
    pub(crate) filter: Option<String>,
    /// Treat all files of a side as one
    #[arg(long, help_heading = "Reading")]
    concat_files: bool,
    /// Pair methods whose names differ only in a runtime's spelling of types, such as ubyte and bool
    #[arg(long, help_heading = "Reading")]
    normalize_types: bool,
    /// Pair methods whatever their tiers, comparing the most optimised listing on each side
    #[arg(long, help_heading = "Reading")]
    pair_tiers: bool,
    /// Leave out methods that only one side has
    #[arg(long, alias = "noreconcile", help_heading = "Reading")]
    no_reconcile: bool,
    /// Do not compare the files' text
    #[arg(long, alias = "skiptextdiff", help_heading = "Reading")]
    skip_text_diff: bool,

    #[arg(short, long, value_name = "METRIC", default_value = "CodeSize", value_delimiter = ',', help = metrics_help(), help_heading = "Report")]
    pub(crate) metrics: Vec<Metric>,
    /// Rows in each list; 0 prints totals only
    #[arg(
        short,
        long,
        value_name = "N",
        default_value_t = 20,
        help_heading = "Report"
    )]
    pub(crate) count: usize,
    /// Text to put above each report
    #[arg(long, value_name = "TEXT", help_heading = "Report")]
    pub(crate) note: Option<String>,
    /// List the files and methods that only one side has
    #[arg(short, long, help_heading = "Report")]
    pub(crate) warn: bool,
    /// Show the geometric mean of the methods' diff/base ratios
    #[arg(long, help_heading = "Report")]
    pub(crate) geomean: bool,
    /// List the N changed methods with the least code, whose diffs are easiest to read
    #[arg(long, value_name = "N", help_heading = "Report")]
    smallest: Option<usize>,
    /// Show the assembly diff of every listed method
    #[arg(long, group = "assembly", help_heading = "Report")]
    asm_diffs: bool,
    /// Show the assembly diff of this method or, if none has the name, of those that contain it
    #[arg(long, value_name = "NAME", group = "assembly", value_parser = clap::builder::NonEmptyStringValueParser::new(), help_heading = "Report")]
    method: Option<String>,
    /// Unchanged lines around each change of an assembly diff
    #[arg(
        long,
        value_name = "N",
        default_value_t = 3,
        requires = "assembly",
        help_heading = "Report"
    )]
    pub(crate) context: usize,
    /// The inputs hold only methods that differ: do not count unchanged ones
    #[arg(long, help_heading = "Report")]
    is_diffs_only: bool,
    /// The inputs hold only some of the methods that differ: do not count methods
    #[arg(long, help_heading = "Report")]
    is_subset_of_diffs: bool,
    /// Show this as the total of base
    #[arg(
        long,
        value_name = "X",
        requires = "override_total_diff_metric",
        help_heading = "Report"
    )]
    override_total_base_metric: Option<f64>,
    /// Show this as the total of diff
    #[arg(
        long,
        value_name = "Y",
        requires = "override_total_base_metric",
        help_heading = "Report"
    )]
    override_total_diff_metric: Option<f64>,

    #[command(flatten)]
    pub(crate) outputs: Outputs,
    /// Exit 2 if a total grows by more than this, else 0: 100, 0.5% or PerfScore=1%; repeatable
    #[arg(long, value_name = "[METRIC=]N[%]", help_heading = "Outputs")]
    fail_above: Vec<Threshold>,

    /// Delete every analysed pair of files that no "Top file" list shows
    #[arg(
        long,
        alias = "retainOnlyTopFiles",
        group = "retain",
        help_heading = "Deleting"
    )]
    retain_only_top_files: bool,
    /// Delete every analysed pair of files that the report does not name anywhere
    #[arg(long, group = "retain", help_heading = "Deleting")]
    retain_reported_files: bool,
    /// List the smallest diffs, as many as --smallest or else --count says, and keep their files too
    #[arg(long, requires = "retain", help_heading = "Deleting")]
    retain_smallest: bool,
    /// Name the files that would be deleted, and delete none
    #[arg(long, requires = "retain", help_heading = "Deleting")]
    pub(crate) dry_run: bool,
}

impl Flags {
    pub(crate) fn options(&self) -> Options {
        let stem = self.filter.as_deref().unwrap_or("*");
        let options = Options::new()
            .pattern(format!("{stem}{}", self.file_extension))
            .recursive(self.recursive)
            .concatenate(self.concat_files)
            .reconcile(!self.no_reconcile)
            .compare_text(!self.skip_text_diff && self.count > 0)
            .normalize_types(self.normalize_types)
            .pair_tiers(self.pair_tiers);
        match &self.method {
            Some(name) => options.keep_method(name),
            None => options,
        }
    }

    pub(crate) fn report_options(&self) -> ReportOptions {
        let options = ReportOptions::new()
            .metrics(&self.metrics)
            .count(self.count)
            .smallest(self.smallest())
            .asm_diffs(self.asm_diffs)
            .thresholds(&self.fail_above);
        match &self.method {
            Some(name) => options.method(name),
            None => options,
        }
    }

    pub(crate) fn style(&self) -> Style {
        let method_count = if self.is_subset_of_diffs {
            MethodCount::Omitted
        } else if self.is_diffs_only {
            MethodCount::ChangedOnly
        } else {
            MethodCount::Full
        };
        let mut style = Style::new()
            .totals_only(self.count == 0)
            .geomean(self.geomean)
            .smallest(self.smallest())
            .method_count(method_count);
        if let Some(note) = &self.note {
            style = style.note(note);
        }
        if let Some(filter) = &self.filter {
            style = style.filter(filter);
        }
        if let Some((base, diff)) = self.total_overrides() {
            style = style.totals(base, diff);
        }
        style
    }

    /// The totals to show for base and diff, in place of the measured ones.
    fn total_overrides(&self) -> Option<(f64, f64)> {
        self.override_total_base_metric
            .zip(self.override_total_diff_metric)
    }

    /// What to keep, if anything is to be deleted. With no lists there is nothing to go by.
    pub(crate) fn retention(&self) -> Option<Retention> {
        if self.count == 0 {
            None
        } else if self.retain_reported_files {
            Some(Retention::Reported)
        } else if self.retain_smallest {
            Some(Retention::TopFilesAndSmallest)
        } else {
            self.retain_only_top_files.then_some(Retention::TopFiles)
        }
    }

    /// Rows in the list of smallest diffs.
    fn smallest(&self) -> usize {
        match self.smallest {
            Some(rows) => rows,
            None if self.retain_smallest => self.count,
            None => 0,
        }
    }
}
