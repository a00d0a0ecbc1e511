//! Zip files, read within limits.

use std::io::{Read, Seek, SeekFrom};

use zip::{CompressionMethod, ZipArchive};

use crate::error::{Error, ErrorKind};

/// An APK, app bundle, AAR or any other zip.
#[derive(Debug)]
pub struct Archive<R> {
    zip: ZipArchive<R>,
    size: usize,
}

impl<R: Read + Seek> Archive<R> {
    /// Reads the list of entries.
    pub fn new(mut reader: R) -> Result<Self, Error> {
        let size = reader.seek(SeekFrom::End(0))?;
        let zip = ZipArchive::new(reader).map_err(|error| ErrorKind::Zip(error.to_string()))?;
        Ok(Self {
            zip,
            size: usize::try_from(size).unwrap_or(usize::MAX),
        })
    }

    /// The size of the whole file.
    pub fn size(&self) -> usize {
        self.size
    }

    /// Whether there is an entry called `name`.
    pub fn contains(&self, name: &str) -> bool {
        self.zip.index_for_name(name).is_some()
    }

    /// Whether `name` is there and not compressed.
    pub fn is_stored(&self, name: &str) -> bool {
        let entry = self
            .zip
            .index_for_name(name)
            .and_then(|index| self.zip.by_index_data(index).ok());
        entry.is_some_and(|entry| entry.compression() == CompressionMethod::Stored)
    }

    /// The contents of an entry of at most `limit` bytes, checked against its CRC-32.
    pub fn read(&mut self, name: &str, limit: usize) -> Result<Vec<u8>, Error> {
        let mut bytes = Vec::new();
        self.open(name, limit)?
            .read_to_end(&mut bytes)
            .map_err(|error| ErrorKind::Zip(format!("{name}: {error}")))?;
        Ok(bytes)
    }

    pub(crate) fn open(&mut self, name: &str, limit: usize) -> Result<impl Read, Error> {
        let entry = self
            .zip
            .by_name(name)
            .map_err(|error| ErrorKind::Zip(format!("{name}: {error}")))?;
        let size = entry.size();
        if size > limit as u64 {
            return Err(Error::limit(name, limit));
        }
        Ok(Exact { entry, left: size })
    }

    /// The names of the entries.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.zip
            .file_names_raw()
            .filter_map(|name| str::from_utf8(name).ok())
    }
}

/// Refuses an entry that inflates to more than it claims.
struct Exact<R> {
    entry: R,
    left: u64,
}

impl<R: Read> Read for Exact<R> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let read = self.entry.read(buffer)?;
        let left = self.left.checked_sub(read as u64);
        self.left = left.ok_or_else(|| {
            std::io::Error::other("it inflates past the limit of its stated size")
        })?;
        Ok(read)
    }
}
