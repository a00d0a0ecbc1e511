//! Files that list inputs, one on each line.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use bstr::ByteSlice;

use crate::error::{Error, ErrorKind};

/// Far more than any system's longest path.
const MAX_LINE: usize = 1 << 16;

/// What a line of a list holds. Blank lines, `#` comments, and blanks or double quotes around a
/// path are left out. Lines end in LF, CRLF or CR.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ListSyntax {
    /// A path.
    Paths,
    /// A path or `WEIGHT,PATH`, as for llvm-profdata's `--input-files`.
    Weighted,
}

/// A file or folder to read.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ListedInput {
    /// Where it is; `-` stands for standard input.
    pub path: PathBuf,
    /// How many times it counts.
    pub weight: u64,
}

impl ListedInput {
    /// An input that counts once.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self {
            path: path.into(),
            weight: 1,
        }
    }

    /// Reads `WEIGHT,PATH`.
    pub fn parse_weighted(text: &[u8]) -> Result<Self, Error> {
        let Some((weight, path)) = text.split_once_str(",") else {
            return Err(malformed("expected WEIGHT,FILE"));
        };
        match weight.trim_ascii().to_str_lossy().parse() {
            Ok(weight @ 1..) => Ok(Self {
                path: unquoted_path(path.trim_ascii_start()),
                weight,
            }),
            _ => Err(malformed(format!(
                "the weight {:?} is not a whole number of at least 1",
                weight.as_bstr()
            ))),
        }
    }
}

fn malformed(message: impl Into<String>) -> Error {
    ErrorKind::Malformed(message.into()).into()
}

fn unquoted_path(text: &[u8]) -> PathBuf {
    let ([b'"', path @ .., b'"'] | path) = text;
    path.to_path_lossy().into_owned()
}

/// An open list, which can be read any number of times without being held in memory.
#[derive(Debug)]
pub(crate) struct ListFile {
    pub(crate) path: PathBuf,
    file: Mutex<File>,
    syntax: ListSyntax,
}

impl ListFile {
    pub(crate) fn open(path: &Path, syntax: ListSyntax) -> Result<Self, Error> {
        Ok(Self {
            path: path.to_owned(),
            file: Mutex::new(open_seekable(path).map_err(|error| Error::io(path, error))?),
            syntax,
        })
    }

    /// The entries, up to and including the first error.
    pub(crate) fn entries(&self) -> impl Iterator<Item = Result<ListedInput, Error>> + Send {
        let from_start = FromOffset {
            file: &self.file,
            offset: 0,
        };
        let mut lines = Lines {
            bytes: BufReader::new(pgokit_parse::text::decode(from_start)).bytes(),
            number: 0,
            follows_cr: false,
        };
        let mut has_failed = false;
        std::iter::from_fn(move || {
            if has_failed {
                return None;
            }
            let entry = self.next_entry(&mut lines).transpose()?;
            has_failed = entry.is_err();
            Some(entry.map_err(|error| error.at_line(lines.number).in_file(&self.path)))
        })
    }

    fn next_entry(&self, lines: &mut Lines<impl Read>) -> Result<Option<ListedInput>, Error> {
        while let Some(line) = lines.next_line()? {
            let line = line.trim_ascii();
            if line.is_empty() || line.starts_with(b"#") {
                continue;
            }
            let path = unquoted_path(line);
            // A comma may also be part of a file's name.
            if self.syntax == ListSyntax::Weighted && line.contains(&b',') && !path.exists() {
                return ListedInput::parse_weighted(line).map(Some);
            }
            return Ok(Some(ListedInput::new(path)));
        }
        Ok(None)
    }
}

/// Standard input and pipes can be read only once, so they are copied to an anonymous file.
fn open_seekable(path: &Path) -> io::Result<File> {
    let mut stream: Box<dyn Read> = if path.as_os_str() == "-" {
        Box::new(io::stdin())
    } else if path.is_file() {
        return File::open(path);
    } else {
        Box::new(File::open(path)?)
    };
    let mut copy = tempfile::tempfile()?;
    let mut buffer = vec![0; 1 << 16];
    loop {
        let read = stream.read(&mut buffer)?;
        io::Write::write_all(&mut copy, &buffer[..read])?;
        // Four NULs in a row are no text in any encoding, and the stream may have no end.
        if read == 0 || buffer[..read].contains_str([0; 4]) {
            return Ok(copy);
        }
    }
}

/// Reads a shared file from a position of its own.
struct FromOffset<'a> {
    file: &'a Mutex<File>,
    offset: u64,
}

impl Read for FromOffset<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(self.offset))?;
        let read = file.read(buffer)?;
        self.offset += read as u64;
        Ok(read)
    }
}

struct Lines<R> {
    bytes: io::Bytes<BufReader<R>>,
    /// The number of the line last asked for.
    number: u64,
    follows_cr: bool,
}

impl<R: Read> Lines<R> {
    fn next_line(&mut self) -> Result<Option<Vec<u8>>, Error> {
        self.number += 1;
        let mut line = Vec::new();
        for byte in &mut self.bytes {
            let byte = byte.map_err(ErrorKind::Io)?;
            let follows_cr = std::mem::replace(&mut self.follows_cr, byte == b'\r');
            match byte {
                b'\n' if follows_cr => {}
                b'\n' | b'\r' => return Ok(Some(line)),
                0 => {
                    return Err(malformed(
                        "the line holds a NUL byte; this is no list of files, or is UTF-16 without a byte-order mark",
                    ));
                }
                _ if line.len() == MAX_LINE => {
                    return Err(malformed(format!(
                        "past the limit of {MAX_LINE} bytes in a line"
                    )));
                }
                _ => line.push(byte),
            }
        }
        Ok((!line.is_empty()).then_some(line))
    }
}
