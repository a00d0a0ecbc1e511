//! The compiler flags that `record` advises, from the library that it takes them from.

use std::path::Path;

use sample_profgen::Toolchain;
use sample_profgen::pgokit_binary::{Compiler, Producer};

/// The arguments of the build that applies `profile` or, without one, of the build that is recorded.
pub fn flags_of(toolchain: Toolchain, profile: Option<&Path>) -> Vec<String> {
    let args = match profile {
        Some(profile) => toolchain.optimizing_args(profile),
        None => toolchain.recording_args(),
    };
    args.iter()
        .map(|arg| arg.to_string_lossy().into_owned())
        .collect()
}

fn args(compiler: Compiler, profile: Option<&Path>) -> Vec<String> {
    flags_of(Toolchain::new(Producer::new(compiler, None)), profile)
}

/// clang's flags for the build that is recorded.
pub fn clang_flags() -> Vec<String> {
    [vec!["-O2".to_owned()], args(Compiler::Clang, None)].concat()
}

/// What clang needs besides `-O2` to apply `profile`.
pub fn clang_use_flags(profile: &Path) -> Vec<String> {
    args(Compiler::Clang, Some(profile))
}

/// `RUSTFLAGS` for the build that is recorded.
pub fn rustc_flags() -> Vec<String> {
    args(Compiler::Rustc, None)
}

/// `RUSTFLAGS` for the build that applies `profile`.
pub fn rustc_use_flags(profile: &Path) -> Vec<String> {
    args(Compiler::Rustc, Some(profile))
}
