//! Where the text of a listing comes from: a file, or memory.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::error::{InFile, Result};

#[derive(Debug, Clone)]
pub(crate) struct Input {
    /// The file, or for text in memory the name that messages give it.
    pub(crate) path: PathBuf,
    text: Option<Arc<[u8]>>,
}

impl Input {
    pub(crate) fn file(path: PathBuf) -> Self {
        Self { path, text: None }
    }

    pub(crate) fn memory(name: &Path, text: &[u8]) -> Self {
        Self {
            path: name.to_owned(),
            text: Some(text.into()),
        }
    }

    /// False for a pipe.
    pub(crate) fn can_be_reread(&self) -> bool {
        self.text.is_some() || self.path.is_file()
    }

    pub(crate) fn open(&self) -> Result<Source> {
        if let Some(text) = &self.text {
            return Ok(Source {
                reader: Box::new(Cursor::new(Arc::clone(text))),
                remaining: Some(text.len() as u64),
            });
        }
        let file = File::open(&self.path).in_file(&self.path)?;
        let metadata = file.metadata().in_file(&self.path)?;
        Ok(Source {
            reader: Box::new(file),
            remaining: metadata.is_file().then_some(metadata.len()),
        })
    }
}

/// An open input that notices being cut short.
pub(crate) struct Source {
    reader: Box<dyn Read>,
    /// Bytes still to come, unless it is a pipe. Knowing them saves the system call that finds the
    /// end, which is one of five for each file of a tree with one method a file.
    remaining: Option<u64>,
}

impl Source {
    /// Whether both have a known length and those differ. Ask before reading.
    pub(crate) fn differs_in_length(&self, other: &Self) -> bool {
        matches!((self.remaining, other.remaining), (Some(own), Some(other)) if own != other)
    }
}

impl Read for Source {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Some(remaining) = &mut self.remaining else {
            return self.reader.read(buffer);
        };
        let wanted = buffer
            .len()
            .min(usize::try_from(*remaining).unwrap_or(usize::MAX));
        if wanted == 0 {
            return Ok(0);
        }
        let count = self.reader.read(&mut buffer[..wanted])?;
        if count == 0 {
            return Err(cut_short());
        }
        *remaining -= count as u64;
        Ok(count)
    }
}

pub(crate) fn cut_short() -> io::Error {
    io::Error::new(
        io::ErrorKind::UnexpectedEof,
        "the file was cut short while it was being read",
    )
}

/// Reads until `buffer` is full or the input ends.
pub(crate) fn fill(reader: &mut impl Read, buffer: &mut [u8]) -> io::Result<usize> {
    let mut filled = 0;
    while filled < buffer.len() {
        match reader.read(&mut buffer[filled..]) {
            Ok(0) => break,
            Ok(count) => filled += count,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(filled)
}
