//! The binary formats. All are little-endian and unaligned, and start with a magic word, three
//! digits and NUL.
//!
//! | Version | Layout | Module |
//! |---|---|---|
//! | 001 | plain lists of indices | [`v001`] |
//! | 005, 009, 010, 012 | a head and a block of data for each dex | [`lines`] |
//! | 015, 016 | a table of sections | [`sections`] |
//! | metadata 001, 002 | class definitions for each dex | [`profm`] |

mod bitmaps;
pub(crate) mod budget;
pub(crate) mod decoder;
pub(crate) mod header;
mod indices;
mod lines;
pub(crate) mod profile;
pub(crate) mod profm;
mod put;
mod region;
mod sections;
mod v001;
