//! `codelayout report`.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use code_layout::{CallGraph, Order, Symbols};
use pgokit_cli::{Stopwatch, input_error, open_input, write_output, write_stdout};

use crate::advice::APPROXIMATE;
use crate::flags::{Shared, number};
use crate::inputs::{self, in_file};
use crate::outputs;
use crate::summary::{Profiles, Summary};

/// Count the pages that start-up reads, and list the calls that cross a page
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  codelayout report --symbols app --trace app.trace
  codelayout report --symbols app --calls callgrind.out
  codelayout report --symbols app.map --calls app.prof --page-size 4096 --order app.order --html app.html
  codelayout report --symbols App.map.csv --calls chains.json --arch x64 -o App.profile")]
pub(crate) struct Flags {
    #[command(flatten)]
    shared: Shared,
    /// Report on the layout that this order file would give
    #[arg(long, value_name = "FILE")]
    order: Option<PathBuf>,
    /// Where the order starts [default: .text of a link map or ELF file, else 0]
    #[arg(long, value_name = "ADDRESS", requires = "order", value_parser = number)]
    base: Option<u64>,
    /// Write the report here instead of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub(crate) fn run(flags: &Flags, clock: &mut Stopwatch) -> Result<()> {
    outputs::check_paths(
        &flags.shared,
        flags.order.as_deref(),
        flags.output.as_deref(),
    )?;
    let (symbols, calls) = inputs::read(&flags.shared)?;
    if symbols.list().is_empty() {
        return Err(input_error(
            &flags.shared.symbols,
            None,
            "the file has no functions",
        ));
    }
    let page = flags.shared.page_size(&symbols)?;
    let mut warnings = Vec::new();
    if let Some(path) = &flags.shared.calls
        && calls.pairs().len() == 0
    {
        // crossgen2 reports zeros for a profile without calls, and so must its drop-in.
        if !flags.shared.mirrors_crossgen2() {
            return Err(input_error(path, None, "the file has no calls"));
        }
        warnings.push(format!("{} has no calls", path.display()));
    }
    let graph = CallGraph::new(&symbols, &calls);
    let startup = inputs::read_startup(&flags.shared, &symbols)?;
    let order = match &flags.order {
        Some(path) => Some(read_order(path, &symbols, &mut warnings)?),
        None => None,
    };
    // A few bytes more or less move far calls, but hardly the pages of start-up.
    if order.is_some() && flags.shared.calls.is_some() && symbols.alignments_guessed() {
        warnings.push(APPROXIMATE.to_owned());
    }
    clock.lap("read");

    let profiles = Profiles {
        graph: &graph,
        has_calls: flags.shared.calls.is_some(),
        startup: startup.as_ref(),
    };
    let mut summary = Summary::new(profiles, order.as_ref(), flags.base, page)
        .map_err(in_file(&flags.shared.symbols))?;
    summary.warnings.extend(warnings);
    outputs::write(&flags.shared, &calls, &summary)?;
    summary.tell_notes_and_warnings();
    match &flags.output {
        Some(path) => write_output(path, |out| write_text(&summary, out))?,
        None if outputs::takes_stdout(&flags.shared) => {}
        None => write_stdout(|out| write_text(&summary, out))?,
    }
    clock.lap("write");
    Ok(())
}

/// The table of start-up, then crossgen2's report on the calls.
fn write_text(summary: &Summary<'_>, out: &mut dyn Write) -> Result<()> {
    if let Some(startup) = &summary.startup {
        let headings = startup.headings();
        writeln!(out, "{} | TRACE", headings.join(" | ").to_uppercase())?;
        for row in startup.rows() {
            for (figure, heading) in row.figures().into_iter().zip(&headings) {
                write!(out, "{figure:0$} | ", heading.len())?;
            }
            writeln!(out, "{}", row.label)?;
        }
    }
    if summary.has_calls {
        if summary.startup.is_some() {
            writeln!(out)?;
        }
        summary
            .after
            .as_ref()
            .unwrap_or(&summary.before)
            .write(out)?;
    }
    Ok(())
}

fn read_order(path: &Path, symbols: &Symbols, warnings: &mut Vec<String>) -> Result<Order> {
    let order = Order::read(open_input(path)?).map_err(in_file(path))?;
    if !order.applies_to(symbols) {
        return Err(input_error(
            path,
            None,
            "the file is empty, or no line of it names anything in the program",
        ));
    }
    let unknown = order.unknown_lines(symbols);
    if unknown > 0 {
        warnings.push(format!(
            "{}: {unknown} of {} lines name nothing in the program",
            path.display(),
            order.names().len()
        ));
    }
    Ok(order)
}
