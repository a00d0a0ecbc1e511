//! Reading, merging and writing a profile of the size that a device has.

use compilation_profile::{DexId, Flags, InlineCache, Profile, Type, Version};
use criterion::Criterion;

fn device(version: Version, seed: u32) -> Profile {
    let mut profile = Profile::new(version);
    for number in 1..=5 {
        let dex = DexId::new(
            format!("base.apk!classes{number}.dex"),
            number,
            10_000,
            60_000,
        );
        for n in 0..1200_u32 {
            let method = (n + seed * (n % 3)).wrapping_mul(2_654_435_761) % 60_000;
            let class = Type::Index((method % 10_000) as u16);
            profile
                .add_method(&dex, method, Flags::from_bits(1 | (n % 8) as u16))
                .unwrap();
            if n % 5 == 0 {
                profile
                    .add_inline_cache(&dex, method as u16, 4, &InlineCache::Types(vec![class]))
                    .unwrap();
            }
            if n % 2 == 0 {
                profile.add_class(&dex, class).unwrap();
            }
        }
    }
    profile
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    for version in [Version::V010, Version::V015] {
        let one = device(version, 0);
        let mut all = Profile::new(version);
        for seed in 1..20 {
            all.merge(&device(version, seed * 1000)).unwrap();
        }
        let bytes = one.to_bytes().unwrap();
        let mut group = criterion.benchmark_group(version.as_str());
        group.bench_function("read", |bencher| {
            bencher.iter(|| Profile::from_bytes(&bytes).unwrap())
        });
        group.bench_function("merge", |bencher| bencher.iter(|| all.merge(&one).unwrap()));
        group.bench_function("write", |bencher| bencher.iter(|| one.to_bytes().unwrap()));
    }
    criterion.final_summary();
}
