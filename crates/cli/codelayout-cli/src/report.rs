//! `codelayout report`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use code_layout::{CallGraph, Order, Symbols};
use pgokit_cli::{Stopwatch, input_error, open_input, warn, write_output, write_stdout};

use crate::flags::{Shared, number};
use crate::inputs::{self, in_file};
use crate::outputs;
use crate::summary::Summary;

/// List the near, far and unresolved calls, as crossgen2's report does
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  codelayout report --symbols app --calls callgrind.out --page-size 4096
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
    if calls.pairs().len() == 0 {
        // crossgen2 reports zeros for a profile without calls, and so must its drop-in.
        if !flags.shared.mirrors_crossgen2() {
            return Err(input_error(
                &flags.shared.calls,
                None,
                "the file has no calls",
            ));
        }
        warn(format_args!(
            "{} has no calls",
            flags.shared.calls.display()
        ));
    }
    let graph = CallGraph::new(&symbols, &calls);
    let order = flags
        .order
        .as_deref()
        .map(|path| read_order(path, &symbols))
        .transpose()?;
    clock.lap("read");

    let base = flags.base.or(symbols.base()).unwrap_or(0);
    let summary = Summary::new(&graph, order.as_ref(), base, flags.shared.page_size())
        .map_err(in_file(&flags.shared.symbols))?;
    inputs::note_unmatched(&graph);
    outputs::write(&flags.shared, &calls, &summary)?;
    let report = summary.after.as_ref().unwrap_or(&summary.before);
    match &flags.output {
        Some(path) => write_output(path, |out| Ok(report.write(out)?))?,
        None if outputs::takes_stdout(&flags.shared) => {}
        None => write_stdout(|out| Ok(report.write(out)?))?,
    }
    clock.lap("write");
    Ok(())
}

fn read_order(path: &Path, symbols: &Symbols) -> Result<Order> {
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
        warn(format_args!(
            "{}: {unknown} of {} lines name nothing in the program",
            path.display(),
            order.names().len()
        ));
    }
    inputs::warn_if_approximate(symbols);
    Ok(order)
}
