//! `@file` arguments, which stand for the words in that file.

use std::collections::{HashSet, VecDeque};
use std::ffi::OsString;

use bstr::ByteSlice;

use crate::diagnostics::input_error;
use crate::input::read_text;

/// How much more text may be expanded again than once. It stops response files that name
/// themselves, or each other many times over.
const MAX_REPEATED_BYTES: usize = 16 << 10;

/// How a response file is split into words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quoting {
    /// As LLVM's `TokenizeGNUCommandLine`: both kinds of quote, backslash escapes, no comments.
    Gnu,
    /// As System.CommandLine's `ExpandResponseFile`: double quotes within a line, and lines that
    /// start with `#` are comments.
    DotNet,
}

/// The expansion of one command line.
pub(crate) struct ResponseFiles {
    quoting: Quoting,
    seen: HashSet<Vec<u8>>,
    repeat_allowance: usize,
}

impl ResponseFiles {
    pub(crate) fn new(quoting: Quoting) -> Self {
        Self {
            quoting,
            seen: HashSet::new(),
            repeat_allowance: MAX_REPEATED_BYTES,
        }
    }

    /// Expands all of `args` but the program's name and what follows `--`.
    pub(crate) fn expand_all(mut self, args: Vec<OsString>) -> anyhow::Result<Vec<OsString>> {
        let mut pending = VecDeque::from(args);
        let mut done: Vec<OsString> = pending.pop_front().into_iter().collect();
        while let Some(arg) = self.next_argument(&mut pending)? {
            let is_last = arg == "--";
            done.push(arg);
            if is_last {
                break;
            }
        }
        done.extend(pending);
        Ok(done)
    }

    /// Takes the next argument that is no response file, expanding those that come before it.
    pub(crate) fn next_argument(
        &mut self,
        pending: &mut VecDeque<OsString>,
    ) -> anyhow::Result<Option<OsString>> {
        while let Some(arg) = pending.pop_front() {
            let Some(name) = arg.as_encoded_bytes().strip_prefix(b"@") else {
                return Ok(Some(arg));
            };
            let path = name.to_path_lossy();
            // As in LLVM, `@name` stays an ordinary argument if there is no such file.
            if !path.exists() {
                return Ok(Some(arg));
            }
            let text = read_text(&path)?;
            if self.seen.insert(text.clone()) {
                self.repeat_allowance += text.len();
            } else if text.len() <= self.repeat_allowance {
                self.repeat_allowance -= text.len();
            } else {
                let cause = format!(
                    "past the limit of {MAX_REPEATED_BYTES} bytes of response files that are read again; does one name itself?"
                );
                return Err(input_error(&path, None, cause));
            }
            for word in self.words(&text).into_iter().rev() {
                pending.push_front(word.to_os_str_lossy().into_owned());
            }
        }
        Ok(None)
    }

    fn words(&self, text: &[u8]) -> Vec<Vec<u8>> {
        match self.quoting {
            // On Windows a backslash separates the parts of a path.
            Quoting::Gnu => split_words(text, b"\"'", cfg!(not(windows))),
            Quoting::DotNet => pgokit_parse::text::lines(text)
                .filter(|(_, line)| !line.trim_ascii_start().starts_with(b"#"))
                .flat_map(|(_, line)| split_words(line, b"\"", false))
                .collect(),
        }
    }
}

/// Splits at white space outside `quotes`.
fn split_words(text: &[u8], quotes: &[u8], backslash_escapes: bool) -> Vec<Vec<u8>> {
    let mut words = Vec::new();
    let mut word: Option<Vec<u8>> = None;
    let mut open_quote = None;
    let mut bytes = text.iter().copied();
    while let Some(byte) = bytes.next() {
        if byte == b'\\' && backslash_escapes {
            let escaped = bytes.next().unwrap_or(byte);
            word.get_or_insert_default().push(escaped);
        } else if open_quote == Some(byte) {
            open_quote = None;
        } else if open_quote.is_none() && quotes.contains(&byte) {
            // An empty pair of quotes is a word too.
            word.get_or_insert_default();
            open_quote = Some(byte);
        } else if open_quote.is_none() && byte.is_ascii_whitespace() {
            words.extend(word.take());
        } else {
            word.get_or_insert_default().push(byte);
        }
    }
    words.extend(word);
    words
}

/// Replaces each `@file` among `args`, whose first is the program's name.
pub fn expand_response_files(args: Vec<OsString>) -> anyhow::Result<Vec<OsString>> {
    ResponseFiles::new(Quoting::Gnu).expand_all(args)
}
