//! What the reader and the writer of indexed files share.

use crate::model::version::IndexVersion;

pub(crate) const MAGIC: &[u8] = b"\xfflprofi\x81";

/// Where the parts of a file start; 0 for one that is absent.
#[derive(Default)]
pub(super) struct Offsets {
    pub(super) buckets: u64,
    pub(super) heap: u64,
    pub(super) binary_ids: u64,
    pub(super) traces: u64,
    pub(super) vtable_names: u64,
}

impl Offsets {
    /// The fields that the header of this version has, in order.
    pub(super) fn fields(&mut self, version: IndexVersion) -> impl Iterator<Item = &mut u64> {
        let all = [
            (IndexVersion::OLDEST, &mut self.buckets),
            (IndexVersion::HEAP, &mut self.heap),
            (IndexVersion::BINARY_IDS, &mut self.binary_ids),
            (IndexVersion::TRACES, &mut self.traces),
            (IndexVersion::VTABLES, &mut self.vtable_names),
        ];
        let present = all.into_iter().filter(move |(since, _)| version >= *since);
        present.map(|(_, field)| field)
    }
}
