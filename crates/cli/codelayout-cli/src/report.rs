//! `codelayout report`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use code_layout::{CallGraph, Layout, Order, Report};
use pgokit_cli::{Stopwatch, open_input, warn, write_output};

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
    let graph = CallGraph::new(&symbols, &calls);
    clock.lap("read");
    let (page, base) = (
        flags.shared.page_size(),
        flags.base.or(symbols.base()).unwrap_or(0),
    );
    let mut summary = Summary {
        before: Report::new(&graph, Layout::original(&symbols), page),
        after: None,
        base,
        algorithm: None,
    };
    if let Some(path) = &flags.order {
        let order = Order::read(open_input(path)?).map_err(in_file(path))?;
        if let unknown @ 1.. = order.unknown_lines(&symbols) {
            warn(format_args!(
                "{}: {unknown} of {} lines name nothing in the program",
                path.display(),
                order.names().len()
            ));
        }
        crate::order::warn_if_approximate(&symbols);
        let layout = order
            .place(&symbols, base)
            .map_err(in_file(&flags.shared.symbols))?;
        summary.after = Some(Report::new(&graph, layout, page));
    }
    inputs::note_unmatched(&graph);
    outputs::write(&flags.shared, &calls, &summary)?;
    if let Some(path) = flags
        .output
        .as_deref()
        .or((!outputs::takes_stdout(&flags.shared)).then_some(Path::new("-")))
    {
        write_output(path, |out| {
            Ok(summary
                .after
                .as_ref()
                .unwrap_or(&summary.before)
                .write(out)?)
        })?;
    }
    clock.lap("write");
    Ok(())
}
