#![doc = include_str!("../README.md")]

mod atomic;
mod error;
mod failure;
mod guard;
mod inputs;
mod kind;
mod list_file;
mod lock;
mod os;
mod read;
mod target;
mod temporary;
mod walk;

pub use atomic::{AtomicFile, write_atomic};
pub use error::{Error, ErrorKind};
pub use failure::FailureMode;
pub use guard::{OutputGuard, OutputLocks};
pub use inputs::{InputList, PassedOver};
pub use kind::FileKind;
pub use list_file::{ListSyntax, ListedInput};
pub use lock::{lock, lock_open_file, lock_with};
pub use os::duplicate_descriptor;
pub use read::{Contents, InputFile, map, open, read, read_into};
pub use target::is_same_file;
#[cfg(unix)]
pub use temporary::remove_temporary_files_on_signals;
pub use walk::{EntryKind, FolderEntry, Walk, files_below};
