#![doc = include_str!("../README.md")]

mod app;
mod archive;
mod code;
mod dex;
mod error;
mod mapping;
mod names;
mod tables;

pub use app::{App, AppDex, AppKind};
pub use archive::Archive;
pub use code::VirtualCall;
pub use dex::{Class, DefinedMethod, Dex};
pub use error::Error;
pub use mapping::Mapping;
pub use names::{Method, decode_name, encode_name, java_type};

/// The sizes past which input is refused.
pub mod limits {
    /// Bytes in one DEX file.
    pub const DEX_BYTES: usize = 128 << 20;
    /// Bytes in all DEX files of one app.
    pub const APP_BYTES: usize = 512 << 20;
    /// How many times its own size the spelled-out names of a DEX file or mapping may come to.
    pub const NAME_EXPANSION: usize = 64;
    /// How many times larger than its zip an app's code may be, once it is past [`SMALL_APP_BYTES`].
    pub const CODE_EXPANSION: usize = 100;
    /// Bytes of code that a zip of any size may hold.
    pub const SMALL_APP_BYTES: usize = 2 << 20;
    /// How many times the size of an app's file its names may come to, as it spells them and as a
    /// mapping does.
    pub const APP_NAME_EXPANSION: usize = 1024;
    /// Bytes in one line of a mapping.
    pub const MAPPING_LINE_BYTES: usize = 1 << 20;
    /// How many times larger than its app bundle a mapping inside it may be.
    pub const MAPPING_EXPANSION: usize = 100;
}
