//! Reading a call graph, and ordering it.

use code_layout::{
    Algorithm, CallGraph, Calls, CallsFormat, Function, OrderOptions, PageSize, Symbols,
};
use criterion::Criterion;

const FUNCTIONS: u64 = 5000;

fn main() -> Result<(), code_layout::Error> {
    let mut symbols = Symbols::default();
    for index in 0..FUNCTIONS {
        let name = format!("f{index}");
        let size = 16 + index * 371 % 1500;
        symbols.push(
            Function::new(&name)
                .address(index * 2048)
                .size(size)
                .align(16),
        )?;
    }
    let text: String = (1..2 * FUNCTIONS)
        .map(|i| {
            format!(
                "f{} f{} {}\n",
                i / 7,
                i * i % (FUNCTIONS / 2 + 3),
                1_000_000 / i
            )
        })
        .collect();
    let calls = Calls::read(text.as_bytes(), CallsFormat::Lld)?;
    let graph = CallGraph::new(&symbols, &calls);

    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    criterion.bench_function("read", |bench| {
        bench.iter(|| Calls::read(text.as_bytes(), CallsFormat::Lld))
    });
    for algorithm in [Algorithm::Cdsort, Algorithm::PageAware] {
        let options = OrderOptions::new(PageSize::SMALL)
            .effort(0.1)
            .algorithm(algorithm);
        criterion.bench_function(&format!("{algorithm:?}"), |bench| {
            bench.iter(|| graph.order(&options))
        });
    }
    criterion.final_summary();
    Ok(())
}
