//! Plays an hour of an app's life on a manual clock, and compares the bytes that the saver writes
//! with those of simpler ways to save. All must end with the same profile.
//!
//! The app loads 2,500 classes and runs 3,000 methods in its first two seconds. Its user then
//! alternates between the foreground and the background, and in the foreground moves between 120
//! features of falling popularity. A feature's methods run at rates spread over four orders of
//! magnitude, and the JIT compiles each at its 10,000th call.

use std::error::Error;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use profile_saver::compilation_profile::{DexId, Flags, Profile, Type, Version};
use profile_saver::{
    Change, Engine, ManualClock, Policy, Recorder, Runtime, Store, TrackedFile, Update,
};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const SECONDS: usize = 3600;
const METHOD_IDS: u32 = 60_000;
const TYPE_IDS: u32 = 10_000;

struct Random(u64);

impl Random {
    fn unit(&mut self) -> f64 {
        self.0 = self
            .0
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 11) as f64 / (1_u64 << 53) as f64
    }

    fn below(&mut self, end: u32) -> u32 {
        (self.unit() * f64::from(end)) as u32
    }
}

/// What is new in each second of the hour.
fn play(seed: u64) -> Result<Vec<Profile>> {
    let mut random = Random(seed);
    let dex = DexId::new("base.apk", 0x1234_5678, TYPE_IDS, METHOD_IDS);
    let mut news = vec![Profile::new(Version::V015); SECONDS];
    for n in 0..3000 {
        news[n % 2].add_method(&dex, random.below(METHOD_IDS), Flags::HOT | Flags::STARTUP)?;
        if n < 2500 {
            news[n % 2].add_class(&dex, Type::Index(random.below(TYPE_IDS) as u16))?;
        }
    }
    // Each method with the seconds of use after which it is compiled, the soonest last.
    let mut feature = || {
        let size = 20 + random.below(180);
        let mut methods: Vec<_> = (0..size)
            .map(|_| (10_f64.powf(4.0 * random.unit()), random.below(METHOD_IDS)))
            .collect();
        methods.sort_by(|a, b| b.0.total_cmp(&a.0));
        (0.0, methods)
    };
    let mut features: Vec<_> = (0..120).map(|_| feature()).collect();
    let weight = |feature: usize| (1.0 + feature as f64).powf(-1.1);
    let mut second = 2;
    while second < SECONDS {
        let session_end = SECONDS.min(second + 60 + random.below(420) as usize);
        while second < session_end {
            let mut pick = random.unit() * (0..120).map(weight).sum::<f64>();
            let chosen = (0..120).find(|&feature| {
                pick -= weight(feature);
                pick < 0.0
            });
            let (used, methods) = &mut features[chosen.unwrap_or(0)];
            let visit_end = session_end.min(second + 5 + random.below(55) as usize);
            for new in &mut news[second..visit_end] {
                *used += 1.0;
                while let Some((_, method)) = methods.pop_if(|(needed, _)| needed <= used) {
                    new.add_method(&dex, method, Flags::HOT | Flags::POST_STARTUP)?;
                }
            }
            second = visit_end;
        }
        second += 60 + random.below(420) as usize;
    }
    Ok(news)
}

/// The runtime's data, or the one file of a file system.
#[derive(Clone)]
struct Shared<T>(Arc<Mutex<T>>);

impl Runtime for Shared<Profile> {
    fn startup(&mut self, recorder: &mut Recorder<'_>) {
        self.compiled_methods(recorder);
    }

    fn compiled_methods(&mut self, recorder: &mut Recorder<'_>) {
        recorder
            .profile(&self.0.lock().unwrap())
            .expect("one version and one dex");
    }
}

impl Store for Shared<Vec<u8>> {
    fn read(&mut self, _: &Path) -> io::Result<Vec<u8>> {
        Ok(self.0.lock().unwrap().clone())
    }

    fn update(
        &mut self,
        _: &Path,
        _: Duration,
        change: Change<'_>,
    ) -> std::result::Result<Option<PathBuf>, profile_saver::Error> {
        let mut file = self.0.lock().unwrap();
        match change(&file)? {
            Update::Unchanged => {}
            Update::Replace(bytes) => *file = bytes,
            Update::StartAfresh(_) => {
                unreachable!("there is one build, and nothing damages the file")
            }
        }
        Ok(None)
    }
}

/// The writes, the bytes written and the final profile.
type Outcome = (u64, u64, Profile);

fn saver(news: &[Profile], policy: Policy) -> Result<Outcome> {
    let clock = ManualClock::default();
    let runtime = Shared(Arc::new(Mutex::new(Profile::new(Version::V015))));
    let file = Shared(Arc::new(Mutex::new(Vec::new())));
    let mut random = Random(7);
    let mut engine = Engine::new(policy.saves_on_stop(true), runtime.clone())
        .with_clock(clock.clone())
        .with_store(file.clone())
        .with_random(move || random.unit());
    engine
        .handle()
        .track(TrackedFile::new("primary.prof", Version::V015));
    for new in news {
        runtime.0.lock().unwrap().merge(new)?;
        let compiled: usize = new
            .dexes()
            .map(|dex| dex.count_methods(Flags::POST_STARTUP))
            .sum();
        for _ in 0..compiled {
            engine.handle().notify_jit_activity();
        }
        clock.advance(Duration::from_secs(1));
        engine.poll();
    }
    let statistics = engine.stop()?;
    let profile = Profile::from_bytes(&file.0.lock().unwrap())?;
    Ok((statistics.writes, statistics.bytes_written, profile))
}

/// Looks every `period` seconds, and writes always or only if something is new.
fn simple(news: &[Profile], period: usize, always: bool) -> Result<Outcome> {
    let mut writes = 0;
    let mut bytes = 0;
    let mut profile = Profile::new(Version::V015);
    for stretch in news.chunks(period) {
        let before = profile.clone();
        stretch.iter().try_for_each(|new| profile.merge(new))?;
        if always || profile != before {
            writes += 1;
            bytes += profile.to_bytes()?.len() as u64;
        }
    }
    Ok((writes, bytes, profile))
}

fn main() -> Result<()> {
    const HOURS: u64 = 5;
    let patient = Policy::current().min_new_methods(100).min_new_classes(50);
    let mut totals = [(0, 0); 6];
    for seed in 1..=HOURS {
        let news = play(seed)?;
        let outcomes = [
            simple(&news, 1, false)?,
            simple(&news, 40, true)?,
            simple(&news, 40, false)?,
            saver(&news, Policy::of_2016())?,
            saver(&news, Policy::current())?,
            saver(&news, patient.clone())?,
        ];
        for (total, (writes, bytes, profile)) in totals.iter_mut().zip(&outcomes) {
            assert_eq!(
                *profile, outcomes[0].2,
                "every way must end with the same profile"
            );
            *total = (total.0 + writes, total.1 + bytes);
        }
    }
    let names = [
        "whenever anything is new (looking every second)",
        "every 40 s",
        "every 40 s, if anything is new",
        "the saver, 2016 policy",
        "the saver, current policy",
        "the saver, current policy with thresholds of 100 and 50",
    ];
    println!(
        "| saving | writes an hour | kB an hour | times fewer bytes than the first |\n|---|---|---|---|"
    );
    for (name, (writes, bytes)) in names.iter().zip(totals) {
        println!(
            "| {name} | {} | {} | {:.1} |",
            writes / HOURS,
            bytes / HOURS / 1000,
            totals[0].1 as f64 / bytes as f64
        );
    }
    Ok(())
}
