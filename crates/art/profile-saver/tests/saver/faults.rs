//! Nine faults of ART's own saver, which this one must not have.

use super::*;

#[test]
fn fault_1_each_file_has_its_own_measure_of_what_is_new() {
    let mut rig = Rig::new(Policy::of_2016());
    rig.engine
        .handle()
        .track(TrackedFile::new("b.prof", Version::V015).code_path("/other.apk"));
    rig.world.compile(APK, 0..500);
    rig.world.compile("/other.apk", 0..3);
    rig.steps(2);
    assert_eq!(
        (rig.counts("a.prof").0, rig.counts("b.prof").0),
        (500, 0),
        "one file's save triggers no other"
    );
    rig.world.compile("/other.apk", 3..12);
    rig.step();
    assert_eq!(
        (rig.counts("b.prof").0, rig.statistics().writes),
        (12, 2),
        "and starves none"
    );
}

#[test]
fn fault_2_dropping_the_cached_classes_does_not_reopen_the_file() {
    let mut rig = Rig::new(Policy::of_2016());
    rig.world.load(APK, 0..100);
    rig.steps(10);
    assert_eq!((rig.counts("a.prof").1, rig.world.get().updates), (100, 1));
}

#[test]
fn fault_3_the_back_off_stops_at_five_minutes_and_stays() {
    let waits = Rig::new(Policy::of_2016()).steps(11);
    assert_eq!(
        waits[1..],
        [
            20.0, 30.0, 45.0, 67.5, 101.25, 151.875, 227.8125, 300.0, 300.0, 300.0
        ]
    );
}

#[test]
fn fault_4_a_damaged_profile_is_set_aside_and_saving_goes_on() {
    for policy in [Policy::of_2016(), Policy::current()] {
        let damaged = b"pro\x00015\x00\x02\0\0\0junk".to_vec();
        let mut rig = Rig::new(policy);
        rig.put("a.prof", damaged.clone());
        rig.world.compile(APK, 0..10);
        rig.steps(2);
        assert_eq!(rig.counts("a.prof").0, 10);
        assert_eq!(rig.statistics().failed_writes, 0);
        assert_eq!(rig.file("backup"), damaged);
    }
}

#[test]
fn fault_4_a_profile_of_an_older_version_is_converted() {
    let mut old = Profile::new(Version::V010);
    old.add_method(&dex("base.apk"), 500, Flags::HOT).unwrap();
    let mut rig = Rig::new(Policy::current());
    rig.put("a.prof", old.to_bytes().unwrap());
    rig.world.compile(APK, 0..10);
    rig.steps(2);
    assert_eq!(rig.counts("a.prof").0, 11);
    assert_eq!(rig.world.saved("a.prof").version(), Version::V015);
}

#[test]
fn what_is_no_profile_or_of_an_unknown_version_is_left_alone() {
    for old in [
        &b"PK\x03\x04 an APK"[..],
        b"Lorg/tunes/Player;\n",
        b"pro\x00099\x00",
    ] {
        let mut rig = Rig::new(Policy::current());
        rig.put("a.prof", old.to_vec());
        rig.world.compile(APK, 0..10);
        rig.steps(2);
        assert_eq!(rig.file("a.prof"), old);
        let error = rig.engine.stop().unwrap_err();
        assert!(matches!(error.kind(), ErrorKind::Refused(_)), "{error}");
    }
}

#[test]
fn fault_5_sleep_and_work_are_the_time_that_really_passed() {
    let mut rig = Rig::new(Policy::current());
    rig.world.get().write_time = Duration::from_millis(7);
    rig.world.compile(APK, 0..10);
    rig.step();
    // Stopped a second and a half into a wait of forty.
    rig.world.get().clock.advance(seconds(1.5));
    let lines = rig.engine.stop().unwrap().to_string();
    assert!(
        lines.contains("ProfileSaver total_ms_of_sleep=6500\nProfileSaver total_ms_of_work=7\n"),
        "{lines}"
    );
}

#[cfg(unix)]
#[test]
fn fault_6_the_data_folder_is_compared_by_whole_names() {
    let rig = Rig::new(Policy::of_2016());
    let marks = tempfile::tempdir().unwrap();
    let loaded = |location: &str, data: &str| {
        rig.engine
            .handle()
            .dex_loaded(location.as_ref(), data.as_ref(), marks.path())
            .unwrap()
    };
    assert!(!loaded("/data/app1/own.dex", "/data/app1"));
    assert!(
        !loaded("/data/app/base.apk!classes2.dex", "/data/app1"),
        "a code path"
    );
    assert!(loaded("/data/app10/other.dex", "/data/app1"));
    assert!(
        loaded("/data/app1/own.dex", ""),
        "an unknown folder covers nothing"
    );
    assert_eq!(
        std::fs::metadata(marks.path().join("@data@app10@other.dex"))
            .unwrap()
            .len(),
        0
    );
}

#[test]
fn fault_7_counters_count_new_marks_and_cached_classes_and_are_read_whole() {
    let mut rig = Rig::new(Policy::of_2016());
    let marks = tempfile::tempdir().unwrap();
    let handle = rig.engine.handle().clone();
    let load = || {
        handle
            .dex_loaded(
                "/elsewhere/x.dex".as_ref(),
                "/data/me".as_ref(),
                marks.path(),
            )
            .unwrap()
    };
    assert_eq!(
        (load(), load(), handle.statistics().foreign_dex_marks),
        (true, false, 1)
    );
    rig.world.load(APK, 0..7);
    rig.step();
    assert_eq!(handle.statistics().max_entries_cached, 7);
    std::thread::scope(|scope| {
        let rounds = scope.spawn(|| rig.steps(200));
        while !rounds.is_finished() {
            let seen = handle.statistics();
            assert_eq!(
                seen.code_cache_queries,
                seen.writes + seen.skipped_writes + seen.failed_writes
            );
        }
    });
}

#[test]
fn fault_8_startup_classes_of_later_dex_files_are_kept() {
    let mut rig = Rig::new(Policy::of_2016());
    rig.world.load(APK, 0..5);
    rig.world.load("/data/app/base.apk!classes2.dex", 0..6);
    rig.steps(2);
    assert_eq!(
        rig.world
            .saved("a.prof")
            .dex(b"base.apk!classes2.dex")
            .unwrap()
            .count_classes(),
        6
    );
}

#[test]
fn fault_9_a_mismatch_sets_the_old_data_aside_and_keeps_the_new() {
    let mut rig = Rig::new(Policy::current());
    rig.put(
        "a.prof",
        hot(&DexId::new("base.apk", 2, 1000, 1000), 100..200)
            .to_bytes()
            .unwrap(),
    );
    rig.world.load(APK, 0..2);
    rig.world.compile(APK, 0..1);
    rig.steps(2);
    assert_eq!(
        rig.counts("a.prof"),
        (1, 2),
        "saved at once, though it is little"
    );
    assert_eq!(rig.counts("backup"), (100, 0));
}

#[test]
fn fault_9_the_file_is_locked_from_load_to_save_and_never_cut_short() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.prof");
    std::fs::write(&path, "old").unwrap();
    let reader = std::fs::File::open(&path).unwrap();
    let mut store = profile_saver::FileStore::default();
    let mut change = |old: &[u8]| {
        assert_eq!(old, b"old");
        assert!(reader.try_lock().is_err());
        Ok(Update::Replace(b"new".to_vec()))
    };
    store.update(&path, Duration::ZERO, &mut change).unwrap();
    assert_eq!(
        io::read_to_string(reader).unwrap(),
        "old",
        "the old file was replaced, not rewritten"
    );
    assert_eq!(std::fs::read(&path).unwrap(), b"new");
}
