//! Throughput of the listing scanner and the assembly diff.

use criterion::{Criterion, Throughput};
use jit_diff::{AsmDiff, Listing};

fn method(number: usize, blocks: usize) -> String {
    let block = |i| {
        format!(
            "G_M{number}_IG{i:02}:\n       mov      rax, gword ptr [rdi+0x{i:02X}]\n       ; gcrRegs +[rax]\n       jne      SHORT G_M{number}_IG01\n"
        )
    };
    let (name, body) = (
        format!("Demo.Type:Method{number}(int):int (FullOpts)"),
        (1..=blocks).map(block).collect::<String>(),
    );
    format!(
        "; Assembly listing for method {name}\n{body}; Total bytes of code {blocks}, prolog size 4, PerfScore 10.25, instruction count 9 for method {name}\n"
    )
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    let mut group = criterion.benchmark_group("jit-diff");
    let text: String = (0..2000).map(|number| method(number, 30)).collect();
    group.throughput(Throughput::Bytes(text.len() as u64));
    group.bench_function("scan", |bench| {
        bench.iter(|| Listing::read(text.as_bytes()))
    });
    let (base, diff) = (method(1, 200), method(2, 210));
    group.throughput(Throughput::Bytes((base.len() + diff.len()) as u64));
    group.bench_function("asm-diff", |bench| {
        bench.iter(|| AsmDiff::new(&base, &diff))
    });
    group.finish();
    criterion.final_summary();
}
