//! Profiles that the tests build themselves: formats, merging and fleets.

mod fleet;
mod formats;
mod laws;
mod own_output;

use compilation_profile::{DexId, Flags, InlineCache, Profile, Type, Version, canonical};
use proptest::prelude::*;

fn config() -> ProptestConfig {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    ProptestConfig {
        cases: 96,
        rng_seed,
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

fn dump(profile: &Profile) -> String {
    let mut text = Vec::new();
    canonical::write_profile(profile, &mut text).unwrap();
    String::from_utf8(text).unwrap()
}

fn parse(text: &str) -> Profile {
    let mut parser = canonical::Parser::new();
    for line in text.split(['\n', '|']) {
        parser.line(line.as_bytes()).unwrap();
    }
    parser.finish().unwrap();
    parser.take().unwrap()
}

/// What to add: a kind, a dex, an index and a number whose meaning depends on the kind.
type Recipe = Vec<(u8, usize, u16, u16)>;

fn recipe() -> impl Strategy<Value = Recipe> {
    prop::collection::vec((0..10_u8, 0..3_usize, 0..203_u16, any::<u16>()), 0..700)
}

fn version() -> impl Strategy<Value = Version> {
    prop::sample::select(Version::ALL)
}

/// Follows `recipe` as far as `version` allows, for the build with checksums from `build` on.
fn cook(version: Version, build: u32, recipe: &Recipe) -> Profile {
    let dexes = [0, 1, 2].map(|n| {
        DexId::new(
            format!("a.apk!classes{}.dex", n + 2),
            build + n,
            203,
            203 + n,
        )
    });
    let mut profile = Profile::new(version);
    for &(kind, dex, index, extra) in recipe {
        let other = &dexes[usize::from(extra) % 3];
        let descriptor = format!("[La/B{};", extra % 7);
        let dex = &dexes[dex];
        let descriptor = Type::Descriptor(descriptor.as_bytes());
        let seen = match extra >> 8 {
            0..4 => InlineCache::Missing,
            4..8 => InlineCache::Megamorphic,
            8..100 if version.has_type_ids() => InlineCache::Types(vec![descriptor]),
            8..100 if profile.dex(other.key()).is_some() => {
                InlineCache::Types(vec![Type::Foreign(other.key(), extra % 2)])
            }
            _ => InlineCache::Types(vec![Type::Index(extra % 3)]),
        };
        match (kind, version) {
            (0..5, _) => profile.add_method(dex, index.into(), Flags::from_bits(extra)),
            (_, Version::V001) => profile.add_class_def(dex, index),
            (5, _) => profile.add_inline_cache(dex, index % 5, index % 3, &seen),
            (6, Version::V015 | Version::V016) => profile.add_class(dex, descriptor),
            _ => profile.add_class(dex, Type::Index(index)),
        }
        .unwrap();
    }
    profile
}
