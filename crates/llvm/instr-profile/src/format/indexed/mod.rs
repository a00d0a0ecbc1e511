//! The indexed format (`.profdata`): little-endian u64s unless said otherwise. `(n)` marks what is
//! there from version *n* on.
//!
//! ```text
//! header:    magic, version and kind, 0, 0, then the offsets of: buckets, heap data (8),
//!            binary ids (9), traces (10), vtable names (12)
//! summary:   6, n, six figures, n × (share, lowest count, counters); twice if context-sensitive
//! chains:    u16 n, n × (key, name length, data length, name, data)
//! data:      for each hash of the name: hash, n, n counts, m (11), m bitmap bytes as a u64 each,
//!            value data
//! buckets:   number of buckets, number of names, the offset of each bucket's chain or 0
//! the rest:  binary ids, vtable names, traces
//! ```

mod label;
pub(super) mod layout;
pub(super) mod read;
pub(super) mod write;
