//! Random profiles, for tests.

use super::Classpath;
use crate::error::Result;
use crate::{DexId, Flags, Profile, Type, Version};

/// What a random profile should hold. The same values always give the same profile.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct TestProfile {
    /// How many dex files to make up when no real ones are given.
    pub dexes: u16,
    /// The percentage of each dex's methods to make hot.
    pub method_percent: u8,
    /// The percentage of each dex's classes to list.
    pub class_percent: u8,
    /// Starts the random numbers.
    pub seed: u64,
}

impl Default for TestProfile {
    fn default() -> Self {
        Self {
            dexes: 20,
            method_percent: 5,
            class_percent: 5,
            seed: 0,
        }
    }
}

/// Picks `percent` of the numbers below `total`, with the SplitMix64 generator at `state`.
fn pick(state: &mut u64, total: u32, percent: u8) -> Vec<u32> {
    let mut wanted = u64::from(total) * u64::from(percent) / 100;
    let chosen = |index: &u32| {
        *state = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (*state ^ *state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        let chosen = (mixed ^ mixed >> 31) % u64::from(total - index) < wanted;
        wanted -= u64::from(chosen);
        chosen
    };
    (0..total).filter(chosen).collect()
}

impl TestProfile {
    /// A 015 profile of the dex files in `classpath`, or of made-up ones if it is empty.
    pub fn generate(&self, classpath: &Classpath<'_>) -> Result<Profile> {
        const IDS: u32 = 65_535;
        let made_up = (1..=if classpath.is_empty() { self.dexes } else { 0 }).map(|number| {
            let key = if number == 1 {
                "base.apk".to_owned()
            } else {
                format!("base.apk!classes{number}.dex")
            };
            (DexId::new(key, 0, IDS, IDS), (0..IDS as u16).collect())
        });
        let real = classpath.dexes.iter().map(|dex| {
            (
                dex.id.clone(),
                dex.tables
                    .classes()
                    .map(|class| class.type_index())
                    .collect::<Vec<_>>(),
            )
        });
        let (mut profile, mut state, mut items) = (Profile::new(Version::V015), self.seed, 0);
        for (dex, classes) in made_up.chain(real) {
            profile.add_dex(&dex)?;
            for method in pick(
                &mut state,
                dex.fingerprint.method_ids.unwrap_or(0),
                self.method_percent,
            ) {
                let phase = if method % 2 == 0 {
                    Flags::STARTUP
                } else {
                    Flags::POST_STARTUP
                };
                profile.add_method(&dex, method, Flags::HOT | phase)?;
                items += 1;
            }
            for at in pick(&mut state, classes.len() as u32, self.class_percent) {
                profile.add_class(&dex, Type::Index(classes[at as usize]))?;
                items += 1;
            }
            // No more would fit, so stop here and let encoding name the limit.
            if items > Version::V015.size_limit() {
                profile.to_bytes()?;
            }
        }
        Ok(profile)
    }
}
