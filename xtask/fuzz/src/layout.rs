//! Symbol maps, call graphs and order files.

use std::io::sink;

use code_layout::{
    Algorithm, CallGraph, Calls, CallsFormat, Function, Layout, Order, OrderOptions, PageSize,
    Report, Startup, Symbols, SymbolsFormat, Traces,
};

use crate::inputs::{read, read_all};

/// What stands between symbols and calls in an input that has both.
const BETWEEN: u8 = 0;

pub(crate) fn seeds() -> Vec<Vec<u8>> {
    let managed = [
        read("fuzz/layout/crossgen2.map"),
        read("fuzz/layout/chains.json"),
    ];
    let mut seeds = read_all(&[
        "layout/shop.map",
        "layout/shop-gold.map",
        "layout/callgrind.out",
    ]);
    seeds.push(managed.join(&BETWEEN));
    seeds.push(b"# pgokit trace 1\nrun 1 app\n0xffa 40 main\nrun 2 app\n0 0 run.llvm.1\n".to_vec());
    seeds
}

pub(crate) fn run(data: &[u8]) {
    let calls = data.rsplit(|&byte| byte == BETWEEN).next().unwrap_or(data);
    let data = data.split(|&byte| byte == BETWEEN).next().unwrap_or(data);
    let mut symbols = Symbols::read(data, SymbolsFormat::detect(data)).unwrap_or_default();
    let mut calls = Calls::read(calls, CallsFormat::detect(calls))
        .or_else(|_| Calls::read(calls, CallsFormat::Folded))
        .unwrap_or_default();
    // These give an input that has only one of the two something to be matched with.
    let _ = (
        symbols.push(Function::new("main").address(4090).size(40).align(16)),
        symbols.push(Function::new("run").size(9000)),
        calls.add(b"main", b"run", 7),
    );
    let graph = CallGraph::new(&symbols, &calls);
    let _ = Report::new(&graph, Layout::original(&symbols), PageSize::SMALL);
    let _ = Order::read(data).and_then(|order| order.place(&symbols, 0));
    let mut startup = Startup::new(&symbols);
    let _ = Traces::read(data).and_then(|traces| startup.add("", &traces));
    let _ = startup
        .order(Some(&graph), &OrderOptions::new(PageSize::SMALL))
        .and_then(|order| startup.footprints(&order.place(&symbols, 0)?, PageSize::SMALL));
    let algorithm = [
        Algorithm::PettisHansen,
        Algorithm::C3,
        Algorithm::Cdsort,
        Algorithm::Density,
    ][data.len() % 4];
    let _ = graph
        .order(&OrderOptions::new(PageSize::SMALL).algorithm(algorithm))
        .map(|order| (order.write(sink()), order.place(&symbols, 1)));
}
