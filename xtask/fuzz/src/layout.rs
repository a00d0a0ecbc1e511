//! Symbol maps, call graphs and order files.

use std::io::sink;

use code_layout::{
    Algorithm, CallGraph, Calls, CallsFormat, Layout, Order, OrderOptions, PageSize, Report,
    Symbols, SymbolsFormat,
};

pub(crate) fn run(data: &[u8]) {
    let mut symbols = Symbols::read(data, SymbolsFormat::detect(data)).unwrap_or_default();
    let mut calls = Calls::read(data, CallsFormat::detect(data))
        .or_else(|_| Calls::read(data, CallsFormat::Folded))
        .unwrap_or_default();
    // An input is seldom both, so these give it something to be matched with.
    let _ = (
        symbols.push(b"main", 40, 16, 4090),
        symbols.push(b"run", 9000, 1, 0),
        calls.add(b"main", b"run", 7),
    );
    let graph = CallGraph::new(&symbols, &calls);
    let _ = Report::new(&graph, Layout::original(&symbols), PageSize::SMALL).far();
    let _ = Order::read(data).and_then(|order| order.place(&symbols, 0));
    let mut options = OrderOptions::new(PageSize::SMALL);
    options.algorithm = [
        Algorithm::PettisHansen,
        Algorithm::C3,
        Algorithm::Cdsort,
        Algorithm::Density,
    ][data.len() % 4];
    let _ = graph
        .order(&options)
        .map(|order| (order.write(sink()), order.place(&symbols, 1)));
}
