//! Merging many files.

use std::path::PathBuf;

use compilation_profile::fleet::{Cause, InputError, Merged, Merger, Percent};

use super::*;

struct Fleet {
    folder: tempfile::TempDir,
    paths: Vec<PathBuf>,
}

impl Fleet {
    fn new(files: impl IntoIterator<Item = Vec<u8>>) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let write = |(number, bytes): (usize, Vec<u8>)| {
            let path = folder.path().join(number.to_string());
            std::fs::write(&path, bytes).unwrap();
            path
        };
        Self {
            paths: files.into_iter().enumerate().map(write).collect(),
            folder,
        }
    }

    /// Each group is a number of devices and their dex files as `KEY:CHECKSUM`.
    fn of_builds(groups: &[(usize, &str)]) -> Self {
        let line = |dex: &str| {
            format!(
                "dex {} types=9 methods=9|method 1 H|",
                dex.replace(':', " checksum=")
            )
        };
        let bytes = |dexes: &str| {
            parse(&dexes.split(' ').map(line).collect::<String>())
                .to_bytes()
                .unwrap()
        };
        Self::new(
            groups
                .iter()
                .flat_map(|&(devices, dexes)| vec![bytes(dexes); devices]),
        )
    }

    fn merge(&self, merger: &Merger) -> Result<Merged, InputError> {
        merger.merge(|| self.paths.iter().cloned().map(Ok), || {})
    }

    /// The partial results of every `size` files.
    fn in_parts(&self, size: usize, merger: &Merger) -> Self {
        let part = |paths: &[PathBuf]| {
            merger
                .partial(|| paths.iter().cloned().map(Ok), || {})
                .unwrap()
                .to_bytes()
                .unwrap()
        };
        Self::new(self.paths.chunks(size).map(part))
    }
}

fn checksums(merged: &Merged) -> Vec<u32> {
    merged
        .profile
        .dexes()
        .map(|dex| dex.fingerprint().checksum)
        .collect()
}

#[test]
fn the_commonest_build_counts_devices_that_list_only_some_of_its_dex_files() {
    let fleet = Fleet::of_builds(&[
        (40, "a:1 b:2"),
        (20, "a:3 b:4"),
        (15, "a:3 c:5"),
        (10, "a:3"),
        (5, "a:3 b:6"),
    ]);
    let merged = fleet
        .merge(&Merger::new().skip_bad(true).threads(3))
        .unwrap();
    assert_eq!((checksums(&merged), merged.devices), (vec![3, 4, 5], 45));
    assert_eq!(
        merged.skipped.causes().collect::<Vec<_>>(),
        [(Cause::OtherBuild, 45, fleet.paths[0].as_path())]
    );
}

#[test]
fn an_apk_outvotes_the_majority_and_allows_splits() {
    let fleet = Fleet::of_builds(&[
        (5, "base.apk:1"),
        (1, "base.apk:2"),
        (1, "base.apk:2 split.apk:7"),
    ]);
    let merger = Merger::new().apk([DexId::new("classes.dex", 2, 9, 9)]);
    assert_eq!(
        fleet.merge(&merger).unwrap_err().path.as_ref(),
        Some(&fleet.paths[0])
    );
    assert_eq!(
        checksums(&fleet.merge(&merger.skip_bad(true)).unwrap()),
        [2, 7]
    );
}

#[test]
fn the_first_fault_in_the_list_is_named_at_any_thread_count() {
    let fleet = Fleet::of_builds(&[(30, "a:1"), (30, "a:2")]);
    for threads in 1..5 {
        let merger = Merger::new().threads(threads);
        for inputs in [&fleet, &fleet.in_parts(7, &merger)] {
            assert_eq!(
                inputs.merge(&merger).unwrap_err().path,
                Some(fleet.folder.path().join("30"))
            );
        }
    }
}

#[test]
fn a_threshold_is_inclusive_and_counts_any_flag_as_use() {
    let device = |lines: &str| {
        parse(&format!("dex a checksum=1 types=9 methods=9|{lines}"))
            .to_bytes()
            .unwrap()
    };
    let devices = [
        "method 1 S|class 1|class [I",
        "inline 1 0 missing|inline 2 0 missing|class [I",
        "class 1|class [J",
        "class 3",
    ];
    let fleet = Fleet::new(devices.map(device).into_iter().chain([Vec::new()]));
    let merged = fleet
        .merge(&Merger::new().min_percent(Percent::new(50.0)))
        .unwrap();
    assert_eq!(
        merged.profile.to_bytes().unwrap(),
        device("method 1 HS|inline 1 0 missing|class 1|class [I")
    );
    assert_eq!(
        (
            merged.devices,
            merged.empty,
            merged.rare_methods,
            merged.rare_classes
        ),
        (4, 1, 1, 2)
    );
    assert!(
        fleet
            .merge(&Merger::new().min_percent(Percent::new(50.01)))
            .unwrap()
            .profile
            .is_empty()
    );
}

#[test]
fn forged_counts_in_a_partial_result_saturate() {
    let merger = Merger::new().min_percent(Percent::new(0.0));
    let fleet = Fleet::of_builds(&[(1, "a:1")]);
    let mut bytes = std::fs::read(&fleet.in_parts(1, &merger).paths[0]).unwrap();
    // The dex's devices come before the one method's count and the checksum.
    bytes.truncate(bytes.len() - 6);
    bytes.extend([0xff; 9].into_iter().chain([1, 1]));
    let mut crc = flate2::Crc::new();
    crc.update(&bytes);
    bytes.extend(crc.sum().to_le_bytes());
    let both = Fleet::new([bytes, std::fs::read(&fleet.paths[0]).unwrap()]);
    assert_eq!(both.merge(&merger).unwrap().devices, 2);
}

#[test]
fn a_damaged_partial_result_is_never_skipped() {
    let merger = Merger::new().skip_bad(true);
    let parts = Fleet::of_builds(&[(4, "a:1")]).in_parts(2, &merger);
    let bytes = std::fs::read(&parts.paths[1]).unwrap();
    std::fs::write(&parts.paths[1], &bytes[..bytes.len() - 1]).unwrap();
    assert_eq!(
        parts.merge(&merger).unwrap_err().path.as_ref(),
        Some(&parts.paths[1])
    );
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, ..config() })]

    #[test]
    fn threads_and_partial_results_change_nothing(
        version in version(),
        devices in prop::collection::vec((0..6_u32, recipe()), 1..14),
        percent in 0.0..70.0,
        size in 1..5_usize,
    ) {
        let file = |(kind, recipe): &(u32, Recipe)| match kind {
            0 => b"junk".to_vec(),
            _ => cook(version, kind / 4 * 10, recipe).to_bytes().unwrap(),
        };
        let fleet = Fleet::new(devices.iter().map(file));
        let merger = Merger::new().skip_bad(true).min_percent(Percent::new(percent));
        let outcome = |fleet: &Fleet, threads| {
            let merged = fleet.merge(&merger.clone().threads(threads)).ok()?;
            Some((merged.profile.to_bytes().unwrap(), merged.devices, merged.empty, merged.skipped.to_string()))
        };
        prop_assert_eq!(outcome(&fleet, 3), outcome(&fleet, 1));
        prop_assert_eq!(outcome(&fleet.in_parts(size, &merger).in_parts(2, &merger), 2), outcome(&fleet, 1));
    }

    #[test]
    fn a_threshold_keeps_what_counting_one_by_one_keeps(recipes in prop::collection::vec(recipe(), 1..14), percent in 0.0..70.0) {
        let profiles: Vec<_> = recipes.iter().map(|recipe| cook(Version::V015, 1, recipe)).filter(|profile| profile.dexes().len() > 0).collect();
        let (fleet, percent) = (Fleet::new(profiles.iter().map(|profile| profile.to_bytes().unwrap())), Percent::new(percent));
        let all = fleet.merge(&Merger::new()).unwrap().profile;
        let kept = fleet.merge(&Merger::new().min_percent(percent)).unwrap().profile;
        for (dex, (method, _)) in all.dexes().flat_map(|dex| dex.methods().map(move |method| (dex, method))) {
            let has = |profile: &Profile| profile.dex(dex.key()).is_some_and(|dex| !dex.flags(method).is_empty());
            let users = profiles.iter().filter(|profile| has(profile)).count() as u64;
            prop_assert_eq!(has(&kept), users >= percent.unwrap().of(profiles.len() as u64));
        }
    }
}
