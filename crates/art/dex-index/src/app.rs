//! The DEX files of an APK or app bundle.

use std::borrow::Cow;
use std::io::{Read, Seek};

use crate::{Archive, Dex, Error, Mapping, Method, limits};

const BUNDLE_MAPPING: &str = "BUNDLE-METADATA/com.android.tools.build.obfuscation/proguard.map";

/// How an app's code is packaged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum AppKind {
    /// An APK or JAR, with `classes.dex` at its root.
    Apk,
    /// An app bundle (`.aab`), with a `dex` folder in each module.
    Bundle,
    /// One bare DEX file.
    Dex,
}

/// One DEX file of an app.
#[derive(Debug)]
pub struct AppDex {
    name: String,
    checksum: u32,
    feature: Option<String>,
    dex: Dex,
}

impl AppDex {
    /// `classes.dex`, `classes2.dex` and so on. In a bundle, the numbers run on from the base module
    /// through the feature modules.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The CRC-32 of the file.
    pub fn checksum(&self) -> u32 {
        self.checksum
    }

    /// The feature module of a bundle that holds it, unless that is the base module.
    pub fn feature(&self) -> Option<&str> {
        self.feature.as_deref()
    }

    /// Its tables.
    pub fn dex(&self) -> &Dex {
        &self.dex
    }
}

/// An app's code, and perhaps the mapping to its original names.
#[derive(Debug)]
pub struct App {
    kind: AppKind,
    dexes: Vec<AppDex>,
    mapping: Option<Mapping>,
    /// The most bytes that its names may come to.
    name_limit: usize,
}

fn dex_name(number: usize) -> String {
    if number == 1 {
        "classes.dex".to_owned()
    } else {
        format!("classes{number}.dex")
    }
}

impl App {
    /// Reads an APK, app bundle or DEX file, told apart by content.
    pub fn read(mut reader: impl Read + Seek) -> Result<Self, Error> {
        let mut bytes = Vec::new();
        reader.by_ref().take(4).read_to_end(&mut bytes)?;
        if bytes.starts_with(b"PK") {
            return Self::from_archive(&mut Archive::new(reader)?);
        }
        if bytes != b"dex\n" {
            return Err(Error::NotAnApp);
        }
        reader
            .take(limits::DEX_BYTES as u64)
            .read_to_end(&mut bytes)?;
        let mut app = Self {
            kind: AppKind::Dex,
            dexes: Vec::new(),
            mapping: None,
            name_limit: bytes.len().saturating_mul(limits::APP_NAME_EXPANSION),
        };
        app.push(bytes, None, &mut { app.name_limit })?;
        Ok(app)
    }

    /// Reads `classes.dex`, `classes2.dex` and so on up to the first gap. There may be none.
    pub fn from_archive(archive: &mut Archive<impl Read + Seek>) -> Result<Self, Error> {
        let is_bundle = !archive.contains("classes.dex")
            && ["BundleConfig.pb", "base/dex/classes.dex"]
                .iter()
                .any(|name| archive.contains(name));
        let mut modules = vec![None];
        if is_bundle {
            let names = archive
                .names()
                .filter_map(|name| name.strip_suffix("/dex/classes.dex"));
            modules.extend(
                names
                    .filter(|module| *module != "base" && !module.contains('/'))
                    .map(|module| Some(module.to_owned())),
            );
            modules.sort();
        }
        let mut app = Self {
            kind: if is_bundle {
                AppKind::Bundle
            } else {
                AppKind::Apk
            },
            dexes: Vec::new(),
            mapping: None,
            name_limit: archive.allowance(limits::APP_NAME_EXPANSION),
        };
        let code_limit = archive
            .allowance(limits::CODE_EXPANSION)
            .clamp(limits::SMALL_APP_BYTES, limits::APP_BYTES);
        let (mut total, mut allowance) = (0, app.name_limit);
        for module in modules {
            let folder = if is_bundle {
                format!("{}/dex/", module.as_deref().unwrap_or("base"))
            } else {
                String::new()
            };
            for path in (1..).map(|number| format!("{folder}{}", dex_name(number))) {
                if !archive.contains(&path) {
                    break;
                }
                let bytes = archive.read(&path, code_limit.min(limits::DEX_BYTES))?;
                total += bytes.len();
                if total > code_limit {
                    return Err(Error::limit("the app's code", code_limit));
                }
                app.push(bytes, module.clone(), &mut allowance)
                    .map_err(|error| error.in_entry(&path))?;
            }
        }
        Ok(app)
    }

    fn push(
        &mut self,
        bytes: Vec<u8>,
        feature: Option<String>,
        allowance: &mut usize,
    ) -> Result<(), Error> {
        let mut crc = flate2::Crc::new();
        crc.update(&bytes);
        self.dexes.push(AppDex {
            name: dex_name(self.dexes.len() + 1),
            checksum: crc.sum(),
            feature,
            dex: Dex::parse_within(bytes, allowance)?,
        });
        Ok(())
    }

    /// How the code is packaged.
    pub fn kind(&self) -> AppKind {
        self.kind
    }

    /// The DEX files, in the order that the runtime searches them.
    pub fn dexes(&self) -> &[AppDex] {
        &self.dexes
    }

    /// Sets the mapping that the `original_` methods use.
    ///
    /// # Errors
    /// Fails, changing nothing, if the original names are over [`limits::APP_NAME_EXPANSION`].
    pub fn set_mapping(&mut self, mapping: Mapping) -> Result<(), Error> {
        let mut left = self.name_limit;
        let mut spend = |length: usize| {
            left = left.checked_sub(length)?;
            Some(length)
        };
        let fits = |AppDex { dex, .. }: &AppDex| {
            let types = (0..dex.type_count()).map(|index| {
                spend(
                    mapping
                        .original_type(dex.type_descriptor(index as u16)?)
                        .len(),
                )
            });
            let types: Vec<_> = types.collect::<Option<_>>()?;
            let methods = (0..dex.method_count()).map(|index| {
                let method = mapping.original_method(dex.method(index)?);
                spend(method.class().len() + method.name().len() + method.signature().len())
            });
            let methods: Vec<_> = methods.collect::<Option<_>>()?;
            // An id may be defined again and again.
            dex.classes().try_for_each(|class| {
                spend(types[usize::from(class.type_index())])?;
                class
                    .methods()
                    .try_for_each(|method| spend(methods[method.index() as usize]).map(drop))
            })
        };
        self.dexes
            .iter()
            .try_for_each(fits)
            .ok_or_else(|| Error::limit("the text of the app's original names", self.name_limit))?;
        self.mapping = Some(mapping);
        Ok(())
    }

    /// Uses the mapping that a bundle carries, if `archive` has one.
    pub fn load_bundled_mapping(
        &mut self,
        archive: &mut Archive<impl Read + Seek>,
    ) -> Result<(), Error> {
        if archive.contains(BUNDLE_MAPPING) {
            let limit = archive.allowance(limits::MAPPING_EXPANSION);
            let mapping = Mapping::read(archive.open(BUNDLE_MAPPING, limit)?);
            mapping
                .and_then(|mapping| self.set_mapping(mapping))
                .map_err(|error| error.in_entry(BUNDLE_MAPPING))?;
        }
        Ok(())
    }

    /// The mapping, if one was set.
    pub fn mapping(&self) -> Option<&Mapping> {
        self.mapping.as_ref()
    }

    /// A type descriptor as the source code spelled it.
    pub fn original_type<'a>(&'a self, descriptor: &'a str) -> Cow<'a, str> {
        self.mapping.as_ref().map_or(descriptor.into(), |mapping| {
            mapping.original_type(descriptor)
        })
    }

    /// A method as the source code spelled it.
    pub fn original_method<'a>(&'a self, method: Method<'a>) -> Method<'a> {
        match &self.mapping {
            Some(mapping) => mapping.original_method(method),
            None => method,
        }
    }
}
