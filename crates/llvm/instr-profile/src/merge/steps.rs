//! Whole jobs: merging inputs, and writing any profile.

use std::io::Write;

use super::input::Input;
use super::merger::Merger;
use super::notice::Notice;
use super::options::MergeOptions;
use crate::error::Result;
use crate::format::write::{WriteOptions, write_canonical};
use crate::model::profile::Profile;

/// Adds up `inputs` as `llvm-profdata merge` does. `notify` hears of all that is skipped or dropped.
pub fn merge<'r>(
    inputs: impl IntoIterator<Item = Input<'r>, IntoIter: Send>,
    options: &MergeOptions,
    mut notify: impl FnMut(Notice) + Send,
) -> Result<Profile> {
    let mut merger = Merger::new(options.clone());
    merger.add_all(inputs, &mut notify)?;
    Ok(merger.finish_with(&mut notify))
}

impl Profile {
    /// A copy that has each name and hash once, in order, as a merge of this profile alone gives.
    /// Use a [`Merger`] to hear of repeated records that do not fit each other.
    pub fn merged(&self) -> Self {
        let options = MergeOptions::default()
            .keep_vtable_names(true)
            .max_traces(usize::MAX)
            .max_trace_length(usize::MAX);
        let mut merger = Merger::new(options);
        merger
            .add_profile(self, 1)
            .expect("an empty sum takes a profile of any kind");
        merger.finish()
    }

    /// Writes the profile, or what [`merged`](Self::merged) makes of it if it has records that repeat
    /// or are out of order. `out` need not be buffered or seekable, and gets nothing if the format
    /// cannot hold the profile.
    pub fn write(&self, mut out: impl Write, options: &WriteOptions) -> Result<()> {
        if self.is_canonical() && self.other_names.is_empty() {
            write_canonical(self, &mut out, options)
        } else {
            write_canonical(&self.merged(), &mut out, options)
        }
    }
}
