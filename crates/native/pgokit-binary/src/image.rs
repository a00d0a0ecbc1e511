//! The bytes that a [`Binary`](crate::Binary) borrows.

use std::ops::Deref;
use std::path::{Path, PathBuf};

use typed_arena::Arena;

use crate::Error;

type Bytes = Box<dyn Deref<Target = [u8]>>;

/// A binary's files, and a home for whatever is mapped or inflated while it is read.
pub struct Image {
    main: Bytes,
    pub(crate) path: Option<PathBuf>,
    pub(crate) debug_file: Option<PathBuf>,
    pub(crate) package: Option<PathBuf>,
    kept: Arena<Bytes>,
}

impl Image {
    /// Maps the file at `path`. Split debug info is looked for in `PATH.dwp`, then in the
    /// `.dwo` files that the binary names.
    pub fn open(path: &Path) -> Result<Self, Error> {
        Ok(Self::new(
            Box::new(pgokit_fs::read(path)?),
            Some(path.to_owned()),
        ))
    }

    /// Wraps a binary that is already in memory.
    pub fn from_bytes(bytes: Vec<u8>) -> Self {
        Self::new(Box::new(bytes), None)
    }

    fn new(main: Bytes, path: Option<PathBuf>) -> Self {
        Self {
            main,
            path,
            debug_file: None,
            package: None,
            kept: Arena::new(),
        }
    }

    /// Takes debug info from this file, as made by `objcopy --only-keep-debug`.
    pub fn set_debug_file(&mut self, path: &Path) {
        self.debug_file = Some(path.to_owned());
    }

    /// Takes split debug info from this `.dwp` file.
    pub fn set_package(&mut self, path: &Path) {
        self.package = Some(path.to_owned());
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        &self.main
    }

    pub(crate) fn keep(&self, bytes: impl Deref<Target = [u8]> + 'static) -> &[u8] {
        self.kept.alloc(Box::new(bytes))
    }

    pub(crate) fn map(&self, path: &Path) -> Result<&[u8], Error> {
        Ok(self.keep(pgokit_fs::read(path)?))
    }
}

impl std::fmt::Debug for Image {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Image")
            .field("path", &self.path)
            .finish_non_exhaustive()
    }
}
