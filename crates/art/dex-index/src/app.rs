//! The DEX files of an APK or app bundle.

use std::borrow::Cow;
use std::io::{Read, Seek};

use crate::archive::Archive;
use crate::dex::Dex;
use crate::error::{Error, ErrorKind};
use crate::limits::{Limits, ReadOptions};
use crate::mapping::model::{Mapping, MethodOrigin};
use crate::names::Method;

const BUNDLE_MAPPING: &str = "BUNDLE-METADATA/com.android.tools.build.obfuscation/proguard.map";

/// How an app's code is packaged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum AppKind {
    /// An APK or JAR, with `classes.dex` at its root.
    Apk,
    /// An app bundle (`.aab`), with a `dex` folder in each module.
    Bundle,
    /// A bare DEX file or container.
    Dex,
}

impl AppKind {
    /// Whether a zip is laid out as an app bundle or as an APK.
    pub fn of_archive(archive: &Archive<impl Read + Seek>) -> Self {
        let has_bundle_files =
            archive.contains("BundleConfig.pb") || archive.contains("base/dex/classes.dex");
        if has_bundle_files && !archive.contains("classes.dex") {
            Self::Bundle
        } else {
            Self::Apk
        }
    }
}

/// The folders that hold DEX files, each with its feature module. The base module comes first.
fn dex_folders(
    archive: &Archive<impl Read + Seek>,
    kind: AppKind,
) -> Vec<(String, Option<String>)> {
    if kind != AppKind::Bundle {
        return vec![(String::new(), None)];
    }
    let mut features: Vec<&str> = archive
        .names()
        .filter_map(|name| name.strip_suffix("/dex/classes.dex"))
        .filter(|module| *module != "base" && !module.contains('/'))
        .collect();
    features.sort_unstable();
    let mut folders = vec![("base/dex/".to_owned(), None)];
    for feature in features {
        folders.push((format!("{feature}/dex/"), Some(feature.to_owned())));
    }
    folders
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
    /// `classes.dex`, `classes2.dex` and so on. The numbers run on through the DEX files of a
    /// container, and from a bundle's base module through its feature modules.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The checksum that ART knows it by: the CRC-32 of the file, plus its position if that is a
    /// container.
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
    limits: Limits,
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
    /// Reads an APK, app bundle or DEX file, told apart by content. For one in memory, pass an
    /// [`io::Cursor`](std::io::Cursor).
    pub fn read(reader: impl Read + Seek) -> Result<Self, Error> {
        Self::read_with(reader, &ReadOptions::new())
    }

    /// Like [`read`](Self::read), with options.
    pub fn read_with(mut reader: impl Read + Seek, options: &ReadOptions) -> Result<Self, Error> {
        let mut bytes = Vec::new();
        reader.by_ref().take(4).read_to_end(&mut bytes)?;
        if bytes.starts_with(b"PK") {
            return Self::from_archive(&mut Archive::new(reader)?, options);
        }
        if bytes != b"dex\n" {
            return Err(ErrorKind::NotAnApp.into());
        }
        reader
            .take(options.limits.dex_bytes as u64)
            .read_to_end(&mut bytes)?;
        let mut app = Self::empty(AppKind::Dex, bytes.len(), options.limits);
        let mut name_allowance = app.name_limit;
        app.add_file(bytes, None, &mut name_allowance)?;
        Ok(app)
    }

    fn empty(kind: AppKind, file_size: usize, limits: Limits) -> Self {
        Self {
            kind,
            dexes: Vec::new(),
            mapping: None,
            limits,
            name_limit: file_size.saturating_mul(limits.app_name_ratio),
        }
    }

    /// Reads `classes.dex`, `classes2.dex` and so on up to the first gap. There may be none.
    pub fn from_archive(
        archive: &mut Archive<impl Read + Seek>,
        options: &ReadOptions,
    ) -> Result<Self, Error> {
        let kind = AppKind::of_archive(archive);
        let limits = options.limits;
        let mut app = Self::empty(kind, archive.size(), limits);
        let code_limit = limits.code_bytes(archive.size());
        let mut code_size = 0;
        let mut name_allowance = app.name_limit;
        for (folder, feature) in dex_folders(archive, kind) {
            for number in 1.. {
                let path = format!("{folder}{}", dex_name(number));
                if !archive.contains(&path) {
                    break;
                }
                let bytes = archive.read(&path, code_limit.min(limits.dex_bytes))?;
                code_size += bytes.len();
                if code_size > code_limit {
                    return Err(Error::limit("the app's code", code_limit));
                }
                app.add_file(bytes, feature.as_deref(), &mut name_allowance)
                    .map_err(|error| error.in_entry(&path))?;
            }
        }
        Ok(app)
    }

    fn add_file(
        &mut self,
        bytes: Vec<u8>,
        feature: Option<&str>,
        name_allowance: &mut usize,
    ) -> Result<(), Error> {
        let mut crc = flate2::Crc::new();
        crc.update(&bytes);
        let dexes = Dex::parse_all(bytes, &self.limits, name_allowance)?;
        for (position, dex) in (0..).zip(dexes) {
            self.dexes.push(AppDex {
                name: dex_name(self.dexes.len() + 1),
                checksum: crc.sum().wrapping_add(position),
                feature: feature.map(str::to_owned),
                dex,
            });
        }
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
    /// Fails, changing nothing, if R8 wrote the mapping for another build, or if the original names
    /// are over [`Limits::app_name_ratio`].
    pub fn set_mapping(&mut self, mapping: Mapping) -> Result<(), Error> {
        let app_ids: Vec<&str> = self
            .dexes
            .iter()
            .filter_map(|file| file.dex.mapping_id())
            .collect();
        if let Some(id) = mapping.id()
            && !app_ids.is_empty()
            && !app_ids.contains(&id)
        {
            return Err(ErrorKind::OtherBuild {
                mapping: id.to_owned(),
                app: app_ids[0].to_owned(),
            }
            .into());
        }
        let mut allowance = self.name_limit;
        for file in &self.dexes {
            if charge_original_names(&file.dex, &mapping, &mut allowance).is_none() {
                return Err(Error::limit(
                    "the text of the app's original names",
                    self.name_limit,
                ));
            }
        }
        self.mapping = Some(mapping);
        Ok(())
    }

    /// Uses the mapping that a bundle carries, if `archive` has one.
    pub fn load_bundled_mapping(
        &mut self,
        archive: &mut Archive<impl Read + Seek>,
    ) -> Result<(), Error> {
        if !archive.contains(BUNDLE_MAPPING) {
            return Ok(());
        }
        let limit = archive.size().saturating_mul(self.limits.inflation_ratio);
        let options = ReadOptions::new().limits(self.limits);
        Mapping::read_with(archive.open(BUNDLE_MAPPING, limit)?, &options)
            .and_then(|mapping| self.set_mapping(mapping))
            .map_err(|error| error.in_entry(BUNDLE_MAPPING))
    }

    /// Whether R8 left its mark in the code, with the id of a mapping.
    pub fn is_shrunk(&self) -> bool {
        self.dexes
            .iter()
            .any(|file| file.dex.mapping_id().is_some())
    }

    /// Where a method came from. Without a mapping, that is itself.
    pub fn origin<'a>(&'a self, method: Method<'a>) -> MethodOrigin<'a> {
        match &self.mapping {
            Some(mapping) => mapping.origin(method),
            None => MethodOrigin::Source(vec![method]),
        }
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

/// Takes the length of each original name in `dex` from `allowance`. Gives `None` if that runs out.
fn charge_original_names(dex: &Dex, mapping: &Mapping, allowance: &mut usize) -> Option<()> {
    let mut type_lengths = Vec::new();
    for index in 0..dex.type_count() {
        let length = mapping
            .original_type(dex.type_descriptor(index as u16)?)
            .len();
        *allowance = allowance.checked_sub(length)?;
        type_lengths.push(length);
    }
    let mut method_lengths = Vec::new();
    for index in 0..dex.method_count() {
        let origin = mapping.origin(dex.method(index)?);
        let spelled =
            |name: &Method<'_>| name.class().len() + name.name().len() + name.signature().len();
        let length = origin.names().iter().map(spelled).sum();
        *allowance = allowance.checked_sub(length)?;
        method_lengths.push(length);
    }
    // One id may be defined many times, and is spelled out each time.
    for class in dex.classes() {
        *allowance = allowance.checked_sub(type_lengths[usize::from(class.type_index())])?;
        for method in class.methods() {
            *allowance = allowance.checked_sub(method_lengths[method.index() as usize])?;
        }
    }
    Some(())
}
