//! `--generate-boot-image-profile`: what enough of a system's packages use. See ART's
//! `GenerateBootImageProfile`.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use compilation_profile::{Dex, Flags, Key, Profile, Type};
use dex_index::{Class, encode_name};

use crate::classpath::Classpath;
use crate::error::Result;
use crate::merge::version_mismatch;

/// Which items to keep. A threshold is a percentage of the count of the most used item of its kind.
#[derive(Clone, Debug)]
pub struct BootImageOptions {
    method_threshold: u8,
    class_threshold: u8,
    clean_class_threshold: u8,
    preloaded_class_threshold: u8,
    special_packages: BTreeMap<String, u8>,
    upgrades_startup_to_hot: bool,
    preload_denylist: BTreeSet<String>,
    appends_uses: bool,
}

impl Default for BootImageOptions {
    fn default() -> Self {
        Self {
            method_threshold: 10,
            class_threshold: 10,
            clean_class_threshold: 5,
            preloaded_class_threshold: 10,
            special_packages: BTreeMap::new(),
            upgrades_startup_to_hot: true,
            preload_denylist: BTreeSet::new(),
            appends_uses: false,
        }
    }
}

impl BootImageOptions {
    /// profman's defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// The threshold for methods.
    #[must_use]
    pub fn method_threshold(self, method_threshold: u8) -> Self {
        Self {
            method_threshold,
            ..self
        }
    }

    /// The threshold for classes.
    #[must_use]
    pub fn class_threshold(self, class_threshold: u8) -> Self {
        Self {
            class_threshold,
            ..self
        }
    }

    /// The threshold for classes without mutable statics, native methods or a static initialiser.
    #[must_use]
    pub fn clean_class_threshold(self, clean_class_threshold: u8) -> Self {
        Self {
            clean_class_threshold,
            ..self
        }
    }

    /// The threshold for the list of preloaded classes.
    #[must_use]
    pub fn preloaded_class_threshold(self, preloaded_class_threshold: u8) -> Self {
        Self {
            preloaded_class_threshold,
            ..self
        }
    }

    /// Also keeps what `package` used, from `threshold` on.
    #[must_use]
    pub fn special_package(mut self, package: impl Into<String>, threshold: u8) -> Self {
        self.special_packages.insert(package.into(), threshold);
        self
    }

    /// Whether start-up methods become hot.
    #[must_use]
    pub fn upgrade_startup_to_hot(self, upgrades_startup_to_hot: bool) -> Self {
        Self {
            upgrades_startup_to_hot,
            ..self
        }
    }

    /// Never preloads the classes in `list`, which has a dotted name or a `#` comment on each line.
    #[must_use]
    pub fn preload_denylist(mut self, list: &str) -> Self {
        let names = list
            .split(['\n', '\r'])
            .map(str::trim)
            .filter(|name| !name.starts_with('#'));
        self.preload_denylist.extend(names.map(str::to_owned));
        self
    }

    /// Whether each line ends in `@` and the packages that used the item.
    #[must_use]
    pub fn append_uses(self, appends_uses: bool) -> Self {
        Self {
            appends_uses,
            ..self
        }
    }
}

/// A method id or a type id in the classpath.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Item {
    /// The position of its dex.
    dex: usize,
    index: u32,
}

/// How one item was used.
#[derive(Debug, Default)]
struct Uses {
    count: u64,
    flags: Flags,
    /// The lowest threshold among the special packages that used it.
    special_threshold: Option<u8>,
    /// Positions in [`BootImage::packages`], if packages are to be shown.
    packages: Vec<u32>,
}

impl Uses {
    fn reaches(&self, threshold: u8, highest_count: u64) -> bool {
        let lowest = self
            .special_threshold
            .map_or(threshold, |special| special.min(threshold));
        // Single precision, so that a count on the very threshold falls on the same side as in ART.
        self.count as f32 / highest_count as f32 >= f32::from(lowest) / 100.0
    }
}

fn highest_count(items: &BTreeMap<Item, Uses>) -> u64 {
    items.values().map(|uses| uses.count).max().unwrap_or(0)
}

/// Whether a class is likely to stay unchanged in memory: ART's `IsClassClean`.
fn is_clean(class: Class<'_>) -> bool {
    !class.has_mutable_statics()
        && class
            .methods()
            .all(|method| !method.is_native() && method.name().name() != "<clinit>")
}

/// Counts uses over boot profiles, one at a time.
#[derive(Debug)]
pub struct BootImage<'a> {
    classpath: &'a Classpath<'a>,
    options: BootImageOptions,
    methods: BTreeMap<Item, Uses>,
    classes: BTreeMap<Item, Uses>,
    /// The package of each entry that was counted, if packages are to be shown.
    packages: Vec<String>,
    no_preload: BTreeSet<Item>,
}

impl<'a> BootImage<'a> {
    /// Starts counting uses of the dex files in `classpath`.
    pub fn new(classpath: &'a Classpath<'a>, options: BootImageOptions) -> Self {
        Self {
            classpath,
            options,
            methods: BTreeMap::new(),
            classes: BTreeMap::new(),
            packages: Vec::new(),
            no_preload: BTreeSet::new(),
        }
    }

    /// Counts one use for each entry of `profile` that holds an item. Fails on an app profile that
    /// has entries.
    pub fn add(&mut self, profile: &Profile) -> Result<()> {
        if !profile.version().is_boot() && profile.dexes().len() > 0 {
            return Err(version_mismatch(format!(
                "version {} is not a boot profile",
                profile.version()
            )));
        }
        for entry in profile.dexes() {
            if let Some(dex) = self.classpath.dexes.iter().position(|dex| dex.owns(entry)) {
                self.add_entry(entry, dex);
            }
        }
        Ok(())
    }

    fn add_entry(&mut self, entry: Dex<'_>, dex: usize) {
        let tables = self.classpath.dexes[dex].tables;
        let package =
            String::from_utf8_lossy(Key::parse(entry.key()).annotation().unwrap_or_default());
        let special_threshold = self.options.special_packages.get(&*package).copied();
        let mut shown_package = None;
        if self.options.appends_uses {
            shown_package = Some(self.packages.len() as u32);
            self.packages.push(package.into_owned());
        }
        let count = |uses: &mut Uses, flags| {
            uses.count += 1;
            uses.flags |= flags;
            uses.special_threshold = uses
                .special_threshold
                .into_iter()
                .chain(special_threshold)
                .min();
            uses.packages.extend(shown_package);
        };
        for (index, flags) in entry
            .methods()
            .take_while(|&(index, _)| index < tables.method_count())
        {
            count(self.methods.entry(Item { dex, index }).or_default(), flags);
        }
        let item_of = |class| match class {
            Type::Index(index) if u32::from(index) < tables.type_count() => Some(Item {
                dex,
                index: index.into(),
            }),
            _ => None,
        };
        for item in entry.classes().filter_map(item_of) {
            count(self.classes.entry(item).or_default(), Flags::NONE);
        }
        self.no_preload
            .extend(entry.no_preload_classes().filter_map(item_of));
    }

    /// Applies the thresholds.
    pub fn finish(self) -> BootImageLists {
        let options = &self.options;
        let mut lists = BootImageLists {
            packages: self.packages,
            ..BootImageLists::default()
        };
        let line = |uses: &Uses, flags| Line {
            flags,
            packages: uses.packages.clone(),
        };

        let highest = highest_count(&self.classes);
        for (item, uses) in &self.classes {
            let tables = self.classpath.dexes[item.dex].tables;
            let descriptor = tables
                .type_descriptor(item.index as u16)
                .unwrap_or_default();
            let threshold = if tables.find_class(item.index as u16).is_some_and(is_clean) {
                options.clean_class_threshold
            } else {
                options.class_threshold
            };
            if uses.reaches(threshold, highest) {
                lists
                    .classes
                    .entry(descriptor.to_owned())
                    .or_insert_with(|| line(uses, Flags::NONE));
            }
            let name = descriptor
                .strip_prefix('L')
                .and_then(|name| name.strip_suffix(';'));
            let dotted = name.unwrap_or(descriptor).replace('/', ".");
            let is_denied =
                options.preload_denylist.contains(&dotted) || self.no_preload.contains(item);
            if uses.reaches(options.preloaded_class_threshold, highest) && !is_denied {
                lists
                    .preloaded
                    .entry(dotted)
                    .or_insert_with(|| line(uses, Flags::NONE));
            }
        }

        let highest = highest_count(&self.methods);
        for (item, uses) in &self.methods {
            if uses.reaches(options.method_threshold, highest)
                && let Some(name) = self.classpath.dexes[item.dex].tables.method(item.index)
            {
                let mut flags = uses.flags;
                if options.upgrades_startup_to_hot && flags.contains(Flags::STARTUP) {
                    flags |= Flags::HOT;
                }
                lists
                    .methods
                    .entry(name.to_string())
                    .or_insert_with(|| line(uses, flags));
            }
        }
        lists
    }
}

/// The two text files that configure a boot image. They are written in modified UTF-8.
#[derive(Debug, Default)]
pub struct BootImageLists {
    classes: BTreeMap<String, Line>,
    methods: BTreeMap<String, Line>,
    preloaded: BTreeMap<String, Line>,
    packages: Vec<String>,
}

/// What goes before and after a name.
#[derive(Debug)]
struct Line {
    flags: Flags,
    packages: Vec<u32>,
}

impl BootImageLists {
    /// Writes the rules: the classes, then the methods.
    pub fn write_profile(&self, mut out: impl Write) -> io::Result<()> {
        self.write_lines(&self.classes, &mut out)?;
        self.write_lines(&self.methods, &mut out)
    }

    /// Writes the dotted names of the classes to preload.
    pub fn write_preloaded_classes(&self, mut out: impl Write) -> io::Result<()> {
        self.write_lines(&self.preloaded, &mut out)
    }

    fn write_lines(&self, lines: &BTreeMap<String, Line>, out: &mut impl Write) -> io::Result<()> {
        for (name, line) in lines {
            out.write_all(line.flags.letters().as_bytes())?;
            out.write_all(&encode_name(name))?;
            for (position, &package) in line.packages.iter().enumerate() {
                out.write_all(if position == 0 { b"@" } else { b"," })?;
                out.write_all(&encode_name(&self.packages[package as usize]))?;
            }
            writeln!(out)?;
        }
        Ok(())
    }
}
