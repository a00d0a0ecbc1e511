//! Reading inputs.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// A file being read from its start, from [`open`].
#[derive(Debug)]
pub struct InputFile {
    file: File,
    /// How much is still to come of what it held when it was opened.
    expected: u64,
}

/// Opens a file to stream it. If it is cut short meanwhile, reading fails rather than ending early.
pub fn open(path: &Path) -> io::Result<InputFile> {
    let file = File::open(path)?;
    let metadata = file.metadata()?;
    Ok(InputFile {
        file,
        expected: if metadata.is_file() {
            metadata.len()
        } else {
            0
        },
    })
}

impl InputFile {
    /// How many bytes are still to come, or 0 if it is not a regular file.
    pub fn expected_len(&self) -> u64 {
        self.expected
    }
}

impl Read for InputFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.file.read(buffer)?;
        if read == 0 && !buffer.is_empty() && self.expected > 0 {
            return Err(io::Error::new(
                io::ErrorKind::UnexpectedEof,
                "the file was cut short while it was being read",
            ));
        }
        self.expected = self.expected.saturating_sub(read as u64);
        Ok(read)
    }
}

/// Replaces `buffer` with the contents of the file at `path`.
pub fn read_into(path: &Path, buffer: &mut Vec<u8>) -> io::Result<()> {
    buffer.clear();
    let mut file = open(path)?;
    buffer.try_reserve(usize::try_from(file.expected).unwrap_or(usize::MAX))?;
    file.read_to_end(buffer).map(drop)
}

/// The bytes of a file, from [`read`] or [`map`].
#[derive(Debug)]
pub struct Contents(Storage);

#[derive(Debug)]
enum Storage {
    Mapped(memmap2::Mmap),
    Read(Vec<u8>),
}

impl From<Vec<u8>> for Contents {
    fn from(bytes: Vec<u8>) -> Self {
        Self(Storage::Read(bytes))
    }
}

impl std::ops::Deref for Contents {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        match &self.0 {
            Storage::Mapped(map) => map,
            Storage::Read(bytes) => bytes,
        }
    }
}

/// Reads all of a file, for code that takes either this or the result of [`map`].
pub fn read(path: &Path) -> io::Result<Contents> {
    let mut bytes = Vec::new();
    read_into(path, &mut bytes)?;
    Ok(Contents::from(bytes))
}

/// Maps a large file for random access. Small files and pipes are read instead. Pages that were
/// touched count towards peak memory, so stream whatever can be streamed.
///
/// # Safety
///
/// No process may write to the file or truncate it while the result lives: the bytes would change
/// behind a shared reference, or touching them would raise `SIGBUS`. Replacing the file by a
/// rename is harmless.
#[allow(unsafe_code)]
pub unsafe fn map(path: &Path) -> io::Result<Contents> {
    const WORTH_MAPPING: u64 = 4 << 20;
    let mut input = open(path)?;
    if input.expected >= WORTH_MAPPING {
        // SAFETY: the caller promises that the file does not change.
        let map = unsafe { memmap2::Mmap::map(&input.file) }?;
        return Ok(Contents(Storage::Mapped(map)));
    }
    let mut bytes = Vec::new();
    input.read_to_end(&mut bytes)?;
    Ok(Contents::from(bytes))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_shrinks_is_an_error() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, "one\ntwo\n").unwrap();
        let input = open(file.path()).unwrap();
        file.as_file().set_len(4).unwrap();
        assert!(
            io::read_to_string(input)
                .unwrap_err()
                .to_string()
                .contains("cut short")
        );
    }
}
