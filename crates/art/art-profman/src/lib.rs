#![doc = include_str!("../README.md")]

mod boot_image;
mod classpath;
mod create;
mod create_caches;
mod dump;
mod error;
mod files;
mod generate;
mod merge;
mod rule_lines;
mod source;

pub use boot_image::{BootImage, BootImageLists, BootImageOptions};
pub use classpath::{Classpath, KeyUpdate};
pub use compilation_profile::{self, Position, Progress};
pub use create::Created;
pub use dex_index;
pub use error::{Error, ErrorKind};
pub use files::{MergedFiles, copy_and_update_keys, merge_files};
pub use generate::TestProfileOptions;
pub use merge::{Force, MergeOptions, MergeOutcome, ProfileKind, ReferenceMerge};
pub use rule_lines::RuleLines;
pub use source::Source;
