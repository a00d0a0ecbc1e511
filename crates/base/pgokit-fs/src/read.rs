//! Finding and reading inputs.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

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

/// The bytes of a file, from [`map`].
#[derive(Debug)]
pub struct Contents(Storage);

#[derive(Debug)]
enum Storage {
    Mapped(memmap2::Mmap),
    Read(Vec<u8>),
}

impl std::ops::Deref for Contents {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match &self.0 {
            Storage::Mapped(map) => map,
            Storage::Read(bytes) => bytes,
        }
    }
}

/// Maps a large file for random access. Small files and pipes are read instead.
///
/// Pages that were touched count towards peak memory, and the process is killed if another one
/// truncates a mapped file. So stream whatever can be streamed.
pub fn map(path: &Path) -> io::Result<Contents> {
    const WORTH_MAPPING: u64 = 4 << 20;
    let mut input = open(path)?;
    if input.expected >= WORTH_MAPPING {
        // SAFETY: the map is read-only, and our tools replace files by renaming, never in place.
        #[allow(unsafe_code)]
        return unsafe { memmap2::Mmap::map(&input.file) }
            .map(|map| Contents(Storage::Mapped(map)));
    }
    let mut bytes = Vec::new();
    input.read_to_end(&mut bytes)?;
    Ok(Contents(Storage::Read(bytes)))
}

/// Every file below `folder`, depth first and sorted by name. Links are followed; a loop of
/// links is an error that names it.
pub fn files_below(folder: &Path) -> impl Iterator<Item = io::Result<PathBuf>> + use<> {
    let entries = walkdir::WalkDir::new(folder)
        .follow_links(true)
        .sort_by_file_name();
    entries.into_iter().filter_map(|entry| match entry {
        Ok(entry) => entry.file_type().is_file().then(|| Ok(entry.into_path())),
        Err(error) => Some(Err(error.into())),
    })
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

    #[test]
    fn files_are_listed_in_order_and_read() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::create_dir(folder.path().join("b")).unwrap();
        for name in ["c", "b/x", "a"] {
            std::fs::write(folder.path().join(name), name).unwrap();
        }
        let contents: Vec<_> = files_below(folder.path())
            .map(|path| map(&path.unwrap()).unwrap().to_vec())
            .collect();
        assert_eq!(contents, [&b"a"[..], b"b/x", b"c"]);
    }
}
