//! Real threads and files.

use super::*;

fn engine(path: &Path, world: &Shared, policy: Policy) -> Engine {
    let engine = Engine::new(policy, world.clone());
    engine.handle().track(TrackedFile::new(path, Version::V015));
    engine
}

#[test]
fn the_thread_saves_by_itself_and_stops_in_the_middle_of_a_wait() {
    let folder = tempfile::tempdir().unwrap();
    let world = Shared::default();
    let path = folder.path().join("a.prof");
    let clock = ManualClock::default();
    world.compile(APK, 0..10);
    let saver = engine(&path, &world, Policy::of_2016())
        .with_clock(clock.clone())
        .spawn()
        .unwrap();
    while saver.handle().statistics().writes == 0 {
        clock.advance(seconds(10.0));
        saver.handle().wake();
        std::thread::yield_now();
    }
    assert_eq!(saver.stop().unwrap().writes, 1);
    assert_eq!(Profile::load(&path).unwrap().count_hot_methods(), 10);
}

#[test]
fn savers_that_share_a_file_lose_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.prof");
    std::thread::scope(|scope| {
        for first in (0..800).step_by(200) {
            let path = &path;
            scope.spawn(move || {
                let world = Shared::default();
                let clock = ManualClock::default();
                let mut engine = engine(path, &world, Policy::current()).with_clock(clock.clone());
                engine.handle().startup_completed();
                for start in (first..first + 200).step_by(10) {
                    clock.advance(engine.poll());
                    world.get().compiled.clear();
                    world.compile(APK, start..start + 10);
                    engine.poll();
                }
                engine.stop().unwrap();
            });
        }
    });
    assert_eq!(Profile::load(&path).unwrap().count_hot_methods(), 800);
}

#[test]
fn a_busy_lock_is_a_failed_write() {
    let folder = tempfile::tempdir().unwrap();
    let world = Shared::default();
    let path = folder.path().join("a.prof");
    let clock = ManualClock::default();
    world.compile(APK, 0..10);
    let lock = pgokit_fs::lock(&path).unwrap();
    let mut engine = engine(&path, &world, Policy::current()).with_clock(clock.clone());
    (0..3).for_each(|_| clock.advance(engine.poll()));
    drop(lock);
    let statistics = engine.stop().unwrap();
    assert_eq!((statistics.failed_writes, statistics.writes), (1, 1));
}

#[cfg(unix)]
#[test]
fn a_link_is_not_followed() {
    let folder = tempfile::tempdir().unwrap();
    let world = Shared::default();
    let link = folder.path().join("a.prof");
    let target = folder.path().join("precious");
    std::fs::write(&target, "precious").unwrap();
    std::os::unix::fs::symlink(&target, &link).unwrap();
    world.compile(APK, 0..10);
    let error = engine(&link, &world, Policy::current()).stop().unwrap_err();
    assert!(error.to_string().contains("symbolic link"), "{error}");
    assert_eq!(std::fs::read(&target).unwrap(), b"precious");
}
