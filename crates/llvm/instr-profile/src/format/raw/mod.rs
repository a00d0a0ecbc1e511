//! Raw files (`.profraw`): a dump of a program's counters, in its byte order and pointer width.
//! `(n)` marks what is there from version *n* on.
//!
//! ```text
//! header, binary ids (7), records, gap, counters, gap, bitmap (9), gap, uniform counters (11), gap,
//! names, vtable records (10), vtable names (10), value data
//! ```
//!
//! Each instrumented shared library appends a profile of its own to the same file.
//!
//! The runs of one program differ only in their counters, their value data, and the addresses in
//! their records. So the records and names are decoded once, into a `layout`, and each further file
//! is only compared with that and scanned for counters that are not 0, which gives a `run`.

mod addresses;
pub(crate) mod condensed;
pub(crate) mod header;
pub(crate) mod layout;
pub(crate) mod reader;
pub(crate) mod record_format;
pub(crate) mod run;
