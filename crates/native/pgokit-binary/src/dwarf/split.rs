//! Finding the other half of a unit built with `-gsplit-dwarf`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use gimli::{DwarfPackage, EndianSlice, LittleEndian};

use super::unit::{Reader, Unit, split_section};
use crate::elf::Elf;
use crate::{Error, Image};

pub(super) struct Finder<'a> {
    image: &'a Image,
    package: Option<DwarfPackage<Reader<'a>>>,
    /// The `.dwo` files that were needed, and are absent or from another build.
    pub(crate) missing: Vec<PathBuf>,
}

/// Lets gimli's loader fail with either kind of error.
struct LoadError(Error);

impl From<gimli::Error> for LoadError {
    fn from(cause: gimli::Error) -> Self {
        Self(Error::elf(cause))
    }
}

impl<'a> Finder<'a> {
    pub(crate) fn new(image: &'a Image) -> Result<Self, Error> {
        let beside = [image.path.as_ref(), image.debug_file.get()]
            .into_iter()
            .flatten();
        let mut beside = beside.map(|path| path.with_added_extension("dwp"));
        let mut package = None;
        if let Some(path) = image
            .package
            .clone()
            .or_else(|| beside.find(|path| path.is_file()))
        {
            let elf = Elf::companion(&path, image)?;
            let load = |id| split_section(&elf, id).map_err(LoadError);
            let loaded = DwarfPackage::load(load, EndianSlice::new(&[], LittleEndian));
            package = Some(loaded.map_err(|error| error.0.in_file(path))?);
        }
        Ok(Self {
            image,
            package,
            missing: Vec::new(),
        })
    }

    /// The split unit that `skeleton` stands for, if it is a skeleton and that unit is there.
    pub(crate) fn find(
        &mut self,
        skeleton: &Unit<'a>,
        damaged: &impl Fn(gimli::Error) -> Error,
    ) -> Result<Option<Unit<'a>>, Error> {
        let Some(id) = skeleton.inner.dwo_id else {
            return Ok(None);
        };
        let path = dwo_path(skeleton).map_err(damaged)?;
        let packaged = self
            .package
            .as_ref()
            .map(|package| package.find_cu(id, &skeleton.sections));
        let sections = match packaged.transpose().map_err(damaged)?.flatten() {
            Some(sections) => Some(sections),
            None => self.open(&path, skeleton)?,
        };
        if let Some(sections) = sections.map(Arc::new) {
            let mut headers = sections.units();
            while let Some(header) = headers.next().map_err(damaged)? {
                let mut inner = sections.unit(header).map_err(damaged)?;
                if inner.dwo_id == Some(id) {
                    inner.copy_relocated_attributes(&skeleton.inner);
                    return Ok(Some(Unit {
                        sections,
                        inner,
                        in_main_file: false,
                    }));
                }
            }
        }
        self.missing.push(path);
        Ok(None)
    }

    /// Opens a `.dwo` file where it was built, or else beside the binary.
    fn open(
        &self,
        path: &Path,
        skeleton: &Unit<'a>,
    ) -> Result<Option<gimli::Dwarf<Reader<'a>>>, Error> {
        let binary = self.image.path.as_ref();
        let beside = binary
            .zip(path.file_name())
            .map(|(binary, name)| binary.with_file_name(name));
        let Some(path) = [Some(path), beside.as_deref()]
            .into_iter()
            .flatten()
            .find(|p| p.is_file())
        else {
            return Ok(None);
        };
        let elf = Elf::companion(path, self.image)?;
        let sections = gimli::Dwarf::load(|id| split_section(&elf, id));
        let mut sections = sections.map_err(|error| error.in_file(path))?;
        sections.make_dwo(&skeleton.sections);
        Ok(Some(sections))
    }
}

fn dwo_path(skeleton: &Unit<'_>) -> gimli::Result<PathBuf> {
    let name = skeleton
        .inner
        .dwo_name()?
        .map(|name| skeleton.get().attr_string(name));
    let parts = [skeleton.inner.comp_dir, name.transpose()?]
        .into_iter()
        .flatten();
    Ok(parts
        .map(|part| part.to_string_lossy().into_owned())
        .collect())
}
