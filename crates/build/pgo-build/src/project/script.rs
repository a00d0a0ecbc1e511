//! Writing the small shell scripts that stand between a build system and its compilers.

use std::ffi::OsStr;
use std::fs;
use std::path::Path;

use bstr::ByteSlice;

use crate::error::{InFile, Result};

/// A script's text. It is bytes, since paths need not be UTF-8.
pub(super) struct Script(Vec<u8>);

impl Script {
    pub(super) fn new() -> Self {
        Self(b"#!/bin/sh\n".to_vec())
    }

    /// Appends shell code.
    pub(super) fn code(&mut self, code: &str) -> &mut Self {
        self.0.extend_from_slice(code.as_bytes());
        self
    }

    /// Appends one word, quoted so that the shell passes it on unchanged.
    pub(super) fn word(&mut self, word: impl AsRef<OsStr>) -> &mut Self {
        self.0.push(b'\'');
        self.0
            .extend(word.as_ref().as_encoded_bytes().replace("'", r"'\''"));
        self.0.push(b'\'');
        self
    }

    /// Appends words, each after a space.
    pub(super) fn words(
        &mut self,
        words: impl IntoIterator<Item = impl AsRef<OsStr>>,
    ) -> &mut Self {
        for word in words {
            self.code(" ").word(word);
        }
        self
    }

    /// Appends code that removes the arguments which match the shell `patterns`.
    pub(super) fn drop_arguments(&mut self, patterns: &str) -> &mut Self {
        // Rewriting the list costs the square of its length, so it is first searched.
        self.code(&format!(
            "for arg do case $arg in {patterns})\n\
             \x20 for arg do shift; case $arg in {patterns}) ;; *) set -- \"$@\" \"$arg\";; esac; done; break;;\n\
             esac; done\n"
        ))
    }

    pub(super) fn text(&self) -> &[u8] {
        &self.0
    }

    pub(super) fn install(&self, path: &Path) -> Result<()> {
        fs::write(path, &self.0).in_file(path)?;
        #[cfg(unix)]
        fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o755))
            .in_file(path)?;
        Ok(())
    }
}
