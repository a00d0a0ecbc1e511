//! What `dump` reports, in the shape of its JSON.

use std::path::Path;

use compilation_profile::names::Names;
use compilation_profile::{Dex, Escaped, Flags, InlineCache, Profile, ProfileFile, Type};
use serde::{Serialize, Serializer};

use crate::text::Lazy;

#[derive(Serialize)]
pub(super) struct Report<'a> {
    pub(super) file: String,
    pub(super) profile_version: Option<&'static str>,
    pub(super) inflated_bytes: usize,
    pub(super) size_limit: Option<usize>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) unknown_sections: Vec<u32>,
    pub(super) dexes: Vec<DexReport<'a>>,
    pub(super) metadata: Option<MetadataReport>,
}

#[derive(Serialize)]
pub(crate) struct DexReport<'a> {
    pub(super) key: String,
    pub(super) checksum: String,
    pub(super) type_ids: Option<u32>,
    pub(super) method_ids: Option<u32>,
    /// What the dex defines, where the app is known.
    pub(super) defined: Option<Defined>,
    pub(super) counts: Counts,
    pub(super) methods: Lazy<'a, Method<'a>>,
    pub(super) classes: Lazy<'a, Class>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) no_preload: Option<Lazy<'a, Class>>,
}

#[derive(Clone, Copy, Serialize)]
pub(super) struct Defined {
    pub(super) methods: usize,
    pub(super) classes: usize,
}

#[derive(Serialize)]
pub(super) struct Counts {
    pub(super) methods: usize,
    pub(super) hot: usize,
    pub(super) startup: usize,
    pub(super) post_startup: usize,
    pub(super) inline_caches: usize,
    pub(super) classes: usize,
}

#[derive(Serialize)]
pub(super) struct Method<'a> {
    pub(super) index: u32,
    #[serde(serialize_with = "letters")]
    pub(super) flags: Flags,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) boot_flags: Option<u16>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) inline_caches: Option<Lazy<'a, Cache>>,
}

#[derive(Serialize)]
pub(super) struct Cache {
    pub(super) pc: u16,
    pub(super) state: &'static str,
    pub(super) types: Vec<Class>,
}

#[derive(Default, Serialize)]
pub(super) struct Class {
    /// The key of the dex that `index` counts in, if that is another.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) dex: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) index: Option<u16>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) name: Option<String>,
}

#[derive(Serialize)]
pub(super) struct MetadataReport {
    pub(super) version: String,
    pub(super) dexes: Vec<MetadataDex>,
}

#[derive(Serialize)]
pub(super) struct MetadataDex {
    pub(super) key: String,
    pub(super) type_ids: Option<u32>,
    pub(super) class_defs: Vec<u16>,
}

fn letters<S: Serializer>(flags: &Flags, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(flags.letters())
}

impl<'a> Report<'a> {
    pub(super) fn new(path: &Path, file: &'a ProfileFile, names: &'a Names<'a>) -> Self {
        let version = file.profile().map(Profile::version);
        let metadata = file.metadata().map(|metadata| {
            let dexes = metadata.entries().iter().map(|entry| MetadataDex {
                key: Escaped(entry.key()).to_string(),
                type_ids: entry.type_ids(),
                class_defs: entry.class_defs().collect(),
            });
            MetadataReport {
                version: metadata.version().to_string(),
                dexes: dexes.collect(),
            }
        });
        Self {
            file: path.display().to_string(),
            profile_version: version.map(|version| version.as_str()),
            inflated_bytes: file.inflated_size(),
            size_limit: version.map(|version| version.size_limit()),
            unknown_sections: file
                .profile()
                .into_iter()
                .flat_map(Profile::unknown_sections)
                .collect(),
            dexes: file
                .profile()
                .map(|profile| dexes(profile, names))
                .unwrap_or_default(),
            metadata,
        }
    }
}

pub(crate) fn dexes<'a>(profile: &'a Profile, names: &'a Names<'a>) -> Vec<DexReport<'a>> {
    profile
        .dexes()
        .map(|dex| DexReport::new(dex, names))
        .collect()
}

impl<'a> DexReport<'a> {
    fn new(dex: Dex<'a>, names: &'a Names<'a>) -> Self {
        let fingerprint = dex.fingerprint();
        let own = names.of(dex);
        let method = move |(index, flags): (u32, Flags)| Method {
            index,
            flags,
            boot_flags: (flags.boot_bits() != 0).then_some(flags.boot_bits()),
            name: own
                .and_then(|own| own.method(index))
                .map(|name| name.to_string()),
            inline_caches: dex.inline_caches(index).next().map(|_| {
                Lazy::new(move || {
                    dex.inline_caches(index)
                        .map(move |(pc, cache)| Cache::new(dex, names, pc, cache))
                })
            }),
        };
        let class_def = move |index| Class {
            dex: None,
            index: Some(index),
            name: own.and_then(|own| own.class_def(index)),
        };
        Self {
            key: Escaped(dex.key()).to_string(),
            checksum: format!("{:08x}", fingerprint.checksum),
            type_ids: fingerprint.type_ids,
            method_ids: fingerprint.method_ids,
            defined: own.map(|own| Defined {
                methods: own.dex().classes().map(|class| class.methods().len()).sum(),
                classes: own.dex().classes().len(),
            }),
            counts: Counts {
                methods: dex.count_methods(Flags::ALL),
                hot: dex.count_methods(Flags::HOT),
                startup: dex.count_methods(Flags::STARTUP),
                post_startup: dex.count_methods(Flags::POST_STARTUP),
                inline_caches: dex.count_inline_caches(),
                classes: dex.count_classes(),
            },
            methods: Lazy::new(move || dex.methods().map(method)),
            classes: Lazy::new(move || {
                dex.classes()
                    .map(move |class| Class::new(dex, names, class))
                    .chain(dex.class_defs().map(class_def))
            }),
            no_preload: dex.no_preload_classes().next().map(|_| {
                Lazy::new(move || {
                    dex.no_preload_classes()
                        .map(move |class| Class::new(dex, names, class))
                })
            }),
        }
    }
}

impl Cache {
    fn new(dex: Dex<'_>, names: &Names<'_>, pc: u16, cache: InlineCache<'_>) -> Self {
        let (state, types) = match cache {
            InlineCache::Missing => ("missing", Vec::new()),
            InlineCache::Megamorphic => ("megamorphic", Vec::new()),
            InlineCache::Types(types) => ("types", types),
        };
        Self {
            pc,
            state,
            types: types
                .into_iter()
                .map(|kind| Class::new(dex, names, kind))
                .collect(),
        }
    }
}

impl Class {
    fn new(dex: Dex<'_>, names: &Names<'_>, kind: Type<'_>) -> Self {
        let name = names.type_name(dex, kind);
        match kind {
            Type::Index(index) => Self {
                dex: None,
                index: Some(index),
                name,
            },
            Type::Foreign(key, index) => Self {
                dex: Some(Escaped(key).to_string()),
                index: Some(index),
                name,
            },
            Type::Descriptor(text) => Self {
                name: name.or_else(|| Some(dex_index::decode_name(text).into())),
                ..Self::default()
            },
            _ => Self::default(),
        }
    }

    /// The name, or failing that the index.
    pub(super) fn label(&self) -> String {
        let index = self.index.unwrap_or_default();
        match (&self.name, &self.dex) {
            (Some(name), _) => name.clone(),
            (None, Some(dex)) => format!("{dex}:{index}"),
            (None, None) => index.to_string(),
        }
    }
}
