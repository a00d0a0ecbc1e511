//! Adding up any number of profiles, in memory that follows the result.
//!
//! Inputs are cut into jobs (`jobs`), which threads decode at once. The pieces then go, in order,
//! into a table for their own file (`stage`), so that a file that turns out bad leaves no trace,
//! and from there into the running `sum`. `merger` drives that, and `steps` goes on to trim, convert
//! and filter the result.

pub(crate) mod input;
mod jobs;
pub(crate) mod merger;
mod moved_lines;
pub(crate) mod notice;
pub(crate) mod options;
mod stage;
pub(crate) mod steps;
mod sum;
pub(crate) mod versions;
