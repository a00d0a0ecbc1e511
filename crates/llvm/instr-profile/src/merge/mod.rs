//! Adding up any number of profiles, in memory that follows the result.
//!
//! Threads read and check whole inputs at once. One thread at a time then adds them to the `sum`, in
//! the order of the inputs, so a damaged file leaves no trace and no result depends on timing.

pub(crate) mod input;
pub(crate) mod merger;
pub(crate) mod notice;
pub(crate) mod options;
mod sites;
pub(crate) mod steps;
mod sum;
mod traces;
