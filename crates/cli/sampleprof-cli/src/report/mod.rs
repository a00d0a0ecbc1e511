//! Reports on one profile, as text, JSON and a page. Every command that ends with a profile
//! offers them.

mod curve;
mod flame;
mod lines;
mod names;

use std::io::{self, Write};
use std::path::Path;

use anyhow::Result;
use pgokit_cli::{ReportArgs, write_json, write_output};
use pgokit_report::{Column, Page, Section, Table};
use sample_profile::{Function, Profile, Summary};
use serde::Serialize;

pub(crate) use self::curve::TrimCurve;
pub(crate) use self::flame::flame_graph;
pub(crate) use self::lines::line_counts;
pub(crate) use self::names::{Key, label};

pub(crate) struct ProfileReport<'a> {
    profile: &'a Profile,
    path: &'a Path,
    curve: Option<TrimCurve>,
}

impl<'a> ProfileReport<'a> {
    /// A report on `profile`, which is the file at `path`.
    pub(crate) fn new(profile: &'a Profile, path: &'a Path) -> Self {
        Self {
            profile,
            path,
            curve: None,
        }
    }

    pub(crate) fn with_curve(self, curve: Option<TrimCurve>) -> Self {
        Self { curve, ..self }
    }

    /// Writes the reports that the flags ask for.
    pub(crate) fn write(&self, reports: &ReportArgs) -> Result<()> {
        if let Some(path) = &reports.json {
            write_json(path, "sample.profile", 1, &self.to_json())?;
        }
        if let Some(path) = &reports.html {
            write_output(path, |out| Ok(self.to_page().write(out)?))?;
        }
        Ok(())
    }

    /// Writes what kind of profile it is, and its hottest functions.
    pub(crate) fn write_overview(&self, out: &mut dyn Write) -> io::Result<()> {
        const SHOWN: usize = 10;
        let total = self.profile.total();
        writeln!(
            out,
            "A {} profile of {} {} and {total} samples. The hottest:",
            self.kind(),
            self.profile.len(),
            self.keys().to_lowercase()
        )?;
        for function in self.profile.functions().take(SHOWN) {
            let samples = function.record().total();
            writeln!(
                out,
                "{:6.1}% {samples:>12}  {}",
                100.0 * fraction(samples, total),
                Key::Readable(function)
            )?;
        }
        Ok(())
    }

    fn kind(&self) -> String {
        let keys = if self.profile.is_context_sensitive() {
            "context-sensitive"
        } else {
            "flat"
        };
        format!(
            "{keys}, {}",
            if self.profile.is_probe_based() {
                "probe-based"
            } else {
                "line-based"
            }
        )
    }

    fn keys(&self) -> &'static str {
        if self.profile.is_context_sensitive() {
            "Contexts"
        } else {
            "Functions"
        }
    }

    fn to_json(&self) -> impl Serialize {
        #[derive(Serialize)]
        struct Row<'a> {
            name: Key<'a>,
            demangled: Key<'a>,
            total: u64,
            entries: u64,
            max_count: u64,
        }
        #[derive(Serialize)]
        struct Report<'a> {
            context_sensitive: bool,
            probe_based: bool,
            total: u64,
            hot_threshold: Option<u64>,
            cold_threshold: Option<u64>,
            trim_curve: Option<&'a TrimCurve>,
            functions: Vec<Row<'a>>,
        }
        let row = |function: Function<'a>| Row {
            name: Key::Exact(function),
            demangled: Key::Readable(function),
            total: function.record().total(),
            entries: function.head_estimate(),
            max_count: function.record().max_count(),
        };
        let summary = self.profile.summary();
        Report {
            context_sensitive: self.profile.is_context_sensitive(),
            probe_based: self.profile.is_probe_based(),
            total: self.profile.total(),
            hot_threshold: summary.threshold(Summary::HOT_SHARE),
            cold_threshold: summary.threshold(Summary::COLD_SHARE),
            trim_curve: self.curve.as_ref(),
            functions: self.profile.functions().map(row).collect(),
        }
    }

    fn to_page(&self) -> Page {
        let (total, summary) = (self.profile.total(), self.profile.summary());
        let mut page = Page::new("Sample profile", &self.path.to_string_lossy());
        page.fact("Kind", self.kind())
            .fact("Samples", total)
            .fact(self.keys(), self.profile.len())
            .fact("Lines", summary.lines);
        page.fact("Hot from a count of", summary.threshold(Summary::HOT_SHARE));
        page.add(flame_graph("Flame graph", self.profile));

        let columns = [
            Column::text("Function"),
            Column::share("Share"),
            Column::count("Samples"),
            Column::count("Entries"),
            Column::count("Hottest line"),
        ];
        let (mut table, mut rest) = (
            Table::new(&format!("Hot {}", self.keys().to_lowercase()), columns),
            self.profile.functions(),
        );
        while !table.is_full()
            && let Some(function) = rest.next()
        {
            let record = function.record();
            let cells = [
                label(function).into(),
                fraction(record.total(), total).into(),
                record.total().into(),
                function.head_estimate().into(),
                record.max_count().into(),
            ];
            table.row_with(cells, line_counts(&[("Count", Some(function))]));
        }
        page.add(
            Section::from(table)
                .with_left_out(rest.len())
                .with_note("Open a row for its counts by line."),
        );
        if let Some(curve) = &self.curve {
            page.add(curve.section());
        }
        page
    }
}

/// `part / whole`, or 0.
pub(crate) fn fraction(part: u64, whole: u64) -> f64 {
    if whole == 0 {
        0.0
    } else {
        part as f64 / whole as f64
    }
}
