//! What each compiler is told in each build.

use std::ffi::OsString;
use std::path::Path;

use sample_profgen::pgokit_binary::Producer;
use sample_profgen::{Anchors, Toolchain};

/// The compiler of a project.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Compiler {
    Rustc,
    Clang,
    Gcc,
}

/// What a build is for.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Purpose<'a> {
    /// The build that the user would get.
    Plain,
    /// A build that counts, into files in this folder.
    Instrumented(&'a Path),
    /// The plain build with the debug info that sampling needs.
    Sampled(Anchors),
    /// A build that applies counts: an indexed profile, or for GCC a folder of `.gcda` files.
    UsingCounts(&'a Path),
    /// A build that applies a sample profile.
    UsingSamples(&'a Path, Anchors),
}

impl<'a> Purpose<'a> {
    /// The profile that the build applies.
    pub(crate) fn profile(self) -> Option<&'a Path> {
        match self {
            Self::UsingCounts(path) | Self::UsingSamples(path, _) => Some(path),
            _ => None,
        }
    }

    /// Whether we read the program afterwards, so that it must not be stripped.
    pub(crate) fn needs_symbols(self) -> bool {
        matches!(self, Self::Instrumented(_) | Self::Sampled(_))
    }

    pub(crate) fn uses_debug_info(self) -> bool {
        matches!(self, Self::Sampled(_) | Self::UsingSamples(..))
    }
}

/// The arguments to put around the build system's own.
#[derive(Debug, Default)]
pub(crate) struct Flags {
    /// These give way to the project's, so that a project with full debug info keeps it.
    pub(crate) before: Vec<OsString>,
    pub(crate) after: Vec<OsString>,
}

fn with_path(flag: &str, path: &Path) -> OsString {
    let mut joined = OsString::from(flag);
    joined.push(path);
    joined
}

/// `version` gives the compiler's `--version`, for the flags that depend on it. `root` is the copy
/// of the project that is being built.
pub(crate) fn flags(
    compiler: Compiler,
    purpose: Purpose<'_>,
    root: &Path,
    version: impl FnOnce() -> Producer,
) -> Flags {
    let mut flags = Flags::default();
    let after = match purpose {
        Purpose::Plain => Vec::new(),
        Purpose::Instrumented(folder) => instrumenting(compiler, folder, root),
        Purpose::UsingCounts(profile) => using_counts(compiler, profile, root),
        Purpose::Sampled(anchors) => Toolchain::new(version()).anchors(anchors).recording_args(),
        Purpose::UsingSamples(profile, anchors) => Toolchain::new(version())
            .anchors(anchors)
            .optimizing_args(profile),
    };
    for flag in after {
        let is_debug_level = flag.as_encoded_bytes().starts_with(b"-g");
        if is_debug_level {
            flags.before.push(flag)
        } else {
            flags.after.push(flag)
        }
    }
    if compiler == Compiler::Rustc && purpose.uses_debug_info() {
        flags.before.push("-Cdebuginfo=1".into());
    }
    if compiler == Compiler::Clang && !flags.after.is_empty() {
        // A project that builds with -Werror must not fail for flags that it did not ask for.
        let quiet = ["-Wno-unused-command-line-argument", "-Wno-backend-plugin"];
        flags.after.extend(quiet.map(OsString::from));
    }
    flags
}

/// Each build has a folder of its own, so the folder must not be part of what identifies a function
/// or an object file in the profile.
fn without_folder_in_names(compiler: Compiler, root: &Path) -> Vec<OsString> {
    match compiler {
        Compiler::Rustc => Vec::new(),
        Compiler::Clang => vec![
            "-mllvm".into(),
            "-static-func-full-module-prefix=false".into(),
        ],
        Compiler::Gcc => vec![with_path("-fprofile-prefix-path=", root)],
    }
}

fn instrumenting(compiler: Compiler, folder: &Path, root: &Path) -> Vec<OsString> {
    let flag = match compiler {
        Compiler::Rustc => "-Cprofile-generate=",
        Compiler::Clang | Compiler::Gcc => "-fprofile-generate=",
    };
    let mut flags = vec![with_path(flag, folder)];
    flags.extend(without_folder_in_names(compiler, root));
    flags
}

fn using_counts(compiler: Compiler, profile: &Path, root: &Path) -> Vec<OsString> {
    let (flag, more): (_, &[&str]) = match compiler {
        Compiler::Rustc => ("-Cprofile-use=", &[]),
        Compiler::Clang => (
            "-fprofile-use=",
            &[
                "-Wno-profile-instr-unprofiled",
                "-Wno-profile-instr-out-of-date",
            ],
        ),
        Compiler::Gcc => (
            "-fprofile-use=",
            &[
                // Threads lose updates to the counters, which GCC would otherwise call corruption.
                "-fprofile-correction",
                "-Wno-missing-profile",
                "-Wno-coverage-mismatch",
                // The notes files say which functions the compiler looked up.
                "-ftest-coverage",
            ],
        ),
    };
    let mut flags = vec![with_path(flag, profile)];
    flags.extend(more.iter().map(OsString::from));
    flags.extend(without_folder_in_names(compiler, root));
    flags
}
