//! One input of a merge.

use std::fmt;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use pgokit_fs::InputList;

use crate::error::{Error, Result};
use crate::format::write_options::GccVersion;

pub(super) type Reader<'a> = Box<dyn Read + Send + 'a>;

/// A profile to add, in any encoding.
pub struct Input<'a> {
    label: Label,
    source: Source<'a>,
}

enum Source<'a> {
    File(PathBuf),
    Reader(Reader<'a>),
    /// A list or a folder could not be read.
    Unlisted(Error),
}

impl GccVersion {
    /// That of the first file of `list`, if it is an AutoFDO file.
    pub fn of_first_input(list: &InputList) -> Option<Self> {
        // Reading a pipe would take the data from the merge.
        let first = list
            .files()
            .next()?
            .ok()
            .filter(|input| input.path.is_file())?;
        let mut head = [0; 8];
        File::open(first.path).ok()?.read_exact(&mut head).ok()?;
        Self::of_file(&head)
    }
}

impl<'a> Input<'a> {
    fn new(name: Option<PathBuf>, source: Source<'a>) -> Self {
        let label = Label {
            name,
            weight: 1,
            is_required: matches!(source, Source::Unlisted(_)),
        };
        Self { label, source }
    }

    /// The file at `path`, which is opened when its turn comes.
    pub fn file(path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        Self::new(Some(path.clone()), Source::File(path))
    }

    /// A stream, or bytes in memory.
    pub fn reader(reader: impl Read + Send + 'a) -> Self {
        Self::new(None, Source::Reader(Box::new(reader)))
    }

    /// The files of `list` with their weights, where `-` is standard input. A list or a folder that
    /// cannot be read stops the merge.
    pub fn from_list(list: &'a InputList) -> impl Iterator<Item = Self> + Send {
        list.files().map(|listed| match listed {
            Ok(file) if file.path.as_os_str() == "-" => Self::reader(io::stdin())
                .name(file.path)
                .weight(file.weight),
            Ok(file) => Self::file(file.path).weight(file.weight),
            Err(error) => Self::new(None, Source::Unlisted(error.into())),
        })
    }

    /// Multiplies its counts by `weight`.
    #[must_use]
    pub fn weight(mut self, weight: u64) -> Self {
        self.label.weight = weight;
        self
    }

    /// Sets what errors and warnings call it.
    #[must_use]
    pub fn name(mut self, name: impl Into<PathBuf>) -> Self {
        self.label.name = Some(name.into());
        self
    }

    /// Splits it into its bytes, with any byte-order mark dealt with, and the rest.
    pub(super) fn open(self) -> (Label, Result<Reader<'a>>) {
        let reader: Result<Reader<'a>> = match self.source {
            Source::File(path) => open_file(&path),
            Source::Reader(reader) => Ok(reader),
            Source::Unlisted(error) => Err(error),
        };
        match reader {
            Ok(reader) => (self.label, Ok(Box::new(pgokit_parse::text::decode(reader)))),
            Err(error) => (self.label, Err(error)),
        }
    }
}

fn open_file<'a>(path: &Path) -> Result<Reader<'a>> {
    Ok(Box::new(pgokit_fs::open(path)?))
}

impl fmt::Debug for Input<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Input")
            .field("name", &self.label.name)
            .field("weight", &self.label.weight)
            .finish_non_exhaustive()
    }
}

/// An [`Input`] without its bytes.
pub(super) struct Label {
    /// What errors and warnings call it.
    pub(super) name: Option<PathBuf>,
    pub(super) weight: u64,
    /// Whether a failure stops the merge in any mode.
    pub(super) is_required: bool,
}
