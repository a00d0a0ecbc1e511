//! How fast samples are counted and turned into a profile.
#![allow(missing_docs, reason = "criterion's macros make public items")]

use criterion::{Criterion, criterion_group, criterion_main};
use pgokit_binary::{Binary, Image};
use pgokit_perf::{Branch, Event, Sample};
use sample_profgen::{Collector, Options};

const DEMO: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../fixtures/demo");

fn collect(criterion: &mut Criterion) {
    let image = Image::open(format!("{DEMO}/app").as_ref()).unwrap();
    let start = || {
        Collector::new(
            Binary::parse(&image).unwrap(),
            &[b"app"],
            &Options::default(),
        )
    };
    let recording = std::fs::read(format!("{DEMO}/perf.data")).unwrap();
    criterion.bench_function("timer samples to a profile", |bench| {
        bench.iter(|| {
            let mut collector = start();
            pgokit_perf::data::read(&recording, |event| collector.add(event)).unwrap();
            collector.finish().unwrap().into_profile().unwrap()
        });
    });

    let binary = Binary::parse(&image).unwrap();
    let code = binary.instructions(binary.code_span());
    let branches: Vec<Branch> = code.map(|i| Branch::new(i.address, i.end())).collect();
    let mut collector = start();
    criterion.bench_function("counting branch records", |bench| {
        bench.iter(|| {
            for window in branches.windows(32) {
                let mut sample = Sample::default();
                sample.branches = window;
                collector.add(Event::Sample(sample));
            }
        });
    });
}

criterion_group!(benches, collect);
criterion_main!(benches);
