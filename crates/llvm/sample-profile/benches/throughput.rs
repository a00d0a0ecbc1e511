//! Throughput of reading, merging and writing.

use criterion::{Criterion, Throughput};
use sample_profile::{
    Format, Location, Merger, Name, Profile, ProfileBuilder, ReadOptions, WriteOptions,
};

/// 20,000 functions of ten lines, each with a call and an inlinee.
fn profile() -> Profile {
    let name = |id: u64| format!("_ZN6server7storage12SegmentTable{id}lookupERKS0_");
    let mut builder = ProfileBuilder::new();
    for id in 0..20_000 {
        let function = builder.function(Name::new(name(id).as_bytes()));
        let inlinee = builder.inlinee(
            function,
            Location::new(4, 0),
            Name::new(name(id % 997).as_bytes()),
        );
        builder.add_call(
            function,
            Location::new(2, 0),
            Name::new(name(id * 7 % 20_000).as_bytes()),
            id,
        );
        for line in 0..10 {
            let record = if line < 7 { function } else { inlinee };
            builder.add_count(record, Location::new(line, line % 3), id * u64::from(line));
            builder.add_total(record, id);
        }
    }
    builder.finish()
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    let profile = profile();
    for (name, format) in [("text", Format::Text), ("extbinary", Format::Extbinary)] {
        let options = WriteOptions::new(format);
        let mut bytes = Vec::new();
        profile.write(&mut bytes, &options).unwrap();
        let mut group = criterion.benchmark_group(name);
        group.throughput(Throughput::Bytes(bytes.len() as u64));
        group.bench_function("read", |bencher| {
            bencher.iter(|| Profile::read(&bytes[..]).unwrap())
        });
        group.bench_function("write", |bencher| {
            bencher.iter(|| profile.encoded_size(&options).unwrap())
        });
        let mut merger = Merger::new(ReadOptions::new());
        group.bench_function("merge", |bencher| {
            bencher.iter(|| merger.add(&bytes[..], 1).unwrap())
        });
    }
    criterion.final_summary();
}
