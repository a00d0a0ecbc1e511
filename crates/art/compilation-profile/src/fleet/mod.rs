//! Merging any number of profiles from devices, some of them damaged or from other builds.
//!
//! Inputs are streamed by the threads of the current rayon pool, with one open on each. The result
//! is the same bytes at any thread count, and the same again when parts of the list go through
//! [`merge_partial`] first.
//!
//! ```
//! use compilation_profile::fleet::{self, Input, MergeOptions};
//! use compilation_profile::{DexId, Flags, Percent, Profile, Version};
//!
//! let dex = DexId::new("base.apk", 0x0a1b_2c3d, 417, 1112);
//! let mut devices = vec![Profile::new(Version::V015); 3];
//! for (own_method, device) in (1..).zip(&mut devices) {
//!     device.add_method(&dex, 0, Flags::HOT)?;
//!     device.add_method(&dex, own_method, Flags::HOT)?;
//! }
//! let inputs: Vec<_> = devices.iter().map(|device| Input::profile("device", device)).collect();
//! let merged = fleet::merge(&inputs, &MergeOptions::new().min_percent(Percent::new(50.0)))?;
//! assert_eq!(merged.profile.unwrap().count_hot_methods(), 1);
//! # Ok::<(), compilation_profile::Error>(())
//! ```

mod census;
mod counts;
mod input;
mod merge;
mod options;
mod partial;
mod pass;
mod skipped;
mod union;

pub use input::{Input, InputIter, Inputs};
pub use merge::{Merged, merge, merge_partial};
pub use options::MergeOptions;
pub use partial::Partial;
pub use pgokit_fs::FailureMode;
pub use skipped::{Cause, Skipped, SkippedInputs};
