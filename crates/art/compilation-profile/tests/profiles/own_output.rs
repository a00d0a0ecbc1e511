//! Whatever is written reads back under the default limits, however well it compresses.

use compilation_profile::fleet::{self, Input, MergeOptions};

use super::*;

/// A profile so regular that it deflates to almost nothing: `methods` hot methods, each with `sites`
/// equal inline caches, in a dex of `method_ids`.
fn regular(version: Version, methods: u16, sites: u16, method_ids: u32) -> Profile {
    let dex = DexId::new("base.apk", 1, 9, method_ids);
    let mut profile = Profile::new(version);
    for method in 0..methods {
        profile
            .add_method(&dex, method.into(), Flags::HOT | Flags::STARTUP)
            .unwrap();
        for dex_pc in (0..sites).filter(|_| version != Version::V001) {
            profile
                .add_inline_cache(&dex, method, dex_pc, &InlineCache::Megamorphic)
                .unwrap();
        }
    }
    profile
}

fn assert_reads_back(profile: &Profile) {
    let bytes = profile.to_bytes().unwrap();
    assert!(Profile::from_bytes(&bytes).unwrap() == *profile);

    let options = MergeOptions::new();
    let partial = fleet::merge_partial(&vec![Input::profile("device", profile)], &options).unwrap();
    let partial = partial.to_bytes().unwrap();
    let merged = fleet::merge(&vec![Input::bytes("partial", &partial)], &options).unwrap();
    assert!(merged.profile.unwrap() == *profile);

    #[cfg(feature = "apps")]
    {
        let file =
            compilation_profile::ProfileFile::from_bytes(&profile.to_dm(None).unwrap()).unwrap();
        assert!(file.profile() == Some(profile));
    }
}

#[test]
fn the_most_regular_profiles_read_back() {
    for version in [Version::V010, Version::V015] {
        assert_reads_back(&regular(version, 1200, 60, 65_536));
        assert_reads_back(&regular(version, 1, 0, 2_000_000));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 14, ..config() })]

    #[test]
    fn profiles_partial_results_and_dm_files_read_back(
        version in version(),
        recipe in recipe(),
        methods in 1..400_u16,
        sites in 0..20_u16,
        method_ids in 1500..300_000_u32,
    ) {
        assert_reads_back(&cook(version, 1, &recipe));
        assert_reads_back(&regular(version, methods, sites, method_ids));
    }
}

#[cfg(feature = "apps")]
proptest! {
    #![proptest_config(config())]

    #[test]
    fn rules_and_what_they_compile_to_read_back(
        version in version(),
        lines in prop::collection::vec("(Lorg/tunes/[*PQ][*a-z]{0,3};)|((H|SP|HSP)L\\*\\*;->[*dp][*a-z]{0,2}\\(\\*\\*\\)[*IV])", 0..12),
    ) {
        use compilation_profile::rules::{CompileOptions, Rules};
        use compilation_profile::{Metadata, ProfileFile, dex_index::App};

        let mut rules = Rules::new();
        rules.add_text(lines.join("\n").as_bytes()).unwrap();
        let mut text = Vec::new();
        rules.write(&mut text).unwrap();
        let mut read = Rules::new();
        read.add_text(text.as_slice()).unwrap();
        prop_assert_eq!(read.united(), rules.united());

        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../fixtures/art/app.apk");
        let app = App::read(std::fs::File::open(path).unwrap()).unwrap();
        let compiled = rules.compile(&app, &CompileOptions::new().version(version)).unwrap();
        let metadata = Metadata::from_bytes(&compiled.metadata.to_bytes().unwrap()).unwrap();
        prop_assert_eq!(&metadata, &compiled.metadata);
        let file = ProfileFile::from_bytes(&compiled.profile.to_dm(Some(&metadata)).unwrap()).unwrap();
        prop_assert_eq!(file.profile(), Some(&compiled.profile));
        prop_assert_eq!(file.metadata(), Some(&metadata));
    }
}
