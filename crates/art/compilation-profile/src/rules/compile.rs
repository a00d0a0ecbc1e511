//! Turning rules into a profile of an app.

use dex_index::App;
use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::matcher::Matcher;
use super::{Rules, glob, split};
use crate::error::Result;
use crate::model::bits::Bits;
use crate::{DexId, Flags, Key, Metadata, MetadataEntry, Profile, Type, Version};

/// A sign that the rules and the app do not use the same names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Obfuscation {
    /// This many rules use names that a shrinker made up. Those change from build to build.
    Rules(usize),
    /// The app has such names, many rules match nothing, and no mapping was given.
    AppWithoutMapping,
}

/// The result of compiling rules.
#[derive(Debug)]
#[non_exhaustive]
pub struct Compiled {
    /// The profile, in version 015. Dex files without a match are left out.
    pub profile: Profile,
    /// Its metadata, in version 002.
    pub metadata: Metadata,
    /// For each rule, in order, how many classes or methods it matched.
    pub matches: Vec<u64>,
    /// Whether obfuscation seems to be in the way.
    pub obfuscation: Option<Obfuscation>,
}

impl Rules {
    /// Matches the rules against the classes and methods that `app` defines, by their original
    /// names if it has a mapping. The keys are `classes.dex` and so on, unless `apk_name` is given.
    pub fn compile(&self, app: &App, apk_name: Option<&[u8]>) -> Result<Compiled> {
        let mut distinct: IndexMap<&str, Flags, RandomState> = IndexMap::default();
        let mut ids = Vec::with_capacity(self.rules.len());
        for rule in &self.rules {
            let entry = distinct.entry(&rule.pattern);
            ids.push(entry.index());
            *entry.or_default() |= rule.flags;
        }
        let matcher = Matcher::new(&distinct.keys().copied().collect::<Vec<_>>())?;
        let mut counts = vec![0; distinct.len()];
        let mut profile = Profile::new(Version::V015);
        let mut metadata = Metadata {
            has_type_ids: true,
            entries: Vec::new(),
        };
        let mut member = String::new();

        for file in app.dexes() {
            let dex = DexId::of(file)
                .with_key(Key::parse(file.name().as_bytes()).respell(apk_name, b'!'));
            let mut class_defs = Bits::default();
            for (position, class) in file.dex().classes().enumerate().take(1 << 16) {
                let mut rules = matcher.class(&app.original_type(class.descriptor()));
                if !rules.class_rules.is_empty() {
                    rules.class_rules.iter().for_each(|&id| counts[id] += 1);
                    profile.add_class(&dex, Type::Index(class.type_index()))?;
                    class_defs.insert(position as u32);
                }
                for method in class.methods() {
                    let name = app.original_method(method.name());
                    // A shrinker may have moved the method here from another class.
                    if !rules.is_for(name.class()) {
                        rules = matcher.class(name.class());
                    }
                    member.clear();
                    member.extend([name.name(), name.signature()]);
                    let mut flags = Flags::NONE;
                    for id in rules.method_rules(&member) {
                        counts[id] += 1;
                        flags |= distinct[id];
                    }
                    if !flags.is_empty() {
                        profile.add_method(&dex, method.index(), flags)?;
                    }
                }
            }
            if profile.dex(dex.key()).is_some() {
                metadata.entries.push(MetadataEntry {
                    type_ids: dex.fingerprint.type_ids,
                    key: dex.key,
                    class_defs,
                });
            }
        }
        let matches: Vec<_> = ids.into_iter().map(|id| counts[id]).collect();
        Ok(Compiled {
            obfuscation: self.obfuscation(app, &matches),
            profile,
            metadata,
            matches,
        })
    }

    fn obfuscation(&self, app: &App, matches: &[u64]) -> Option<Obfuscation> {
        let is_many = |count: usize, total: usize| count > 0 && count * 5 >= total;
        let renamed = |class: &str| app.original_type(class) != class;
        let made_up = self.rules.iter().zip(matches).filter(|&(rule, &count)| {
            let class = split(&rule.pattern).0;
            glob::is_literal(class) && (looks_made_up(class) || count == 0 && renamed(class))
        });
        let made_up = made_up.count();
        if is_many(made_up, self.rules.len()) {
            return Some(Obfuscation::Rules(made_up));
        }
        let classes = || app.dexes().iter().flat_map(|file| file.dex().classes());
        let unexplained = app.mapping().is_none()
            && is_many(
                matches.iter().filter(|&&count| count == 0).count(),
                matches.len(),
            )
            && is_many(
                classes()
                    .filter(|class| looks_made_up(class.descriptor()))
                    .count(),
                classes().count(),
            );
        unexplained.then_some(Obfuscation::AppWithoutMapping)
    }
}

/// Shrinkers name classes `a`, `b0` or `abc`, in packages as short. People start with a capital.
fn looks_made_up(class: &str) -> bool {
    let path = class
        .strip_prefix('L')
        .unwrap_or(class)
        .trim_end_matches(';');
    let (package, name) = path.rsplit_once('/').unwrap_or(("", path));
    let outer = name.split('$').next().unwrap_or(name);
    match outer.len() {
        1..=3 if outer.starts_with(|c: char| c.is_ascii_lowercase()) => true,
        1..=2 => package.len() <= 2 && outer != "R",
        _ => false,
    }
}
