//! `codelayout order`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::ValueEnum;
use code_layout::{CallGraph, Obstacle, OrderKind, OrderOptions, Report};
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
    match text.parse() {
        Ok(effort @ 0.0..=1000.0) => Ok(effort),
        _ => Err("expected a number from 0 to 1000".to_owned()),
    }
}

pub(crate) fn run(flags: &Flags, clock: &mut Stopwatch) -> Result<()> {
    let options = flags.options()?;
    outputs::check_paths(&flags.shared, None, Some(&flags.output))?;
    let (symbols, calls) = inputs::read(&flags.shared)?;
    let graph = CallGraph::new(&symbols, &calls);
    clock.lap("read");
    check_match(&graph, &flags.shared)?;

    let progress = Progress::items("ordering", 0);
    let order = graph
        .order(&options.progress(progress.callback()))
        .map_err(in_file(&flags.shared.symbols))?;
    drop(progress);
    clock.lap("order");

    let base = flags.base.or(symbols.base()).unwrap_or(0);
    let mut summary = Summary::new(&graph, Some(&order), base, flags.shared.page_size())
        .map_err(in_file(&flags.shared.symbols))?;
    summary.algorithm = flags
        .algorithm
        .to_possible_value()
        .map(|value| value.get_name().to_owned());
    outputs::write(&flags.shared, &calls, &summary)?;
    write_output(&flags.output, |out| Ok(order.write(out)?))?;
    clock.lap("write");

    inputs::note_unmatched(&graph);
    warn_of_obstacles(&graph, flags.format);
    let ending = ending(&summary, flags);
    if is_standard_stream(&flags.output) || outputs::takes_stdout(&flags.shared) {
        note(ending);
        return Ok(());
    }
    write_stdout(|out| Ok(writeln!(out, "{ending}")?))
}

impl Flags {
    fn options(&self) -> Result<OrderOptions> {
        let algorithm = match self.algorithm {
            Algorithm::PageAware => code_layout::Algorithm::PageAware,
            Algorithm::Density => code_layout::Algorithm::Density,
            Algorithm::CallFrequency => code_layout::Algorithm::CallFrequency,
            Algorithm::PettisHansen => code_layout::Algorithm::PettisHansen,
            Algorithm::C3 => code_layout::Algorithm::C3,
            Algorithm::Cdsort => code_layout::Algorithm::Cdsort,
        };
        let mut options = OrderOptions::new(self.shared.page_size())
            .algorithm(algorithm)
            .kind(self.format.order_kind());
        if let Some(base) = self.base {
            options = options.base(base);
        }
        if let Some(effort) = self.effort {
            if self.algorithm != Algorithm::PageAware {
                return Err(usage_error(
                    "--effort applies only to --algorithm page-aware",
                ));
            }
            options = options.effort(effort);
        }
        Ok(options)
    }
}

impl Linker {
    fn order_kind(self) -> OrderKind {
        match self {
            Self::Lld | Self::Bolt => OrderKind::Symbols,
            Self::Gold => OrderKind::Sections,
        }
    }
}

/// Refuses a profile that has calls, but none within the program.
fn check_match(graph: &CallGraph<'_>, flags: &Shared) -> Result<()> {
    if !graph.edges().is_empty() {
        return Ok(());
    }
    let Some((example, _)) = graph.unknown_names().next() else {
        warn(format_args!("{} has no calls", flags.calls.display()));
        return Ok(());
    };
    let cause = format!(
        "no call has both ends in {}, which lacks {:.200}; is this a profile of another program, or are only one side's names demangled?",
        flags.symbols.display(),
        String::from_utf8_lossy(example),
    );
    Err(input_error(&flags.calls, None, cause))
}

/// Says what will keep the linker from giving the predicted layout, or the order from being good.
fn warn_of_obstacles(graph: &CallGraph<'_>, linker: Linker) {
    let symbols = graph.symbols();
    for obstacle in graph.obstacles(linker.order_kind()) {
        let (functions, trouble) = match obstacle {
            Obstacle::SharedSections(functions) => (
                functions,
                "share a section with others and move with them; compile with -ffunction-sections",
            ),
            Obstacle::DemangledNames(functions) => (
                functions,
                "are demangled in the map and cannot be ordered; link with -Wl,--no-demangle",
            ),
            _ => continue,
        };
        let example = String::from_utf8_lossy(symbols[functions[0]].name());
        warn(format_args!(
            "{} profiled functions, such as {example}, {trouble}",
            functions.len()
        ));
    }
    if linker == Linker::Bolt {
        warn("the prediction is approximate: BOLT emits the code anew, with other sizes");
    } else if !symbols.is_from_crossgen2() {
        inputs::warn_if_approximate(symbols);
    }
}

fn ending(summary: &Summary<'_>, flags: &Flags) -> String {
    let before = &summary.before;
    let after = summary.after.as_ref().unwrap_or(before);
    let far_percent = |report: &Report<'_>| report.far().percent_of(report.graph().total());
    let cost = |report: &Report<'_>| (report.far().calls, report.hot_pages());
    let next = if cost(after) < cost(before) {
        next_step(summary, flags)
    } else if flags.algorithm == Algorithm::PageAware {
        "no order was found that beats the input's, so keep the input's order and link as before"
            .to_owned()
    } else {
        "this algorithm's order does not beat the input's, so link as before".to_owned()
    };
    format!(
        "far calls: {:.2}% before, {:.2}% after\nhot pages: {} before, {} after ({} bytes each, from {:#x})\n{next}",
        far_percent(before),
        far_percent(after),
        before.hot_pages(),
        after.hot_pages(),
        before.page_size().bytes(),
        summary.base
    )
}

fn next_step(summary: &Summary<'_>, flags: &Flags) -> String {
    let word = |path: &Path| {
        if is_standard_stream(path) {
            "FILE".to_owned()
        } else {
            shell_word(&path.to_string_lossy())
        }
    };
    let file = word(&flags.output);
    if summary.before.graph().symbols().is_from_crossgen2() {
        let chains = flags
            .shared
            .callchain
            .as_deref()
            .map_or("FILE".to_owned(), word);
        return format!(
            "crossgen2 takes no order file, but orders methods by the calls that --callchain writes; \
             run it with: --callchain-profile {chains} --method-layout callfrequency"
        );
    }
    match flags.format {
        Linker::Lld => format!("link with: -fuse-ld=lld -Wl,--symbol-ordering-file={file}"),
        Linker::Gold => format!("link with: -fuse-ld=gold -Wl,--section-ordering-file={file}"),
        Linker::Bolt => {
            format!("run llvm-bolt with: --reorder-functions=user --function-order={file}")
        }
    }
}
