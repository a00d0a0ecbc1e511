//! `codelayout order`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::ValueEnum;
use code_layout::{CallGraph, OrderOptions, PageSize, Symbols};
use pgokit_cli::{
    Progress, Stopwatch, input_error, is_standard_stream, note, usage_error, write_output,
    write_stdout,
};

use crate::advice::{self, Linker};
use crate::flags::{Shared, number};
use crate::inputs::{self, in_file};
use crate::outputs;
use crate::summary::{Profiles, Summary};

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum Algorithm {
    Startup,
    #[value(alias = "pages")]
    PageAware,
    Density,
    CallFrequency,
    PettisHansen,
    #[value(alias = "hfsort")]
    C3,
    Cdsort,
}

/// Write an order of the functions, for the linker
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  clang -O2 -ffunction-sections -fuse-ld=lld *.c -o app
  codelayout trace -o app.trace -- ./app input.txt
  codelayout order --symbols app --trace app.trace -o app.order
  clang -O2 -ffunction-sections -fuse-ld=lld -Wl,--symbol-ordering-file=app.order *.c -o app

  codelayout order --symbols app --trace help.trace job.trace --calls app.prof --format gold -o app.order
  codelayout order --symbols app.map --calls callgrind.out --page-size 4096 --algorithm page-aware -o app.order")]
pub(crate) struct Flags {
    #[command(flatten)]
    pub(crate) shared: Shared,
    /// The order file to write; `-` is standard output
    #[arg(short, long, value_name = "FILE")]
    pub(crate) output: PathBuf,
    /// Who reads the order file
    #[arg(long, default_value = "lld", ignore_case = true)]
    pub(crate) format: Linker,
    /// Where the code starts [default: .text of a link map or ELF file, else 0]
    #[arg(long, value_name = "ADDRESS", value_parser = number)]
    base: Option<u64>,
    /// How to order [default: startup with --trace; else cdsort for a binary or link map, and page-aware for other symbols]
    #[arg(long, ignore_case = true)]
    algorithm: Option<Algorithm>,
    /// Multiplies the page-aware search's steps, from 0 to 1000 [default: 1]
    #[arg(long, value_name = "X", value_parser = effort)]
    effort: Option<f64>,
}

fn effort(text: &str) -> Result<f64, String> {
    match text.parse() {
        Ok(effort @ 0.0..=1000.0) => Ok(effort),
        _ => Err("expected a number from 0 to 1000".to_owned()),
    }
}

pub(crate) fn run(flags: &Flags, clock: &mut Stopwatch) -> Result<()> {
    let shared = &flags.shared;
    flags.check()?;
    outputs::check_paths(shared, None, Some(&flags.output))?;
    let (symbols, calls) = inputs::read(shared)?;
    let page = shared.page_size(&symbols)?;
    let graph = CallGraph::new(&symbols, &calls);
    let startup = inputs::read_startup(shared, &symbols)?;
    clock.lap("read");
    let mut warnings = Vec::new();
    if let Some(path) = &shared.calls {
        warnings.extend(check_match(&graph, path, &shared.symbols)?);
    }

    let algorithm = flags.algorithm(&symbols);
    let progress = Progress::items("ordering", 0);
    let options = flags.options(algorithm, page).progress(progress.callback());
    let order = match &startup {
        Some(startup) if algorithm == Algorithm::Startup => startup.order(Some(&graph), &options),
        _ => graph.order(&options),
    };
    let order = order.map_err(in_file(&shared.symbols))?;
    drop(progress);
    clock.lap("order");

    let profiles = Profiles {
        graph: &graph,
        has_calls: shared.calls.is_some(),
        startup: startup.as_ref(),
    };
    let mut summary =
        Summary::new(profiles, Some(&order), flags.base, page).map_err(in_file(&shared.symbols))?;
    summary.algorithm = algorithm
        .to_possible_value()
        .map(|value| value.get_name().to_owned());
    warnings.extend(advice::obstacles(profiles, flags.format, algorithm));
    summary.warnings.extend(warnings);
    outputs::write(shared, &calls, &summary)?;
    write_output(&flags.output, |out| Ok(order.write(out)?))?;
    clock.lap("write");

    summary.tell_notes_and_warnings();
    let ending = summary.text() + &advice::next_step(&summary, flags, algorithm);
    if is_standard_stream(&flags.output) || outputs::takes_stdout(shared) {
        note(ending);
        return Ok(());
    }
    write_stdout(|out| Ok(writeln!(out, "{ending}")?))
}

impl Flags {
    /// The algorithm, if the flags settle it.
    fn chosen_algorithm(&self) -> Option<Algorithm> {
        if self.algorithm.is_some() {
            self.algorithm
        } else if !self.shared.trace.is_empty() {
            Some(Algorithm::Startup)
        } else {
            self.effort.map(|_| Algorithm::PageAware)
        }
    }

    fn algorithm(&self, symbols: &Symbols) -> Algorithm {
        // In a linked program, packing to the byte is no faster and is void after the next change.
        let is_linked = symbols.base().is_some();
        self.chosen_algorithm().unwrap_or(if is_linked {
            Algorithm::Cdsort
        } else {
            Algorithm::PageAware
        })
    }

    fn check(&self) -> Result<()> {
        let algorithm = self.chosen_algorithm();
        let is_for_startup = algorithm == Some(Algorithm::Startup);
        let complaint = if self.effort.is_some() && algorithm != Some(Algorithm::PageAware) {
            "--effort applies only to --algorithm page-aware"
        } else if is_for_startup && self.shared.trace.is_empty() {
            "--algorithm startup needs --trace"
        } else if !is_for_startup && self.shared.calls.is_none() {
            "this --algorithm needs --calls"
        } else {
            return Ok(());
        };
        Err(usage_error(complaint))
    }

    fn options(&self, algorithm: Algorithm, page: PageSize) -> OrderOptions {
        let mut options = OrderOptions::new(page).kind(self.format.order_kind());
        if let Some(base) = self.base {
            options = options.base(base);
        }
        if let Some(effort) = self.effort {
            options = options.effort(effort);
        }
        let for_calls = match algorithm {
            Algorithm::Startup => return options,
            Algorithm::PageAware => code_layout::Algorithm::PageAware,
            Algorithm::Density => code_layout::Algorithm::Density,
            Algorithm::CallFrequency => code_layout::Algorithm::CallFrequency,
            Algorithm::PettisHansen => code_layout::Algorithm::PettisHansen,
            Algorithm::C3 => code_layout::Algorithm::C3,
            Algorithm::Cdsort => code_layout::Algorithm::Cdsort,
        };
        options.algorithm(for_calls)
    }
}

/// Refuses a profile that has calls, but none within the program. Gives a warning if it has none.
fn check_match(graph: &CallGraph<'_>, calls: &Path, symbols: &Path) -> Result<Option<String>> {
    if !graph.edges().is_empty() {
        return Ok(None);
    }
    let Some((example, _)) = graph.unknown_names().next() else {
        return Ok(Some(format!("{} has no calls", calls.display())));
    };
    let cause = format!(
        "no call has both ends in {}, which lacks {:.200}; is this a profile of another program, or are only one side's names demangled?",
        symbols.display(),
        String::from_utf8_lossy(example),
    );
    Err(input_error(calls, None, cause))
}
