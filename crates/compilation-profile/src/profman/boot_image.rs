//! `--generate-boot-image-profile`: what enough of a system's packages use.

use std::collections::{BTreeMap, BTreeSet};

use super::Classpath;
use crate::error::Result;
use crate::{Error, ErrorKind, Flags, Key, Profile, Type};

/// Which items to keep. A threshold is a percentage of the count of the most used item of its kind.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct BootImageOptions {
    /// For methods.
    pub method_threshold: u8,
    /// For classes.
    pub class_threshold: u8,
    /// For classes without mutable statics, native methods or a static initialiser.
    pub clean_class_threshold: u8,
    /// For the list of preloaded classes.
    pub preloaded_class_threshold: u8,
    /// Packages whose uses are also admitted at a threshold of their own.
    pub special_packages: BTreeMap<String, u8>,
    /// Whether start-up methods become hot.
    pub upgrade_startup_to_hot: bool,
    /// Dotted names of classes never to preload.
    pub preload_denylist: BTreeSet<String>,
    /// Whether each line ends in `@` and the packages that used the item.
    pub append_uses: bool,
}

impl Default for BootImageOptions {
    fn default() -> Self {
        Self {
            method_threshold: 10,
            class_threshold: 10,
            clean_class_threshold: 5,
            preloaded_class_threshold: 10,
            special_packages: BTreeMap::new(),
            upgrade_startup_to_hot: true,
            preload_denylist: BTreeSet::new(),
            append_uses: false,
        }
    }
}

/// The two text files that configure a boot image.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct BootImageLists {
    /// Rules: the classes, then the methods.
    pub profile: String,
    /// The dotted names of the classes to preload.
    pub preloaded_classes: String,
}

#[derive(Debug, Default)]
struct Uses {
    count: u64,
    flags: Flags,
    /// The lowest threshold among the special packages that used the item.
    special: Option<u8>,
    /// `@` and the packages, if they are to be shown.
    packages: String,
}

impl Uses {
    fn reach(&self, threshold: u8, most: u64) -> bool {
        // Single precision, so that a count on the very threshold falls on the same side as in ART.
        let lowest = self
            .special
            .map_or(threshold, |special| special.min(threshold));
        self.count as f32 / most as f32 >= f32::from(lowest) / 100.0
    }
}

/// Counts uses over boot profiles, one at a time.
#[derive(Debug)]
pub struct BootImage<'a> {
    classpath: &'a Classpath<'a>,
    options: BootImageOptions,
    /// By position in the classpath and index.
    methods: BTreeMap<(usize, u32), Uses>,
    classes: BTreeMap<(usize, u16), Uses>,
}

impl<'a> BootImage<'a> {
    /// Starts counting uses of the dex files in `classpath`.
    pub fn new(classpath: &'a Classpath<'a>, options: BootImageOptions) -> Self {
        Self {
            classpath,
            options,
            methods: BTreeMap::new(),
            classes: BTreeMap::new(),
        }
    }

    /// Counts one use for each entry of `profile` that holds an item. Fails on an app profile.
    pub fn add(&mut self, profile: &Profile) -> Result<()> {
        if let Some(version) = profile.version().filter(|version| !version.is_boot()) {
            return Err(Error::new(
                ErrorKind::VersionMismatch,
                format!("version {version} is not a boot profile"),
            ));
        }
        for entry in profile.dexes() {
            let Some(position) = self.classpath.dexes.iter().position(|dex| dex.is(entry)) else {
                continue;
            };
            let tables = self.classpath.dexes[position].tables;
            let package =
                String::from_utf8_lossy(Key::parse(entry.key()).annotation().unwrap_or_default());
            let special = self.options.special_packages.get(&*package).copied();
            let count = |uses: &mut Uses, flags| {
                uses.count += 1;
                uses.flags |= flags;
                uses.special = uses.special.into_iter().chain(special).min();
                if self.options.append_uses {
                    uses.packages
                        .extend([if uses.count == 1 { "@" } else { "," }, &package]);
                }
            };
            for (method, flags) in entry
                .methods()
                .take_while(|&(method, _)| method < tables.method_count())
            {
                count(self.methods.entry((position, method)).or_default(), flags);
            }
            for class in entry.classes() {
                if let Type::Index(index) = class
                    && u32::from(index) < tables.type_count()
                {
                    count(
                        self.classes.entry((position, index)).or_default(),
                        Flags::NONE,
                    );
                }
            }
        }
        Ok(())
    }

    /// Applies the thresholds.
    pub fn finish(self) -> BootImageLists {
        let options = &self.options;
        let [mut classes, mut methods, mut preloaded] =
            [const { BTreeMap::<String, String>::new() }; 3];
        let most = self
            .classes
            .values()
            .map(|uses| uses.count)
            .max()
            .unwrap_or(0);
        for (&(position, index), uses) in &self.classes {
            let tables = self.classpath.dexes[position].tables;
            let descriptor = tables.type_descriptor(index).unwrap_or_default();
            let is_clean = tables.find_class(index).is_some_and(|class| {
                !class.has_mutable_statics()
                    && class
                        .methods()
                        .all(|method| !method.is_native() && method.name().name() != "<clinit>")
            });
            if uses.reach(
                if is_clean {
                    options.clean_class_threshold
                } else {
                    options.class_threshold
                },
                most,
            ) {
                classes
                    .entry(descriptor.to_owned())
                    .or_insert_with(|| format!("{descriptor}{}\n", uses.packages));
            }
            let dotted = descriptor
                .strip_prefix('L')
                .and_then(|name| name.strip_suffix(';'))
                .unwrap_or(descriptor)
                .replace('/', ".");
            if uses.reach(options.preloaded_class_threshold, most)
                && !options.preload_denylist.contains(&dotted)
            {
                preloaded
                    .entry(dotted)
                    .or_insert_with_key(|dotted| format!("{dotted}{}\n", uses.packages));
            }
        }
        let most = self
            .methods
            .values()
            .map(|uses| uses.count)
            .max()
            .unwrap_or(0);
        for (&(position, index), uses) in self
            .methods
            .iter()
            .filter(|(_, uses)| uses.reach(options.method_threshold, most))
        {
            let Some(name) = self.classpath.dexes[position].tables.method(index) else {
                continue;
            };
            let upgraded = options.upgrade_startup_to_hot && uses.flags.contains(Flags::STARTUP);
            let flags = uses.flags | if upgraded { Flags::HOT } else { Flags::NONE };
            methods
                .entry(name.to_string())
                .or_insert_with(|| format!("{}{name}{}\n", flags.letters(), uses.packages));
        }
        BootImageLists {
            profile: classes.into_values().chain(methods.into_values()).collect(),
            preloaded_classes: preloaded.into_values().collect(),
        }
    }
}
