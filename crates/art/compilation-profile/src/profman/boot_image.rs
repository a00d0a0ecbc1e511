//! `--generate-boot-image-profile`: what enough of a system's packages use.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use dex_index::encode_name;

use super::Classpath;
use crate::error::Result;
use crate::model::bits::Bits;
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

/// The two text files that configure a boot image. They are written in modified UTF-8.
#[derive(Debug)]
pub struct BootImageLists {
    classes: BTreeMap<String, Place>,
    methods: BTreeMap<String, (Flags, Place)>,
    preloaded: BTreeMap<String, Place>,
    users: Vec<Vec<User>>,
}

/// A position in the classpath, and an index in that dex.
type Place = (usize, u32);

/// What one entry of one profile used, kept only if packages are to be shown.
#[derive(Clone, Debug)]
struct User {
    package: String,
    methods: Bits,
    classes: Bits,
}

impl BootImageLists {
    /// Writes the rules: the classes, then the methods.
    pub fn write_profile(&self, mut out: impl Write) -> io::Result<()> {
        for (name, place) in &self.classes {
            self.write_line(&mut out, name, *place, |user| &user.classes)?;
        }
        self.methods.iter().try_for_each(|(name, (flags, place))| {
            self.write_line(
                &mut out,
                &[flags.letters(), name].concat(),
                *place,
                |user| &user.methods,
            )
        })
    }

    /// Writes the dotted names of the classes to preload.
    pub fn write_preloaded_classes(&self, mut out: impl Write) -> io::Result<()> {
        self.preloaded.iter().try_for_each(|(name, place)| {
            self.write_line(&mut out, name, *place, |user| &user.classes)
        })
    }

    fn write_line(
        &self,
        out: &mut impl Write,
        text: &str,
        (position, index): Place,
        items: fn(&User) -> &Bits,
    ) -> io::Result<()> {
        out.write_all(&encode_name(text))?;
        let users = self.users[position]
            .iter()
            .filter(|user| items(user).contains(index));
        for (at, user) in users.enumerate() {
            out.write_all(if at == 0 { b"@" } else { b"," })?;
            out.write_all(&encode_name(&user.package))?;
        }
        writeln!(out)
    }
}

#[derive(Debug, Default)]
struct Uses {
    count: u64,
    flags: Flags,
    /// The lowest threshold among the special packages that used the item.
    special: Option<u8>,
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
    methods: BTreeMap<Place, Uses>,
    classes: BTreeMap<(usize, u16), Uses>,
    /// By position in the classpath.
    users: Vec<Vec<User>>,
}

impl<'a> BootImage<'a> {
    /// Starts counting uses of the dex files in `classpath`.
    pub fn new(classpath: &'a Classpath<'a>, options: BootImageOptions) -> Self {
        Self {
            classpath,
            options,
            methods: BTreeMap::new(),
            classes: BTreeMap::new(),
            users: vec![Vec::new(); classpath.dexes.len()],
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
            };
            if self.options.append_uses {
                self.users[position].push(User {
                    package: package.into_owned(),
                    methods: entry.entry.used(),
                    classes: entry.entry.classes.clone(),
                });
            }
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
        let (mut classes, mut methods, mut preloaded) =
            (BTreeMap::new(), BTreeMap::new(), BTreeMap::new());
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
                    .or_insert((position, index.into()));
            }
            let dotted = descriptor
                .strip_prefix('L')
                .and_then(|name| name.strip_suffix(';'))
                .unwrap_or(descriptor)
                .replace('/', ".");
            if uses.reach(options.preloaded_class_threshold, most)
                && !options.preload_denylist.contains(&dotted)
            {
                preloaded.entry(dotted).or_insert((position, index.into()));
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
                .or_insert((flags, (position, index)));
        }
        BootImageLists {
            classes,
            methods,
            preloaded,
            users: self.users,
        }
    }
}
