#![doc = include_str!("../README.md")]

#[cfg(feature = "demangle")]
mod demangle;
#[cfg(feature = "select")]
mod error;
#[cfg(feature = "select")]
mod pattern;
#[cfg(feature = "select")]
mod renames;
mod suffix;

use md5::{Digest, Md5};

#[cfg(feature = "demangle")]
pub use demangle::{demangle, stable_name};
pub use suffix::{Suffix, canonical_name, is_clone, is_split_off_part, source_name};
#[cfg(feature = "select")]
pub use {
    error::{Error, ErrorKind},
    pattern::{NameFilter, Pattern},
    renames::{Rename, parse_renames},
};

/// LLVM's identifier for a function: the first eight bytes of the MD5 of its name (`MD5Hash`).
#[inline]
pub fn guid(name: &[u8]) -> u64 {
    u128::from_le_bytes(Md5::digest(name).into()) as u64
}
