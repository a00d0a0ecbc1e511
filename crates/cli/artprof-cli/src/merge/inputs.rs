//! The files that a merge is given: named, listed, or found in folders.

use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::{Result, ensure};
use bstr::ByteSlice;
use pgokit_cli::is_standard_stream;

use crate::files::Input;

/// The longest line of a list, which is far more than any system's longest path.
const LINE_LIMIT: u64 = 1 << 16;

/// What lies beside profiles in a folder without being one.
const OTHER_EXTENSIONS: &[&str] = &["profm", "txt", "tsv", "csv", "json", "md", "log", "html"];

type Paths<'a> = Box<dyn Iterator<Item = io::Result<PathBuf>> + Send + 'a>;

pub(super) struct Inputs<'a> {
    named: &'a [PathBuf],
    lists: Vec<Input<'a>>,
    /// How many files in folders the last walk took for something other than a profile.
    pub(super) passed_over: AtomicU64,
}

impl<'a> Inputs<'a> {
    pub(super) fn new(named: &'a [PathBuf], lists: &'a [PathBuf]) -> Result<Self> {
        let lists = lists
            .iter()
            .map(|path| Input::open(path))
            .collect::<Result<_>>()?;
        Ok(Self {
            named,
            lists,
            passed_over: AtomicU64::new(0),
        })
    }

    /// Every file, without holding the lists in memory.
    pub(super) fn paths(&self) -> Paths<'_> {
        self.passed_over.store(0, Ordering::Relaxed);
        let named = self.named.iter().map(|path| {
            Ok(if is_standard_stream(path) {
                "/dev/stdin".into()
            } else {
                path.clone()
            })
        });
        Box::new(
            named
                .chain(self.lists.iter().flat_map(listed))
                .flat_map(|path| -> Paths<'_> {
                    match path {
                        Ok(path) if path.is_dir() => {
                            Box::new(files_below(&path).filter(|found| self.wants(found)))
                        }
                        other => Box::new(std::iter::once(other)),
                    }
                }),
        )
    }

    /// Writes the paths so that [`listed`] reads back exactly those.
    pub(super) fn write_list(&self, out: &mut dyn io::Write) -> Result<()> {
        self.paths().try_for_each(|path| {
            let path = path?;
            let bytes = path.as_os_str().as_encoded_bytes();
            ensure!(
                !bytes.contains(&b'\n'),
                "{path:?} has a line break, which a list cannot hold"
            );
            let is_plain = bytes == bytes.trim_ascii() && !matches!(bytes, [b'#' | b'"', ..]);
            let quote: &[u8] = if is_plain { b"" } else { b"\"" };
            Ok(out.write_all(&[quote, bytes, quote, b"\n"].concat())?)
        })
    }

    fn wants(&self, found: &io::Result<PathBuf>) -> bool {
        let is_other = |path: &Path| {
            path.file_name()
                .is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
                || path.extension().is_some_and(|own| {
                    OTHER_EXTENSIONS
                        .iter()
                        .any(|other| own.eq_ignore_ascii_case(other))
                })
        };
        let is_other = found.as_deref().is_ok_and(is_other);
        self.passed_over
            .fetch_add(is_other.into(), Ordering::Relaxed);
        !is_other
    }
}

/// The files below `folder`, sorted a batch at a time so that memory does not grow with their number.
/// Their order decides only which file a message names, and a tie between two builds.
fn files_below(folder: &Path) -> impl Iterator<Item = io::Result<PathBuf>> + use<> {
    const BATCH: usize = 1 << 15;
    let entries = walkdir::WalkDir::new(folder).follow_links(true).into_iter();
    let mut files = entries.filter_map(|entry| match entry {
        Ok(entry) => entry.file_type().is_file().then(|| Ok(entry.into_path())),
        // A dangling link is one unreadable input, not the end of the walk.
        Err(error) => Some(
            error
                .path()
                .filter(|path| !path.exists())
                .map(Path::to_owned)
                .ok_or_else(|| error.into()),
        ),
    });
    let batches = std::iter::from_fn(move || {
        let mut batch: Vec<io::Result<PathBuf>> = files.by_ref().take(BATCH).collect();
        batch.sort_by(|a, b| {
            a.as_ref()
                .ok()
                .map(|path| path.as_os_str())
                .cmp(&b.as_ref().ok().map(|path| path.as_os_str()))
        });
        (!batch.is_empty()).then_some(batch)
    });
    batches.flatten()
}

/// One path per line. Blank lines, `#` comments, and blanks and quotes around a path are left out.
fn listed<'a>(list: &'a Input<'_>) -> Paths<'a> {
    let mut reader = match list.reader() {
        Ok(reader) => BufReader::new(pgokit_parse::text::decode(reader)),
        Err(error) => return Box::new(std::iter::once(Err(io::Error::other(error)))),
    };
    let (mut line, mut number) = (Vec::new(), 0);
    Box::new(std::iter::from_fn(move || {
        loop {
            line.clear();
            number += 1;
            let fail = |cause: &dyn std::fmt::Display| {
                Some(Err(io::Error::other(format!(
                    "{}:{number}: {cause}",
                    list.path.display()
                ))))
            };
            match reader
                .by_ref()
                .take(LINE_LIMIT)
                .read_until(b'\n', &mut line)
            {
                Ok(0) => return None,
                Ok(_) if line.contains(&0) => return fail(&"this is not a list of paths"),
                Ok(length) if length as u64 == LINE_LIMIT => {
                    return fail(&format_args!(
                        "the line is over the limit of {LINE_LIMIT} bytes"
                    ));
                }
                Ok(_) if line.trim_ascii().contains(&b'\r') => {
                    return fail(&"lines must end in LF or CRLF, not in CR alone");
                }
                Ok(_) => {}
                Err(error) => return fail(&error),
            }
            match line.trim_ascii() {
                [] | [b'#', ..] => {}
                [b'"', path @ .., b'"'] | path => {
                    return Some(Ok(path.to_path_lossy().into_owned()));
                }
            }
        }
    }))
}
