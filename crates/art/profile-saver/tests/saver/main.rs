//! The saver on an injected clock, random source and file system, and then on real ones.

mod faults;
mod real;
mod schedule;

use std::collections::BTreeMap;
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use profile_saver::compilation_profile::{DexId, Flags, Profile, Type, Version};
use profile_saver::{
    Change, Engine, Error, ErrorKind, ManualClock, Policy, Recorder, Runtime, Statistics, Store,
    TrackedFile, Update,
};

const APK: &str = "/data/app/base.apk";

fn dex(location: &str) -> DexId {
    DexId::new(location, 1, 1000, 1000)
}

fn seconds(seconds: f64) -> Duration {
    Duration::from_secs_f64(seconds)
}

fn hot(dex: &DexId, methods: Range<u32>) -> Profile {
    let mut profile = Profile::new(Version::V015);
    methods.for_each(|method| profile.add_method(dex, method, Flags::HOT).unwrap());
    profile
}

/// A runtime that reports everything each time, and a file system in memory.
#[derive(Default)]
struct World {
    classes: Vec<(DexId, u16)>,
    sampled: Vec<(u32, u32)>,
    compiled: Vec<(DexId, u16)>,
    files: BTreeMap<PathBuf, Vec<u8>>,
    disk_full: bool,
    updates: usize,
    write_time: Duration,
    clock: ManualClock,
}

#[derive(Clone, Default)]
struct Shared(Arc<Mutex<World>>);

impl Shared {
    fn get(&self) -> MutexGuard<'_, World> {
        self.0.lock().unwrap()
    }

    fn compile(&self, location: &str, methods: Range<u16>) {
        self.get()
            .compiled
            .extend(methods.map(|method| (dex(location), method)));
    }

    fn load(&self, location: &str, classes: Range<u16>) {
        self.get()
            .classes
            .extend(classes.map(|class| (dex(location), class)));
    }
}

impl Runtime for Shared {
    fn startup(&mut self, recorder: &mut Recorder<'_>) {
        let world = self.get();
        world
            .classes
            .iter()
            .for_each(|(dex, class)| recorder.class(dex, Type::Index(*class)).unwrap());
        world.sampled.iter().for_each(|&(method, samples)| {
            recorder.startup_method(&dex(APK), method, samples).unwrap()
        });
    }

    fn compiled_methods(&mut self, recorder: &mut Recorder<'_>) {
        self.get()
            .compiled
            .iter()
            .for_each(|(dex, method)| recorder.compiled(dex, *method).unwrap());
    }
}

impl Store for Shared {
    fn read(&mut self, path: &Path) -> io::Result<Vec<u8>> {
        Ok(self.get().files.get(path).cloned().unwrap_or_default())
    }

    fn update(
        &mut self,
        path: &Path,
        _: Duration,
        change: Change<'_>,
    ) -> Result<Option<PathBuf>, Error> {
        let old = self.read(path)?;
        let update = change(&old)?;
        let mut world = self.get();
        world.updates += 1;
        world.clock.advance(world.write_time);
        if world.disk_full {
            return Err(io::Error::from(io::ErrorKind::StorageFull).into());
        }
        match update {
            Update::Unchanged => Ok(None),
            Update::Replace(new) => {
                world.files.insert(path.to_owned(), new);
                Ok(None)
            }
            Update::StartAfresh(new) => {
                world.files.insert("backup".into(), old);
                world.files.insert(path.to_owned(), new);
                Ok(Some("backup".into()))
            }
        }
    }
}

struct Rig {
    engine: Engine,
    world: Shared,
}

impl Rig {
    /// A saver without jitter that tracks [`APK`] in `a.prof`.
    fn new(policy: Policy) -> Self {
        let world = Shared::default();
        let clock = world.get().clock.clone();
        let engine = Engine::new(policy, world.clone())
            .with_clock(clock)
            .with_store(world.clone())
            .with_random(|| 0.0);
        engine
            .handle()
            .track(TrackedFile::new("a.prof", Version::V015).code_path(APK));
        Self { engine, world }
    }

    /// Sleeps as long as the saver asks, lets it work, and returns the seconds slept.
    fn step(&mut self) -> f64 {
        let wait = self.engine.poll();
        self.world.get().clock.advance(wait);
        self.engine.poll();
        wait.as_secs_f64()
    }

    fn steps(&mut self, count: usize) -> Vec<f64> {
        (0..count).map(|_| self.step()).collect()
    }

    fn statistics(&self) -> Statistics {
        self.engine.handle().statistics()
    }

    fn put(&self, name: &str, bytes: Vec<u8>) {
        self.world.get().files.insert(name.into(), bytes);
    }

    fn file(&self, name: &str) -> Vec<u8> {
        self.world.get().files[Path::new(name)].clone()
    }

    /// The hot methods and classes in a file.
    fn counts(&self, name: &str) -> (usize, usize) {
        let profile = self.world.saved(name);
        (profile.count_hot_methods(), profile.count_classes())
    }
}

impl Shared {
    fn saved(&self, name: &str) -> Profile {
        Profile::from_bytes(&self.clone().read(Path::new(name)).unwrap()).unwrap()
    }
}
