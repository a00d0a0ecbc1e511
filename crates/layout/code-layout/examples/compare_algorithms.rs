//! Orders a made-up program with each algorithm and prints the share of far calls.

use code_layout::{Algorithm, CallGraph, Calls, Function, OrderOptions, PageSize, Report, Symbols};

fn main() -> Result<(), code_layout::Error> {
    let mut symbols = Symbols::default();
    let mut calls = Calls::default();
    let name = |index: u64| format!("f{index}").into_bytes();
    for index in 0..120 {
        let size = 16 + index * 371 % 900;
        symbols.push(
            Function::new(&name(index))
                .address(index * 1024)
                .size(size)
                .align(16),
        )?;
    }
    for index in 1..40 {
        calls.add(
            &name(index / 3 * 3),
            &name(index * 3),
            1 + index * 7919 % 1000,
        )?;
    }
    let graph = CallGraph::new(&symbols, &calls);
    for algorithm in [
        Algorithm::Density,
        Algorithm::CallFrequency,
        Algorithm::PettisHansen,
        Algorithm::C3,
        Algorithm::Cdsort,
        Algorithm::PageAware,
    ] {
        let order = graph.order(&OrderOptions::new(PageSize::SMALL).algorithm(algorithm))?;
        let report = Report::new(&graph, order.place(&symbols, 0)?, PageSize::SMALL)?;
        println!(
            "{:5.1}% {algorithm:?}",
            report.far().percent_of(graph.total())
        );
    }
    Ok(())
}
