//! The two policies.

use super::*;

#[test]
fn startup_classes_wait_in_memory_and_go_out_with_the_methods() {
    let mut rig = Rig::new(Policy::of_2016());
    rig.world.load(APK, 0..5);
    assert_eq!(rig.steps(2), [2.0, 20.0]);
    assert_eq!(
        (rig.world.get().updates, rig.statistics().skipped_writes),
        (0, 1)
    );
    rig.world.compile(APK, 0..9);
    rig.step();
    assert_eq!(rig.world.get().updates, 0, "nine methods are not enough");
    rig.world.compile(APK, 9..10);
    rig.step();
    assert_eq!(rig.counts("a.prof"), (10, 5));
    assert_eq!(
        rig.statistics().bytes_written,
        rig.world.get().files[Path::new("a.prof")].len() as u64
    );
    assert_eq!(rig.step(), 20.0, "a save resets the period");
}

#[test]
fn a_file_that_would_not_change_is_not_written() {
    let mut rig = Rig::new(Policy::of_2016());
    rig.put("a.prof", hot(&dex("base.apk"), 0..30).to_bytes().unwrap());
    rig.world.compile(APK, 0..20);
    rig.steps(2);
    assert_eq!(
        (rig.statistics().writes, rig.statistics().skipped_writes),
        (0, 1)
    );
}

#[test]
fn jitter_adds_up_to_thirty_seconds_and_scales_with_the_period() {
    for (policy, waits) in [
        (Policy::of_2016(), [2.0, 35.0]),
        (Policy::of_2016().with_period(seconds(2.0)), [0.2, 3.5]),
    ] {
        let mut rig = Rig::new(policy);
        rig.engine = rig.engine.with_random(|| 0.5);
        assert_eq!(rig.steps(2), waits);
    }
}

#[test]
fn the_wait_doubles_without_notifications_and_they_cut_it_short() {
    let mut rig = Rig::new(Policy::current());
    assert_eq!(rig.steps(7), [5.0, 40.0, 80.0, 160.0, 320.0, 640.0, 640.0]);
    let notify =
        |rig: &Rig, times| (0..times).for_each(|_| rig.engine.handle().notify_jit_activity());
    notify(&rig, 10);
    assert_eq!(rig.engine.poll(), seconds(640.0));
    notify(&rig, 1);
    assert_eq!((rig.step(), rig.statistics().hot_spikes), (40.0, 0));
    notify(&rig, 51);
    assert_eq!((rig.step(), rig.statistics().hot_spikes), (36.0, 1));
    assert_eq!((rig.step(), rig.statistics().wake_ups), (40.0, 9));
}

#[test]
fn methods_are_flagged_by_phase_and_stopping_saves_however_little() {
    let mut rig = Rig::new(Policy::current().hot_startup_samples(256));
    rig.world.get().sampled = vec![(1, 255), (2, 256)];
    rig.engine.handle().startup_completed();
    assert_eq!(rig.engine.poll(), seconds(40.0));
    rig.world.compile(APK, 3..4);
    rig.world.compile("/system/framework/core.jar", 4..5);
    rig.engine.stop().unwrap();
    let saved = rig.world.saved("a.prof");
    let flags: Vec<_> = saved
        .dexes()
        .flat_map(|dex| dex.methods())
        .map(|(_, flags)| flags.letters())
        .collect();
    assert_eq!(flags, ["S", "HS", "HP"]);
}

#[test]
fn the_first_save_comes_early_only_while_all_profiles_are_empty() {
    for (reference, wait) in [
        (Profile::new(Version::V015), 3.0),
        (hot(&dex("base.apk"), 0..1), 40.0),
    ] {
        let mut rig = Rig::new(Policy::current().first_save_delay(Some(seconds(8.0))));
        rig.engine
            .handle()
            .track(TrackedFile::new("b.prof", Version::V015).reference("reference.prof"));
        rig.put("reference.prof", reference.to_bytes().unwrap());
        assert_eq!(rig.steps(2), [5.0, wait]);
    }
}

#[test]
fn a_full_disk_is_a_failed_write_and_is_tried_again() {
    for policy in [Policy::of_2016(), Policy::current()] {
        let mut rig = Rig::new(policy);
        rig.world.load(APK, 0..20);
        rig.world.get().disk_full = true;
        rig.steps(3);
        assert_eq!(
            (rig.statistics().failed_writes, rig.statistics().writes),
            (2, 0)
        );
        rig.world.get().disk_full = false;
        rig.step();
        assert_eq!(rig.counts("a.prof"), (0, 20));
    }
}

#[test]
fn tracking_a_file_again_adds_code_paths() {
    let mut rig = Rig::new(Policy::current());
    rig.step();
    rig.engine
        .handle()
        .track(TrackedFile::new("a.prof", Version::V015).code_path("/data/app/split.apk"));
    rig.world.compile(APK, 0..5);
    rig.world.compile("/data/app/split.apk", 0..5);
    rig.step();
    assert_eq!(
        (rig.counts("a.prof"), rig.statistics().code_cache_queries),
        ((10, 0), 1)
    );
}
