//! The text that `perf script` prints.
//!
//! A sample is an optional header (command, process, time, event), then an address or a call
//! stack with one tab-indented frame on each line, then optional branch records. Symbol and file
//! columns may follow an address. A decimal number alone at the start of a line is the repeat
//! count of the next sample.

mod ahead;
mod parser;
mod records;
mod tokens;

pub use ahead::read_ahead;
pub use parser::read;
