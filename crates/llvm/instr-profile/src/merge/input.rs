//! One input of a merge.

use std::fmt;
use std::io::{self, Read};
use std::path::PathBuf;

use pgokit_fs::{InputList, ListedInput};

use crate::error::{Error, Result};
use crate::format::read::{Buffer, Decoded, Decoder};

/// A profile to add, in any encoding.
pub struct Input<'a> {
    name: Option<PathBuf>,
    weight: u64,
    source: Source<'a>,
}

enum Source<'a> {
    File(PathBuf),
    Memory(&'a [u8]),
    Stream(Box<dyn Read + Send + 'a>),
    /// A list or a folder could not be read.
    Unlisted(Error),
}

/// What reading an [`Input`] gave.
pub(super) struct Loaded {
    pub(super) name: Option<PathBuf>,
    pub(super) weight: u64,
    pub(super) bytes: u64,
    pub(super) content: Result<Decoded>,
}

impl<'a> Input<'a> {
    fn new(source: Source<'a>) -> Self {
        Self {
            name: None,
            weight: 1,
            source,
        }
    }

    /// The file at `path`, which is opened when its turn comes.
    pub fn file(path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        Self::new(Source::File(path.clone())).name(path)
    }

    /// A file's bytes.
    pub fn bytes(bytes: &'a [u8]) -> Self {
        Self::new(Source::Memory(bytes))
    }

    /// A stream, which is read to its end.
    pub fn reader(reader: impl Read + Send + 'a) -> Self {
        Self::new(Source::Stream(Box::new(reader)))
    }

    /// The files of `list` with their weights, where `-` is standard input. A list or a folder that
    /// cannot be read stops the merge.
    pub fn from_list(list: &'a InputList) -> impl Iterator<Item = Self> + Send {
        list.files().map(|listed| match listed {
            Ok(listed) => Self::listed(listed),
            Err(error) => Self::new(Source::Unlisted(error.into())),
        })
    }

    fn listed(listed: ListedInput) -> Self {
        let input = match listed.path.to_str() {
            Some("-") => Self::reader(io::stdin()).name("-"),
            _ => Self::file(listed.path),
        };
        input.weight(listed.weight)
    }

    /// Multiplies its counts by `weight`.
    #[must_use]
    pub fn weight(self, weight: u64) -> Self {
        Self { weight, ..self }
    }

    /// Sets what errors and warnings call it.
    #[must_use]
    pub fn name(mut self, name: impl Into<PathBuf>) -> Self {
        self.name = Some(name.into());
        self
    }

    pub(super) fn load(self, decoder: &Decoder, buffer: &mut Buffer) -> Loaded {
        let read = match self.source {
            Source::File(path) => decoder.decode_file(&path, buffer),
            Source::Memory(bytes) => decoder.decode_with_size(bytes),
            Source::Stream(mut reader) => buffer
                .read_stream(&mut reader, &decoder.limits)
                .and_then(|file| decoder.decode_with_size(file)),
            Source::Unlisted(error) => Err(error),
        };
        Loaded {
            name: self.name,
            weight: self.weight,
            bytes: read.as_ref().map_or(0, |(_, size)| *size as u64),
            content: read.and_then(|(decoded, _)| checked(decoded)),
        }
    }
}

fn checked(decoded: Decoded) -> Result<Decoded> {
    if let Decoded::Raw(raw) = &decoded {
        for run in &raw.runs {
            run.check_plausible()?;
        }
    }
    Ok(decoded)
}

impl fmt::Debug for Input<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Input({:?} × {})", self.name, self.weight)
    }
}
