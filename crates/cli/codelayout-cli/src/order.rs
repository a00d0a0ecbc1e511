//! `codelayout order`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::ValueEnum;
use code_layout::{CallGraph, Layout, Order, OrderKind, OrderOptions, Report, Symbols};
use pgokit_cli::{
    Progress, Stopwatch, input_error, is_standard_stream, note, shell_word, usage_error, warn,
    write_output, write_stdout,
};

use crate::flags::{Shared, number};
use crate::inputs::{self, in_file};
use crate::outputs;
use crate::summary::Summary;

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Algorithm {
    #[value(alias = "pages")]
    PageAware,
    Density,
    CallFrequency,
    PettisHansen,
    #[value(alias = "hfsort")]
    C3,
    Cdsort,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Linker {
    Lld,
    Gold,
    Bolt,
}

/// Write an order of the functions that keeps calls within a page
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  clang -ffunction-sections -fuse-ld=lld -Wl,-Map=app.map,--no-demangle *.c -o app
  codelayout order --symbols app.map --calls callgrind.out --page-size 4096 -o app.order
  clang -ffunction-sections -fuse-ld=lld -Wl,--symbol-ordering-file=app.order *.c -o app

  codelayout order --symbols app.map --calls app.prof --page-size 4096 --format gold -o app.order")]
pub(crate) struct Flags {
    #[command(flatten)]
    shared: Shared,
    /// The order file to write; `-` is standard output
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Who reads the order file
    #[arg(long, default_value = "lld", ignore_case = true)]
    format: Linker,
    /// Where the code starts [default: .text of a link map or ELF file, else 0]
    #[arg(long, value_name = "ADDRESS", value_parser = number)]
    base: Option<u64>,
    /// How to order
    #[arg(long, default_value = "page-aware", ignore_case = true)]
    algorithm: Algorithm,
    /// Multiplies the page-aware search's steps, from 0 to 1000 [default: 1]
    #[arg(long, value_name = "X", value_parser = effort)]
    effort: Option<f64>,
}

fn effort(text: &str) -> Result<f64, String> {
    let effort = text
        .parse()
        .ok()
        .filter(|effort| (0.0..=1000.0).contains(effort));
    effort.ok_or_else(|| "expected a number from 0 to 1000".to_owned())
}

pub(crate) fn run(flags: &Flags, clock: &mut Stopwatch) -> Result<()> {
    if flags.effort.is_some() && flags.algorithm != Algorithm::PageAware {
        return Err(usage_error(
            "--effort applies only to --algorithm page-aware",
        ));
    }
    outputs::check_paths(&flags.shared, None, Some(&flags.output))?;
    let (symbols, calls) = inputs::read(&flags.shared)?;
    let graph = CallGraph::new(&symbols, &calls);
    clock.lap("read");
    check_match(&graph, &flags.shared)?;

    let options = flags.options(&symbols);
    let order = search(&graph, &options).map_err(in_file(&flags.shared.symbols))?;
    let layout = order
        .place(&symbols, options.base)
        .map_err(in_file(&flags.shared.symbols))?;
    clock.lap("order");
    let summary = Summary {
        before: Report::new(&graph, Layout::original(&symbols), options.page_size),
        after: Some(Report::new(&graph, layout, options.page_size)),
        base: options.base,
        algorithm: flags
            .algorithm
            .to_possible_value()
            .map(|value| value.get_name().to_owned()),
    };
    outputs::write(&flags.shared, &calls, &summary)?;
    write_output(&flags.output, |out| Ok(order.write(out)?))?;
    clock.lap("write");

    inputs::note_unmatched(&graph);
    warn_of_obstacles(&graph, flags.format);
    let ending = ending(&summary, flags.format, &flags.output);
    if is_standard_stream(&flags.output) || outputs::takes_stdout(&flags.shared) {
        note(ending);
        return Ok(());
    }
    write_stdout(|out| Ok(writeln!(out, "{ending}")?))
}

impl Flags {
    fn options(&self, symbols: &Symbols) -> OrderOptions {
        let mut options = OrderOptions::new(self.shared.page_size());
        options.base = self.base.or(symbols.base()).unwrap_or(0);
        options.effort = self.effort.unwrap_or(options.effort);
        options.kind = if self.format == Linker::Gold {
            OrderKind::Sections
        } else {
            OrderKind::Symbols
        };
        options.algorithm = match self.algorithm {
            Algorithm::PageAware => code_layout::Algorithm::PageAware,
            Algorithm::Density => code_layout::Algorithm::Density,
            Algorithm::CallFrequency => code_layout::Algorithm::CallFrequency,
            Algorithm::PettisHansen => code_layout::Algorithm::PettisHansen,
            Algorithm::C3 => code_layout::Algorithm::C3,
            Algorithm::Cdsort => code_layout::Algorithm::Cdsort,
        };
        options
    }
}

fn check_match(graph: &CallGraph<'_>, flags: &Shared) -> Result<()> {
    let Some((example, _)) = graph
        .unknown_names()
        .next()
        .filter(|_| graph.edges().is_empty())
    else {
        return Ok(());
    };
    let (symbols, example) = (flags.symbols.display(), String::from_utf8_lossy(example));
    let cause = format!(
        "no call has both ends in {symbols}, which lacks {example:.200}; is this a profile of another program, or are only one side's names demangled?"
    );
    Err(input_error(&flags.calls, None, cause))
}

fn search(graph: &CallGraph<'_>, options: &OrderOptions) -> Result<Order, code_layout::Error> {
    const TICKS: u64 = 100;
    let (bar, mut shown) = (Progress::items("ordering", TICKS), 0);
    graph.order_with_progress(options, &mut |share| {
        let reached = ((share * TICKS as f64) as u64).max(shown);
        bar.advance(reached - std::mem::replace(&mut shown, reached));
    })
}

pub(crate) fn warn_if_approximate(symbols: &Symbols) {
    if symbols.alignments_guessed() {
        warn(
            "the prediction is approximate: this input has no alignments; a link map from lld (-Wl,-Map=FILE) makes it exact",
        );
    }
}

/// Says what will keep the linker from giving the predicted layout, or the order from being good.
fn warn_of_obstacles(graph: &CallGraph<'_>, linker: Linker) {
    let symbols = graph.symbols();
    let mut hot: Vec<usize> = graph
        .edges()
        .iter()
        .flat_map(|edge| [edge.caller, edge.callee])
        .collect();
    hot.sort_unstable();
    hot.dedup();
    let report = |affected: &dyn Fn(usize) -> bool, trouble: &str| {
        let found: Vec<_> = hot.iter().filter(|&&symbol| affected(symbol)).collect();
        if let Some(&&first) = found.first() {
            warn(format_args!(
                "{} profiled functions, such as {}, {trouble}",
                found.len(),
                String::from_utf8_lossy(symbols.list()[first].name())
            ));
        }
    };
    let shared = symbols.shares_section();
    report(
        &|symbol| shared[symbol],
        "share a section with others and move with them; compile with -ffunction-sections",
    );
    if linker != Linker::Gold {
        report(
            &|symbol| symbols.lacks_link_name(symbol),
            "are demangled in the map and cannot be ordered; link with -Wl,--no-demangle",
        );
    }
    if linker == Linker::Bolt {
        warn("the prediction is approximate: BOLT emits the code anew, with other sizes");
    } else {
        warn_if_approximate(symbols);
    }
}

fn ending(summary: &Summary<'_>, linker: Linker, output: &Path) -> String {
    let (before, after) = (
        &summary.before,
        summary.after.as_ref().unwrap_or(&summary.before),
    );
    let [far_before, far_after] =
        [before, after].map(|report| report.far().percent_of(report.graph().total()));
    let file = shell_word(&if is_standard_stream(output) {
        "FILE".into()
    } else {
        output.to_string_lossy()
    });
    let next = match linker {
        Linker::Lld => format!("link with: -fuse-ld=lld -Wl,--symbol-ordering-file={file}"),
        Linker::Gold => format!("link with: -fuse-ld=gold -Wl,--section-ordering-file={file}"),
        Linker::Bolt => {
            format!("run llvm-bolt with: --reorder-functions=user --function-order={file}")
        }
    };
    format!(
        "far calls: {far_before:.2}% before, {far_after:.2}% after\nhot pages: {} before, {} after ({} bytes each, from {:#x})\n{next}",
        before.hot_pages(),
        after.hot_pages(),
        before.page_size().bytes(),
        summary.base
    )
}
