//! How fast branch records are parsed.
#![allow(missing_docs, reason = "criterion's macros make public items")]

use criterion::{Criterion, Throughput, criterion_group, criterion_main};

fn parse(criterion: &mut Criterion) {
    let branch = |n: u64| {
        let from = 0x55d0_c0a0_0000 + n * 7919 % 60_000;
        format!(
            " {from:#x}/{:#x}/P/-/-/{} {}",
            from + 90,
            n % 23,
            if n % 32 == 31 { "\n" } else { "" }
        )
    };
    let text: String = (0..100_000).map(branch).collect();
    let mut group = criterion.benchmark_group("script");
    group
        .throughput(Throughput::Bytes(text.len() as u64))
        .bench_function("branches", |bench| {
            bench.iter(|| {
                pgokit_perf::script::read(text.as_bytes(), |event| _ = std::hint::black_box(event))
            });
        });
}

criterion_group!(benches, parse);
criterion_main!(benches);
