//! The files that a command line names.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use pgokit_fs::FileKind;

/// The existing files that a program and its arguments may need, which no output may replace: the
/// program as `PATH` finds it, each argument, each value of `NAME=VALUE`, and standard input.
///
/// A value that is a profile is not among them. A build that is told to use last round's profile is
/// rightly recorded into the same file.
pub fn files_of_command(command: &[OsString]) -> Vec<PathBuf> {
    let Some(program) = command.first() else {
        return Vec::new();
    };
    let mut files: Vec<PathBuf> = command.iter().map(PathBuf::from).collect();
    files.push("/dev/stdin".into());
    if !program.as_bytes().contains(&b'/') {
        let folders = std::env::var_os("PATH").unwrap_or_default();
        files.extend(std::env::split_paths(&folders).map(|folder| folder.join(program)));
    }
    for argument in command {
        let bytes = argument.as_bytes();
        let value = bytes
            .split_once_str("=")
            .map(|(_, value)| value)
            .or(bytes.strip_prefix(b"@"));
        if let Some(value) = value.map(|value| Path::new(OsStr::from_bytes(value)))
            && FileKind::of_file(value) != Some(FileKind::SampleProfile)
        {
            files.push(value.to_owned());
        }
    }
    files.retain(|file| file.is_file());
    files
}
