//! Merging many files.

use std::path::PathBuf;

use compilation_profile::fleet::{self, Cause, FailureMode, Input, MergeOptions, Merged};
use compilation_profile::{Error, Percent};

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

    fn merge(&self, options: &MergeOptions) -> Result<Merged, Error> {
        fleet::merge(&inputs(&self.paths), options)
    }

    fn merge_on(&self, threads: usize, options: &MergeOptions) -> Result<Merged, Error> {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap();
        pool.install(|| self.merge(options))
    }

    /// The partial results of every `size` files.
    fn in_parts(&self, size: usize, options: &MergeOptions) -> Self {
        let part = |paths: &[PathBuf]| {
            fleet::merge_partial(&inputs(paths), options)
                .unwrap()
                .to_bytes()
                .unwrap()
        };
        Self::new(self.paths.chunks(size).map(part))
    }
}

fn inputs(paths: &[PathBuf]) -> Vec<Input<'static>> {
    paths.iter().map(Input::file).collect()
}

fn skipping() -> MergeOptions {
    MergeOptions::new().failure_mode(FailureMode::All)
}

fn checksums(merged: &Merged) -> Vec<u32> {
    let dexes = merged.profile.as_ref().unwrap().dexes();
    dexes.map(|dex| dex.fingerprint().checksum).collect()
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
    let merged = fleet.merge_on(3, &skipping()).unwrap();
    assert_eq!((checksums(&merged), merged.devices), (vec![3, 4, 5], 45));
    assert_eq!(
        merged
            .skipped
            .causes()
            .map(|group| (group.cause, group.count, group.first))
            .collect::<Vec<_>>(),
        [(Cause::OtherBuild, 45, fleet.paths[0].as_path())]
    );
}

#[cfg(feature = "apps")]
#[test]
fn an_apk_outvotes_the_majority_and_allows_splits() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../fixtures/art/app.apk");
    let app =
        compilation_profile::dex_index::App::read(std::fs::File::open(path).unwrap()).unwrap();
    let own = app.dexes()[0].checksum();
    let dex = app.dexes()[0].dex();
    let line = |key: &str, checksum: u32| {
        format!(
            "dex {key} checksum={checksum:x} types={} methods={}|method 1 H|",
            dex.type_count(),
            dex.method_count()
        )
    };
    let mut devices = vec![line("base.apk", 1); 5];
    devices.push(line("base.apk", own));
    devices.push(line("base.apk", own) + &line("split.apk", 7));
    let fleet = Fleet::new(devices.iter().map(|text| parse(text).to_bytes().unwrap()));
    let options = MergeOptions::new().apk(app);
    assert_eq!(
        fleet.merge(&options).unwrap_err().path(),
        Some(&*fleet.paths[0])
    );
    assert_eq!(
        checksums(
            &fleet
                .merge(&options.failure_mode(FailureMode::All))
                .unwrap()
        ),
        [own, 7]
    );
}

#[test]
fn the_first_fault_in_the_list_is_named_at_any_thread_count() {
    let fleet = Fleet::of_builds(&[(60, "a:1")]);
    for path in &fleet.paths[30..] {
        std::fs::write(path, "junk").unwrap();
    }
    for threads in 1..5 {
        let error = fleet.merge_on(threads, &MergeOptions::new()).unwrap_err();
        assert_eq!(error.path(), Some(&*fleet.paths[30]));
    }
}

#[test]
fn each_build_is_named_and_none_is_blamed() {
    let fleet = Fleet::of_builds(&[(1, "a:1"), (30, "a:2")]);
    let options = MergeOptions::new();
    for inputs in [&fleet, &fleet.in_parts(7, &options)] {
        let message = inputs.merge_on(3, &options).unwrap_err().to_string();
        let folder = fleet.folder.path();
        for (checksum, count, first) in [(2, 30, "1"), (1, 1, "0")] {
            let line = format!(
                "{checksum:08x}: {count} of them (first: {})",
                folder.join(first).display()
            );
            assert!(message.contains(&line), "{message}");
        }
    }
}

#[test]
fn the_output_is_never_skipped() {
    let fleet = Fleet::of_builds(&[(1, "a:1"), (3, "a:2")]);
    let options = skipping().output(&fleet.paths[0]);
    assert_eq!(
        fleet.merge(&options).unwrap_err().path(),
        Some(&*fleet.paths[0])
    );
    std::fs::write(&fleet.paths[0], b"pro\x00015\x00").unwrap();
    assert_eq!(
        fleet.merge(&options).unwrap_err().path(),
        Some(&*fleet.paths[0])
    );
}

#[test]
fn only_the_warning_mode_accepts_that_nothing_is_usable() {
    let fleet = Fleet::new([b"junk".to_vec()]);
    assert!(fleet.merge(&skipping()).is_err());
    let merged = fleet
        .merge(&MergeOptions::new().failure_mode(FailureMode::Warn))
        .unwrap();
    assert!(merged.profile.is_none() && merged.skipped.total() == 1);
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
        .merge(&MergeOptions::new().min_percent(Percent::new(50.0)))
        .unwrap();
    assert_eq!(
        merged.profile.unwrap().to_bytes().unwrap(),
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
            .merge(&MergeOptions::new().min_percent(Percent::new(50.01)))
            .unwrap()
            .profile
            .unwrap()
            .is_empty()
    );
}

#[test]
fn forged_counts_in_a_partial_result_saturate() {
    let options = MergeOptions::new().min_percent(Percent::new(0.0));
    let fleet = Fleet::of_builds(&[(1, "a:1")]);
    let mut bytes = std::fs::read(&fleet.in_parts(1, &options).paths[0]).unwrap();
    // The dex's devices come before the one method's count and the checksum.
    bytes.truncate(bytes.len() - 6);
    bytes.extend([0xff; 9].into_iter().chain([1, 1]));
    let mut crc = flate2::Crc::new();
    crc.update(&bytes);
    bytes.extend(crc.sum().to_le_bytes());
    let both = Fleet::new([bytes, std::fs::read(&fleet.paths[0]).unwrap()]);
    assert_eq!(both.merge(&options).unwrap().devices, 2);
}

#[test]
fn a_damaged_partial_result_is_never_skipped() {
    let options = skipping();
    let parts = Fleet::of_builds(&[(4, "a:1")]).in_parts(2, &options);
    let bytes = std::fs::read(&parts.paths[1]).unwrap();
    std::fs::write(&parts.paths[1], &bytes[..bytes.len() - 1]).unwrap();
    assert_eq!(
        parts.merge(&options).unwrap_err().path(),
        Some(&*parts.paths[1])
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
        let options = skipping().min_percent(Percent::new(percent));
        let outcome = |fleet: &Fleet, threads| {
            let merged = fleet.merge_on(threads, &options).ok()?;
            Some((merged.profile?.to_bytes().unwrap(), merged.devices, merged.empty, merged.skipped.to_string()))
        };
        prop_assert_eq!(outcome(&fleet, 3), outcome(&fleet, 1));
        prop_assert_eq!(outcome(&fleet.in_parts(size, &options).in_parts(2, &options), 2), outcome(&fleet, 1));
    }

    #[test]
    fn a_threshold_keeps_what_counting_one_by_one_keeps(recipes in prop::collection::vec(recipe(), 1..14), percent in 0.0..70.0) {
        let profiles: Vec<_> = recipes.iter().map(|recipe| cook(Version::V015, 1, recipe)).filter(|profile| profile.dexes().len() > 0).collect();
        let fleet = Fleet::new(profiles.iter().map(|profile| profile.to_bytes().unwrap()));
        let percent = Percent::new(percent);
        let all = fleet.merge(&MergeOptions::new()).unwrap().profile.unwrap();
        let kept = fleet.merge(&MergeOptions::new().min_percent(percent)).unwrap().profile.unwrap();
        for (dex, (method, _)) in all.dexes().flat_map(|dex| dex.methods().map(move |method| (dex, method))) {
            let has = |profile: &Profile| profile.dex(dex.key()).is_some_and(|dex| !dex.flags(method).is_empty());
            let users = profiles.iter().filter(|profile| has(profile)).count() as u64;
            prop_assert_eq!(has(&kept), users >= percent.unwrap().of(profiles.len() as u64));
        }
    }
}
