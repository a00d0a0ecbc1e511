//! The result as text, as JSON and as a page. The text and the page show the same list of facts.

use std::path::Path;

use anyhow::Result;
use pgo_build::{Candidate, Comparison, Outcome, Verdict};
use pgokit_cli::{ReportArgs, note, write_json, write_output, write_stdout};
use pgokit_report::{Column, Page, Table};
use serde::Serialize;

use crate::flags::FileArgs;

/// Labels and their values.
type Facts = Vec<(&'static str, String)>;

#[derive(Serialize)]
struct TimingJson<'a> {
    verdict: &'static str,
    speed_up: f64,
    low: f64,
    high: f64,
    same_output: bool,
    seconds: &'a [(f64, f64)],
}

impl<'a> TimingJson<'a> {
    fn new(comparison: &'a Comparison) -> Self {
        let speed_up = comparison.speed_up;
        Self {
            verdict: match speed_up.verdict() {
                Verdict::Faster => "faster",
                Verdict::NoDifference => "no-difference",
                Verdict::Slower => "slower",
            },
            speed_up: speed_up.ratio,
            low: speed_up.low,
            high: speed_up.high,
            same_output: comparison.same_output,
            seconds: &comparison.pairs,
        }
    }
}

#[derive(Serialize)]
struct CandidateJson<'a> {
    method: String,
    program: String,
    applied_percent: f64,
    code_bytes: u64,
    startup: Option<StartupJson>,
    timing: Option<TimingJson<'a>>,
}

#[derive(Serialize)]
struct StartupJson {
    pages_before: u64,
    pages_after: u64,
    page_size: u64,
}

#[derive(Serialize)]
struct OutcomeJson<'a> {
    program: String,
    libraries: Vec<String>,
    profile: Option<String>,
    plain_code_bytes: Option<u64>,
    timed_training_input: bool,
    chosen: Option<usize>,
    candidates: Vec<CandidateJson<'a>>,
}

fn text(path: &Path) -> String {
    path.display().to_string()
}

/// `names` are those of the two things that were timed.
fn timing_facts(comparison: &Comparison, names: [&str; 2]) -> Facts {
    let (first, second) = comparison.medians();
    let output = if comparison.same_output {
        "the same in every run"
    } else {
        "not compared: it varies from run to run, or was to be ignored"
    };
    vec![
        ("speed", comparison.speed_up.to_string()),
        (
            "median time",
            format!(
                "{} {:.1} ms, {} {:.1} ms",
                names[0],
                first * 1e3,
                names[1],
                second * 1e3
            ),
        ),
        ("output", output.to_owned()),
    ]
}

fn candidate_facts(candidate: &Candidate, outcome: &Outcome) -> Facts {
    let mut facts = vec![("method", candidate.method.to_string())];
    match &candidate.comparison {
        Some(comparison) => facts.extend(timing_facts(comparison, ["plain", "optimised"])),
        None => facts.push(("speed", "not measured".to_owned())),
    }
    if let Some(pages) = candidate.startup {
        let kib = |count: u64| count * pages.page_size / 1024;
        facts.push((
            "start-up",
            format!(
                "reads {} pages of code ({} KiB), and {} ({} KiB) without the order",
                pages.after,
                kib(pages.after),
                pages.before,
                kib(pages.before)
            ),
        ));
        if candidate.comparison.is_some() {
            facts.push((
                "timed",
                "cold starts, with the program read from disk".to_owned(),
            ));
        }
    }
    let mut size = format!("{} bytes", candidate.code_bytes);
    if let Some(plain) = outcome.plain_code_bytes {
        let change = 100.0 * (candidate.code_bytes as f64 / plain.max(1) as f64 - 1.0);
        size += &format!(" ({change:+.1}%)");
    }
    facts.push(("code size", size));
    facts.push((
        "applied",
        format!("{:.1}% of the profile", 100.0 * candidate.applied),
    ));
    facts
}

fn result_facts(outcome: &Outcome, is_copied: bool) -> Facts {
    let mut facts = Facts::new();
    if outcome.timed_training_input {
        facts.push((
            "note",
            "the training input itself was timed; other input may gain less (see --test)"
                .to_owned(),
        ));
    }
    match outcome.chosen {
        None => facts.push((
            "result",
            "no optimised build was faster, so this is the plain build; any profile that was kept before stays".to_owned(),
        )),
        Some(index) if outcome.candidates.len() > 1 => facts.push((
            "result",
            format!(
                "the build of the method {}",
                outcome.candidates[index].method
            ),
        )),
        Some(_) => {}
    }
    if let Some(profile) = &outcome.profile {
        facts.push(("profile", text(profile)));
    }
    for library in &outcome.libraries {
        facts.push(("library", text(library)));
    }
    if is_copied && !outcome.libraries.is_empty() {
        facts.push((
            "note",
            "only the program was copied; install the libraries above with it".to_owned(),
        ));
    }
    facts.push(("program", text(&outcome.program)));
    facts
}

fn times_table(title: &str, labels: [&str; 2], comparison: &Comparison) -> Table {
    let columns = [
        Column::count("Pair"),
        Column::count(labels[0]),
        Column::count(labels[1]),
        Column::relative_change("Change"),
    ];
    let mut table = Table::new(title, columns);
    for (number, &(first, second)) in (1u64..).zip(&comparison.pairs) {
        table.row([
            number.into(),
            (first * 1e3).into(),
            (second * 1e3).into(),
            (second / first - 1.0).into(),
        ]);
    }
    table
}

/// Writes the page, if one was asked for, and then the text.
fn write_facts(mut page: Page, groups: &[Facts], reports: &ReportArgs) -> Result<()> {
    let mut lines = Vec::new();
    for facts in groups {
        for (label, value) in facts {
            page.fact(label, value.as_str());
            lines.push(format!("{:<13}{value}", format!("{label}:")));
        }
        if groups.len() > 2 {
            lines.push(String::new());
        }
    }
    if let Some(path) = &reports.html {
        write_output(path, |out| Ok(page.write(out)?))?;
    }
    let text = lines.join("\n");
    if reports.takes_stdout() {
        note(text.trim_end());
        return Ok(());
    }
    write_stdout(|out| Ok(writeln!(out, "{}", text.trim_end())?))
}

pub(crate) fn write_outcome(outcome: &Outcome, files: &FileArgs) -> Result<()> {
    let mut page = Page::new("Profile-guided optimisation", &text(&outcome.program));
    let mut groups = Vec::new();
    let mut candidates = Vec::new();
    for candidate in &outcome.candidates {
        groups.push(candidate_facts(candidate, outcome));
        if let Some(comparison) = &candidate.comparison {
            page.add(times_table(
                &format!("Runs of the method {}", candidate.method),
                ["Plain, ms", "Optimised, ms"],
                comparison,
            ));
        }
        candidates.push(CandidateJson {
            method: candidate.method.to_string(),
            program: text(&candidate.program),
            applied_percent: 100.0 * candidate.applied,
            code_bytes: candidate.code_bytes,
            startup: candidate.startup.map(|pages| StartupJson {
                pages_before: pages.before,
                pages_after: pages.after,
                page_size: pages.page_size,
            }),
            timing: candidate.comparison.as_ref().map(TimingJson::new),
        });
    }
    groups.push(result_facts(outcome, files.output.is_some()));
    if let Some(path) = &files.reports.json {
        let document = OutcomeJson {
            program: text(&outcome.program),
            libraries: outcome.libraries.iter().map(|path| text(path)).collect(),
            profile: outcome.profile.as_deref().map(text),
            plain_code_bytes: outcome.plain_code_bytes,
            timed_training_input: outcome.timed_training_input,
            chosen: outcome.chosen,
            candidates,
        };
        write_json(path, "optimize", 1, &document)?;
    }
    write_facts(page, &groups, &files.reports)
}

pub(crate) fn write_comparison(
    comparison: &Comparison,
    subject: &str,
    reports: &ReportArgs,
) -> Result<()> {
    if let Some(path) = &reports.json {
        write_json(path, "compare", 1, &TimingJson::new(comparison))?;
    }
    let mut page = Page::new("Two commands compared", subject);
    page.add(times_table("Runs", ["First, ms", "Second, ms"], comparison));
    write_facts(
        page,
        &[timing_facts(comparison, ["first", "second"])],
        reports,
    )
}
