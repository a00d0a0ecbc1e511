#![doc = include_str!("../README.md")]

mod app;
mod archive;
mod code;
mod dex;
mod error;
mod header;
mod library;
mod limits;
mod mapping;
mod names;
mod tables;
mod usage;

pub use app::{App, AppDex, AppKind};
pub use archive::Archive;
pub use code::{Call, CallKind};
pub use dex::{Class, DefinedMethod, Dex};
pub use error::{Error, ErrorKind};
pub use library::{Library, LibraryClass};
pub use limits::{Limits, ReadOptions};
pub use mapping::model::{CompilerVersion, InlinedMethod, Mapping, MethodOrigin};
pub use names::{Method, decode_name, encode_name, java_type};
pub use pgokit_parse::Position;
pub use usage::Usage;
