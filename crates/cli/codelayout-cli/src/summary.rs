//! The one result of a command, from which its text, its JSON and its page are made.

use code_layout::{CallGraph, Error, Footprint, Layout, Order, PageSize, Report, Startup};
use pgokit_cli::{note, warn};

/// The points of start-up at which pages are counted, as percentages of its functions.
const PROGRESS: [u8; 5] = [10, 25, 50, 75, 100];
/// Traces of which more is unmatched than this are worth recording again.
const STALE_PERCENT: f64 = 10.0;

/// What is known of how the program runs.
#[derive(Clone, Copy)]
pub(crate) struct Profiles<'g> {
    /// Empty unless `has_calls`.
    pub(crate) graph: &'g CallGraph<'g>,
    pub(crate) has_calls: bool,
    pub(crate) startup: Option<&'g Startup<'g>>,
}

/// A run, or the mean of several, as the program is and as it will be.
pub(crate) struct StartupRow {
    pub(crate) label: String,
    pub(crate) before: Footprint,
    pub(crate) after: Option<Footprint>,
}

pub(crate) struct StartupSummary {
    pub(crate) runs: Vec<StartupRow>,
    pub(crate) mean: StartupRow,
    /// The mean at several points of start-up.
    pub(crate) progress: Vec<StartupRow>,
    pub(crate) unmatched_percent: f64,
}

/// A program as it is and, with an order, as it will be.
pub(crate) struct Summary<'g> {
    pub(crate) before: Report<'g>,
    pub(crate) after: Option<Report<'g>>,
    pub(crate) has_calls: bool,
    pub(crate) startup: Option<StartupSummary>,
    /// Where `after` starts.
    pub(crate) base: u64,
    /// The algorithm, if this command made the order.
    pub(crate) algorithm: Option<String>,
    notes: Vec<String>,
    pub(crate) warnings: Vec<String>,
}

/// A headline figure.
pub(crate) struct Figure {
    pub(crate) name: &'static str,
    pub(crate) before: String,
    pub(crate) after: Option<String>,
    /// What the text adds in brackets.
    remark: Option<String>,
}

/// A figure of a footprint.
type Measure = fn(&Footprint) -> u64;

/// The figures that an order changes, with their headings.
const MEASURES: [(&str, Measure); 3] = [
    ("Pages", |footprint| footprint.pages),
    ("Bytes", |footprint| footprint.page_bytes),
    ("With read-ahead", |footprint| footprint.read_ahead_bytes),
];

impl StartupRow {
    /// One for each of [`StartupSummary::headings`].
    pub(crate) fn figures(&self) -> Vec<u64> {
        let mut figures = vec![self.before.functions, self.before.function_bytes];
        for (_, measure) in MEASURES {
            figures.push(measure(&self.before));
            figures.extend(self.after.as_ref().map(measure));
        }
        figures
    }
}

impl StartupSummary {
    fn new(
        startup: &Startup<'_>,
        before: &Report<'_>,
        after: Option<&Report<'_>>,
    ) -> Result<Self, Error> {
        let footprints = |percent, report: &Report<'_>| {
            startup.footprints_at(percent, report.layout(), report.page_size())
        };
        let mean_at = |percent, label: String| -> Result<StartupRow, Error> {
            let mean = |report| footprints(percent, report).map(|all| Footprint::mean(&all));
            Ok(StartupRow {
                label,
                before: mean(before)?,
                after: after.map(mean).transpose()?,
            })
        };
        let afterwards = after.map(|after| footprints(100, after)).transpose()?;
        let mut runs = Vec::new();
        for (index, footprint) in footprints(100, before)?.into_iter().enumerate() {
            runs.push(StartupRow {
                label: startup.runs()[index].label().to_owned(),
                before: footprint,
                after: afterwards.as_ref().map(|all| all[index]),
            });
        }
        let progress =
            PROGRESS.map(|percent| mean_at(percent, format!("{percent}% of the functions")));
        Ok(Self {
            runs,
            mean: mean_at(100, "mean".to_owned())?,
            progress: progress.into_iter().collect::<Result<_, _>>()?,
            unmatched_percent: 100.0 * startup.unmatched_share(),
        })
    }

    /// The runs and, if there are several, their mean.
    pub(crate) fn rows(&self) -> impl Iterator<Item = &StartupRow> {
        let mean = (self.runs.len() > 1).then_some(&self.mean);
        self.runs.iter().chain(mean)
    }

    pub(crate) fn headings(&self) -> Vec<String> {
        let mut headings = vec!["Functions".to_owned(), "Their bytes".to_owned()];
        for (name, _) in MEASURES {
            match self.mean.after {
                Some(_) => headings.extend([format!("{name} before"), format!("{name} after")]),
                None if name == "Bytes" => headings.push("Bytes on those".to_owned()),
                None => headings.push(name.to_owned()),
            }
        }
        headings
    }

    /// The pages of all runs together, before and after.
    pub(crate) fn total_pages(&self) -> (u128, u128) {
        let mut totals = (0, 0);
        for run in &self.runs {
            totals.0 += u128::from(run.before.pages);
            totals.1 += u128::from(run.after.unwrap_or(run.before).pages);
        }
        totals
    }
}

fn kib(bytes: u64) -> String {
    format!("{} KiB", bytes.div_ceil(1024))
}

impl<'g> Summary<'g> {
    /// Judges the input's layout, and the one that `order` gives from `base` or the input's own.
    pub(crate) fn new(
        profiles: Profiles<'g>,
        order: Option<&Order>,
        base: Option<u64>,
        page: PageSize,
    ) -> Result<Self, Error> {
        let graph = profiles.graph;
        let symbols = graph.symbols();
        let base = base.or(symbols.base()).unwrap_or(0);
        let before = Report::new(graph, Layout::original(symbols), page)?;
        let after = match order {
            Some(order) => Some(Report::new(graph, order.place(symbols, base)?, page)?),
            None => None,
        };
        let startup = match profiles.startup {
            Some(startup) => Some(StartupSummary::new(startup, &before, after.as_ref())?),
            None => None,
        };
        let mut summary = Self {
            before,
            after,
            has_calls: profiles.has_calls,
            startup,
            base,
            algorithm: None,
            notes: Vec::new(),
            warnings: Vec::new(),
        };
        summary.note_unmatched();
        Ok(summary)
    }

    /// Says how much of each profile found no function, even if none.
    fn note_unmatched(&mut self) {
        if let Some(startup) = &self.startup {
            let percent = startup.unmatched_percent;
            let message = format!("unmatched: {percent:.2}% of the traced functions");
            if percent > STALE_PERCENT {
                self.warnings
                    .push(message + "; unless an instrumented build counted them before they were inlined, the program has changed, so trace it again");
            } else {
                self.notes.push(message);
            }
        }
        if !self.has_calls {
            return;
        }
        let graph = self.before.graph();
        let lost = graph.unresolved();
        let total = graph.total();
        let mut message = format!(
            "unmatched: {:.2}% of the calls ({} of {})",
            lost.percent_of(total),
            lost.calls,
            total.calls
        );
        let heaviest = graph.unknown_names().take(3);
        let names: Vec<_> = heaviest
            .map(|(name, _)| String::from_utf8_lossy(&name[..name.len().min(80)]))
            .collect();
        if !names.is_empty() {
            message += &format!("; most go to {}", names.join(", "));
        }
        if lost.calls > total.calls / 2 {
            self.warnings.push(message);
        } else {
            self.notes.push(message);
        }
    }

    pub(crate) fn tell_notes_and_warnings(&self) {
        for message in &self.notes {
            note(message);
        }
        for message in &self.warnings {
            warn(message);
        }
    }

    /// The figures that end the text of `order`, and that head the page.
    pub(crate) fn figures(&self) -> Vec<Figure> {
        let page = self.before.page_size().bytes();
        let mut figures = Vec::new();
        if let Some(startup) = &self.startup {
            let mean = &startup.mean;
            let figure = |name, show: fn(&Footprint) -> String, remark| Figure {
                name,
                before: show(&mean.before),
                after: mean.after.as_ref().map(show),
                remark,
            };
            let runs = match startup.runs.len() {
                1 => String::new(),
                count => format!(", mean of {count} runs"),
            };
            let floor = kib(mean.before.function_bytes);
            figures.extend([
                figure(
                    "start-up pages",
                    |one| one.pages.to_string(),
                    Some(format!("{page} bytes each{runs}")),
                ),
                figure(
                    "start-up code read",
                    |one| kib(one.page_bytes),
                    Some(format!("the functions that ran have {floor}")),
                ),
                figure("with read-ahead", |one| kib(one.read_ahead_bytes), None),
            ]);
        }
        if self.has_calls {
            let figure = |name, show: fn(&Report<'_>) -> String, remark| Figure {
                name,
                before: show(&self.before),
                after: self.after.as_ref().map(show),
                remark,
            };
            figures.extend([
                figure(
                    "far calls",
                    |report| format!("{:.2}%", report.far().percent_of(report.graph().total())),
                    None,
                ),
                figure(
                    "hot pages",
                    |report| report.hot_pages().to_string(),
                    Some(format!("{page} bytes each, from {:#x}", self.base)),
                ),
            ]);
        }
        figures
    }

    /// A line for each figure.
    pub(crate) fn text(&self) -> String {
        let mut text = String::new();
        for figure in self.figures() {
            text += &format!("{}: {}", figure.name, figure.before);
            if let Some(after) = figure.after {
                text += &format!(" before, {after} after");
            }
            if let Some(remark) = figure.remark {
                text += &format!(" ({remark})");
            }
            text.push('\n');
        }
        text
    }
}
