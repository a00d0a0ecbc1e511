//! The bytes that a [`Binary`](crate::Binary) borrows.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use pgokit_fs::Contents;
use typed_arena::Arena;

use crate::{Error, ErrorKind};

/// How an image gets the contents of its files.
type Loader = fn(&Path) -> std::io::Result<Contents>;

/// A binary's files, and a home for whatever is loaded or inflated while it is read.
pub struct Image {
    main: Contents,
    loader: Loader,
    pub(crate) path: Option<PathBuf>,
    /// The file that was named, or else the one that was found.
    pub(crate) debug_file: OnceCell<PathBuf>,
    pub(crate) debug_folders: Vec<PathBuf>,
    pub(crate) package: Option<PathBuf>,
    kept: Arena<Contents>,
}

impl Image {
    /// Reads the file at `path`.
    ///
    /// If it has no debug info, a debug file is looked for by build id and by `.gnu_debuglink`.
    /// Split debug info is looked for in `PATH.dwp`, then in the `.dwo` files that it names.
    pub fn open(path: &Path) -> Result<Self, Error> {
        Self::open_with(path, pgokit_fs::read)
    }

    /// Like [`open`](Self::open), but maps large files, so that only the parts which look-ups need
    /// cost time and memory.
    ///
    /// # Safety
    ///
    /// While the image lives, no process may write to the binary or its debug files, or truncate
    /// them. Replacing one by a rename, as linkers do, is harmless.
    #[allow(unsafe_code)]
    pub unsafe fn map(path: &Path) -> Result<Self, Error> {
        // SAFETY: the caller's promise covers every file that the image loads.
        Self::open_with(path, |path| unsafe { pgokit_fs::map(path) })
    }

    fn open_with(path: &Path, loader: Loader) -> Result<Self, Error> {
        let contents = loader(path).map_err(ErrorKind::Io)?;
        Ok(Self::new(contents, loader, Some(path.to_owned())))
    }

    /// Wraps a binary that is already in memory.
    pub fn from_bytes(bytes: Vec<u8>) -> Self {
        Self::new(bytes.into(), pgokit_fs::read, None)
    }

    fn new(main: Contents, loader: Loader, path: Option<PathBuf>) -> Self {
        Self {
            main,
            loader,
            path,
            debug_file: OnceCell::new(),
            debug_folders: Vec::new(),
            package: None,
            kept: Arena::new(),
        }
    }

    /// Takes debug info from this file, as made by `objcopy --only-keep-debug`.
    pub fn set_debug_file(&mut self, path: &Path) {
        self.debug_file = OnceCell::from(path.to_owned());
    }

    /// Looks for debug files in this folder too, as in `/usr/lib/debug`.
    pub fn add_debug_folder(&mut self, path: &Path) {
        self.debug_folders.push(path.to_owned());
    }

    /// Takes split debug info from this `.dwp` file.
    pub fn set_package(&mut self, path: &Path) {
        self.package = Some(path.to_owned());
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        &self.main
    }

    pub(crate) fn keep(&self, bytes: impl Into<Contents>) -> &[u8] {
        self.kept.alloc(bytes.into())
    }

    /// The contents of a file that goes with the binary.
    pub(crate) fn load(&self, path: &Path) -> Result<&[u8], Error> {
        Ok(self.keep((self.loader)(path).map_err(ErrorKind::Io)?))
    }
}

impl std::fmt::Debug for Image {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Image")
            .field("path", &self.path)
            .finish_non_exhaustive()
    }
}

/// A home for images that are opened one after another, while binaries borrow the earlier ones.
#[derive(Default)]
pub struct Images(Arena<Image>);

impl Images {
    /// An empty one.
    pub fn new() -> Self {
        Self::default()
    }

    /// Keeps `image` for as long as this lives.
    pub fn keep(&self, image: Image) -> &Image {
        self.0.alloc(image)
    }
}

impl std::fmt::Debug for Images {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Images").finish_non_exhaustive()
    }
}
