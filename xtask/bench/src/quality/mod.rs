//! How good the profiles of `sampleprof record` are.
//!
//! Three jobs follow a profile from the recording to the program's speed, and show where it loses:
//! [`estimates`] scores the counts by address, [`beliefs`] what the compiler makes of them, and
//! [`gain`] times the result. The first two compare with exact counts, so they have no timing noise.
//!
//! `PROGRAMS` and `WAYS` in the environment choose other [programs](programs::chosen) and
//! [ways](way::Way) than a job's own. Builds and recordings are kept from run to run.

pub(crate) mod beliefs;
mod documents;
pub(crate) mod estimates;
mod exact;
pub(crate) mod gain;
pub(crate) mod overhead;
mod programs;
mod scores;
mod training;
mod way;
mod workshop;
