//! Orders a made-up program with each algorithm and prints the share of far calls.

use code_layout::{Algorithm, CallGraph, Calls, OrderOptions, PageSize, Report, Symbols};

fn main() -> Result<(), code_layout::Error> {
    let (mut symbols, mut calls) = (Symbols::default(), Calls::default());
    let name = |index: u64| format!("f{index}").into_bytes();
    for index in 0..120 {
        symbols.push(&name(index), 16 + index * 371 % 900, 16, index * 1024)?;
    }
    for index in 1..40 {
        calls.add(
            &name(index / 3 * 3),
            &name(index * 3),
            1 + index * 7919 % 1000,
        )?;
    }
    let graph = CallGraph::new(&symbols, &calls);
    let mut options = OrderOptions::new(PageSize::SMALL);
    for algorithm in [
        Algorithm::Density,
        Algorithm::CallFrequency,
        Algorithm::PettisHansen,
        Algorithm::C3,
        Algorithm::Cdsort,
        Algorithm::PageAware,
    ] {
        options.algorithm = algorithm;
        let report = Report::new(
            &graph,
            graph.order(&options)?.place(&symbols, 0)?,
            options.page_size,
        );
        println!(
            "{:5.1}% {algorithm:?}",
            report.far().percent_of(graph.total())
        );
    }
    Ok(())
}
