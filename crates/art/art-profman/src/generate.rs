//! `--generate-test-profile`: random profiles.

use compilation_profile::{DexId, Flags, Profile, Type, Version};

use crate::classpath::Classpath;
use crate::error::Result;

/// What a random profile should hold. The same options always give the same profile.
#[derive(Clone, Copy, Debug)]
pub struct TestProfileOptions {
    dexes: u16,
    method_percent: u8,
    class_percent: u8,
    seed: u64,
}

impl Default for TestProfileOptions {
    fn default() -> Self {
        Self {
            dexes: 20,
            method_percent: 5,
            class_percent: 5,
            seed: 0,
        }
    }
}

impl TestProfileOptions {
    /// profman's defaults, and the seed 0.
    pub fn new() -> Self {
        Self::default()
    }

    /// How many dex files to make up if the classpath is empty.
    #[must_use]
    pub fn dexes(self, dexes: u16) -> Self {
        Self { dexes, ..self }
    }

    /// The percentage of each dex's methods to make hot.
    #[must_use]
    pub fn method_percent(self, method_percent: u8) -> Self {
        Self {
            method_percent,
            ..self
        }
    }

    /// The percentage of each dex's classes to list.
    #[must_use]
    pub fn class_percent(self, class_percent: u8) -> Self {
        Self {
            class_percent,
            ..self
        }
    }

    /// Starts the random numbers.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }
}

/// The SplitMix64 generator.
struct Random(u64);

impl Random {
    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    /// Picks `percent` of the numbers below `total`, by selection sampling.
    fn pick(&mut self, total: u32, percent: u8) -> Vec<u32> {
        let wanted = u64::from(total) * u64::from(percent) / 100;
        let mut picked = Vec::new();
        for index in 0..total {
            if self.next() % u64::from(total - index) < wanted - picked.len() as u64 {
                picked.push(index);
            }
        }
        picked
    }
}

struct Generator<'a> {
    options: &'a TestProfileOptions,
    random: Random,
    profile: Profile,
    items: usize,
}

impl Generator<'_> {
    /// `classes` are the type ids to pick from.
    fn add_dex(&mut self, dex: &DexId, classes: &[u16]) -> Result<()> {
        self.profile.add_dex(dex)?;
        let method_ids = dex.fingerprint().method_ids.unwrap_or(0);
        for method in self.random.pick(method_ids, self.options.method_percent) {
            let phase = if method % 2 == 0 {
                Flags::STARTUP
            } else {
                Flags::POST_STARTUP
            };
            self.profile.add_method(dex, method, Flags::HOT | phase)?;
            self.items += 1;
        }
        for position in self
            .random
            .pick(classes.len() as u32, self.options.class_percent)
        {
            self.profile
                .add_class(dex, Type::Index(classes[position as usize]))?;
            self.items += 1;
        }
        // Each item takes two bytes or more. Once no more can fit, let encoding name the limit.
        if 2 * self.items > Version::V015.size_limit() {
            self.profile.to_bytes()?;
        }
        Ok(())
    }
}

impl Classpath<'_> {
    /// A random 015 profile of these dex files, or of made-up ones if there are none.
    pub fn generate_test_profile(&self, options: &TestProfileOptions) -> Result<Profile> {
        const MADE_UP_IDS: u16 = u16::MAX;
        let mut generator = Generator {
            options,
            random: Random(options.seed),
            profile: Profile::new(Version::V015),
            items: 0,
        };
        for dex in &self.dexes {
            let classes: Vec<_> = dex
                .tables
                .classes()
                .map(|class| class.type_index())
                .collect();
            generator.add_dex(&dex.id, &classes)?;
        }
        if self.is_empty() {
            let classes: Vec<_> = (0..MADE_UP_IDS).collect();
            for number in 1..=options.dexes {
                let key = match number {
                    1 => "base.apk".to_owned(),
                    _ => format!("base.apk!classes{number}.dex"),
                };
                generator.add_dex(
                    &DexId::new(key, 0, MADE_UP_IDS.into(), MADE_UP_IDS.into()),
                    &classes,
                )?;
            }
        }
        Ok(generator.profile)
    }
}
