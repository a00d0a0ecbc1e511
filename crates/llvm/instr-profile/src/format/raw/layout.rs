//! What all runs of one program have in common.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::{HashMap, HashMapExt};

use super::addresses::FunctionAddresses;
use super::header::{Dimensions, Sections, Start};
use crate::error::{Error, Result};
use crate::format::bytes::Bytes;
use crate::format::names::{for_each_name, name_set};
use crate::limits::Limits;
use crate::model::kind::Kind;
use crate::model::record::Shape;

/// Marks a counter that belongs to no function, or to one of the `overlapping`.
pub(super) const NO_OWNER: u32 = u32::MAX;

/// The bytes of the first record that tell most programs apart.
const KEY_AND_HASH: usize = 16;

/// A function as the program describes it.
#[derive(Clone, Debug)]
pub(crate) struct Described {
    pub(crate) key: u64,
    pub(crate) hash: u64,
    /// In bytes from the start of the section.
    pub(crate) counter_offset: u64,
    /// With those that hold a timestamp.
    pub(crate) counters: usize,
    pub(crate) bitmap_offset: u64,
    pub(crate) bitmap_bytes: usize,
    pub(crate) sites: [usize; 3],
}

/// Names by key.
pub(crate) type NameMap = HashMap<u64, Option<Arc<[u8]>>>;

/// The names of `functions`, from a section that may hold many others.
pub(crate) fn find_names(
    functions: &[Described],
    section: &Bytes<'_>,
    limits: &Limits,
) -> Result<NameMap> {
    let mut names = NameMap::with_capacity(functions.len());
    names.extend(functions.iter().map(|function| (function.key, None)));
    for_each_name(section, limits, &mut |name| {
        if let Some(place @ None) = names.get_mut(&pgokit_symbol::guid(name)) {
            *place = Some(name.into());
        }
    })?;
    Ok(names)
}

/// A function whose counters and bitmap are known to lie within their sections.
#[derive(Debug)]
pub(crate) struct Function {
    pub(crate) name: Arc<[u8]>,
    pub(crate) key: u64,
    pub(crate) hash: u64,
    pub(crate) shape: Shape,
    /// The index of its first count, which in a temporal profile follows 8 bytes of timestamp.
    pub(super) first_counter: usize,
    pub(super) bitmap_start: usize,
}

/// The records and names of a program, decoded.
#[derive(Debug)]
pub(crate) struct Layout {
    pub(crate) dimensions: Dimensions,
    pub(crate) functions: Vec<Function>,
    pub(crate) vtable_names: BTreeSet<Arc<[u8]>>,
    /// For each counter, the index of its function.
    pub(super) owners: Vec<u32>,
    /// The functions that share counters with an earlier one, as repeated records may.
    pub(super) overlapping: Vec<u32>,
    pub(super) with_bitmap: Vec<u32>,
    /// The functions that have value sites, each with how many of each kind.
    pub(super) with_sites: Vec<(u32, [usize; 3])>,
    pub(super) addresses: FunctionAddresses,
    /// The sections that it was decoded from.
    source: Source,
}

#[derive(Debug)]
struct Source {
    records: Vec<u8>,
    names: Vec<u8>,
    vtable_names: Vec<u8>,
    counter_delta: u64,
    bitmap_delta: u64,
    /// Without records, these are all that tells programs apart.
    binary_ids: Vec<Vec<u8>>,
}

impl Layout {
    /// The layout that the file's own records describe.
    pub(super) fn decode(sections: &Sections<'_>, limits: &Limits) -> Result<Self> {
        let format = sections.dimensions.format;
        let mut functions = Vec::with_capacity(sections.records.rest().len() / format.size());
        for (index, record) in sections
            .records
            .rest()
            .chunks_exact(format.size())
            .enumerate()
        {
            let record = format.decode(record);
            // The deltas are from the first record, and a relative pointer is from its own.
            let own_offset = if format.has_relative_pointers() {
                index * format.size()
            } else {
                0
            };
            let offset = |pointer: u64, delta| {
                format.wrapped(pointer.wrapping_sub(delta).wrapping_add(own_offset as u64))
            };
            functions.push(Described {
                key: record.key,
                hash: record.hash,
                counter_offset: offset(record.counter_pointer, sections.counter_delta),
                counters: record.counters,
                bitmap_offset: offset(record.bitmap_pointer, sections.bitmap_delta),
                bitmap_bytes: record.bitmap_bytes,
                sites: record.sites,
            });
        }
        let names = find_names(&functions, &sections.names, limits)?;
        Self::new(sections, &functions, &names, limits).map_err(|(index, error)| {
            error.at_offset(sections.records.offset() + (index * format.size()) as u64)
        })
    }

    /// Checks `described` against the sections. An error comes with the index of the function.
    pub(super) fn new(
        sections: &Sections<'_>,
        described: &[Described],
        names: &NameMap,
        limits: &Limits,
    ) -> Result<Self, (usize, Error)> {
        let dimensions = sections.dimensions;
        let mut layout = Self {
            dimensions,
            functions: Vec::with_capacity(described.len()),
            vtable_names: name_set(&sections.vtable_names, limits).map_err(|error| (0, error))?,
            owners: vec![NO_OWNER; dimensions.counters],
            overlapping: Vec::new(),
            with_bitmap: Vec::new(),
            with_sites: Vec::new(),
            addresses: FunctionAddresses::default(),
            source: Source {
                records: sections.records.rest().to_vec(),
                names: sections.names.rest().to_vec(),
                vtable_names: sections.vtable_names.rest().to_vec(),
                counter_delta: sections.counter_delta,
                bitmap_delta: sections.bitmap_delta,
                binary_ids: sections.binary_ids.clone(),
            },
        };
        let items = dimensions.counters + dimensions.bitmap_bytes;
        let mut allowance = items.saturating_mul(limits.records_per_counter);
        for (index, described) in described.iter().enumerate() {
            let function = locate(described, names, &dimensions).map_err(|error| (index, error))?;
            let Some(left) = allowance.checked_sub(described.counters + described.bitmap_bytes)
            else {
                return Err((
                    index,
                    Error::limit(limits.records_per_counter, "records for each counter"),
                ));
            };
            allowance = left;
            layout.push(function);
        }
        if layout.has_call_sites() {
            layout.addresses = FunctionAddresses::of(layout.records(), sections);
        }
        Ok(layout)
    }

    fn push(&mut self, function: Function) {
        let index = self.functions.len() as u32;
        let owners = &mut self.owners[function.first_counter..][..function.shape.counters];
        if owners.iter().all(|&owner| owner == NO_OWNER) {
            owners.fill(index);
        } else {
            self.overlapping.push(index);
        }
        if function.shape.bitmap_bytes > 0 {
            self.with_bitmap.push(index);
        }
        if function.shape.sites != [0; 3] {
            self.with_sites.push((index, function.shape.sites));
        }
        self.functions.push(function);
    }

    pub(super) fn has_call_sites(&self) -> bool {
        self.with_sites.iter().any(|(_, [calls, ..])| *calls > 0)
    }

    /// The section of records that it was decoded from.
    pub(super) fn records(&self) -> &[u8] {
        &self.source.records
    }

    /// The section of names that it was decoded from.
    pub(super) fn names(&self) -> &[u8] {
        &self.source.names
    }

    /// About how much memory it takes.
    pub(super) fn size(&self) -> usize {
        /// Names take about this many times more room than their compressed section.
        const NAME_INFLATION: usize = 8;
        size_of_val(&self.functions[..])
            + size_of_val(&self.owners[..])
            + self.source.records.len()
            + self.source.names.len() * NAME_INFLATION
            + size_of::<Self>()
    }

    /// A quick test that every run of the same program passes.
    pub(super) fn may_match(&self, sections: &Sections<'_>) -> bool {
        let records = sections.records.rest();
        self.dimensions == sections.dimensions
            && self.source.records.len() == records.len()
            && self.source.names.len() == sections.names.rest().len()
            && self.source.records.get(..KEY_AND_HASH) == records.get(..KEY_AND_HASH)
    }

    /// The same, for a profile of which only the start and the first of `records` are at hand.
    /// Records with absolute pointers can only be compared whole.
    pub(super) fn may_start_with(&self, start: &Start, records: &[u8]) -> bool {
        self.dimensions == start.dimensions
            && self.dimensions.format.has_relative_pointers()
            && self.records().len() as u64 == start.record_bytes()
            && self.names().len() as u64 == start.name_bytes()
            && self
                .records()
                .get(..KEY_AND_HASH)
                .is_some_and(|first| records.starts_with(first))
    }

    /// [`matches`](Self::matches) for a condensed profile, whose records and names did match.
    pub(super) fn matches_condensed(&self, sections: &Sections<'_>) -> bool {
        self.source.vtable_names == sections.vtable_names.rest() && self.has_same_deltas(sections)
    }

    /// Whether two runs of records are equal but for the addresses in them.
    pub(super) fn differ_only_by_run(&self, ours: &[u8], theirs: &[u8]) -> bool {
        let mask = self.dimensions.format.constant_bits(self.uses_bitmaps());
        are_equal_where(&mask, ours, theirs)
    }

    fn uses_bitmaps(&self) -> bool {
        self.dimensions.format.has_bitmaps() && !self.with_bitmap.is_empty()
    }

    fn has_same_deltas(&self, sections: &Sections<'_>) -> bool {
        self.source.counter_delta == sections.counter_delta
            && (!self.uses_bitmaps() || self.source.bitmap_delta == sections.bitmap_delta)
    }

    /// Whether decoding `sections` would give this layout, but for the addresses.
    pub(super) fn matches(&self, sections: &Sections<'_>) -> bool {
        let source = &self.source;
        self.may_match(sections)
            && (!source.records.is_empty() || source.binary_ids == sections.binary_ids)
            && source.names == sections.names.rest()
            && source.vtable_names == sections.vtable_names.rest()
            && self.has_same_records(sections)
    }

    fn has_same_records(&self, sections: &Sections<'_>) -> bool {
        let source = &self.source;
        let format = self.dimensions.format;
        let records = sections.records.rest();
        if records.is_empty() {
            return true;
        }
        if !self.differ_only_by_run(&source.records, records) {
            return false;
        }
        if format.has_relative_pointers() {
            return self.has_same_deltas(sections);
        }
        let slide = sections.counter_delta.wrapping_sub(source.counter_delta);
        let mut pairs = source
            .records
            .chunks(format.size())
            .zip(records.chunks(format.size()));
        pairs.all(|(ours, theirs)| {
            format.wrapped(format.counter_pointer(ours).wrapping_add(slide))
                == format.counter_pointer(theirs)
        })
    }
}

/// Whether `a` and `b` agree in the bits of `mask`, which repeats.
fn are_equal_where(mask: &[u8], a: &[u8], b: &[u8]) -> bool {
    // Over a long block the loop is vectorised, whatever the size of a record.
    let mask = mask.repeat(32);
    let mut difference = 0;
    for (a, b) in a.chunks(mask.len()).zip(b.chunks(mask.len())) {
        for ((a, b), mask) in a.iter().zip(b).zip(&mask) {
            difference |= (a ^ b) & mask;
        }
    }
    difference == 0
}

fn locate(function: &Described, names: &NameMap, dimensions: &Dimensions) -> Result<Function> {
    let misfit = |what: &str| {
        Error::malformed(format!(
            "a record {what}; the file is damaged, or the program was linked from objects of two LLVM versions"
        ))
    };
    let Some(Some(name)) = names.get(&function.key) else {
        return Err(misfit("has no name"));
    };
    let counter_size = dimensions.counter_size() as u64;
    let timestamp_len = if dimensions.kind().contains(Kind::TEMPORAL) {
        8 / counter_size as usize
    } else {
        0
    };
    let fits =
        |start: u64, len: usize, section: usize| start.saturating_add(len as u64) <= section as u64;
    let start = function.counter_offset / counter_size;
    if function.counters <= timestamp_len {
        return Err(misfit("has no counters"));
    }
    if !function.counter_offset.is_multiple_of(counter_size)
        || !fits(start, function.counters, dimensions.counters)
    {
        return Err(misfit("points outside the counters"));
    }
    let has_bitmap = function.bitmap_bytes > 0;
    if has_bitmap
        && !fits(
            function.bitmap_offset,
            function.bitmap_bytes,
            dimensions.bitmap_bytes,
        )
    {
        return Err(misfit("points outside the bitmap"));
    }
    Ok(Function {
        name: name.clone(),
        key: function.key,
        hash: function.hash,
        shape: Shape {
            counters: function.counters - timestamp_len,
            is_pseudo: false,
            bitmap_bytes: function.bitmap_bytes,
            sites: function.sites,
        },
        first_counter: start as usize + timestamp_len,
        bitmap_start: function.bitmap_offset as usize,
    })
}
