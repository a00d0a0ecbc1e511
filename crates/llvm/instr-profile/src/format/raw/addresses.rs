//! From the addresses in value data to keys, as LLVM's `InstrProfSymtab` maps them.

use std::borrow::Cow;

use foldhash::HashMap;

use super::header::{Sections, vtable_record_size};
use super::record_format::RecordFormat;

/// The functions of one run, by address.
#[derive(Debug, Default)]
pub(super) struct FunctionAddresses {
    keys: HashMap<u64, u64>,
    /// The address in each record, or 0 if it has none.
    by_record: Vec<u64>,
}

impl FunctionAddresses {
    /// The functions of `records` in the run that `sections` are from.
    pub(super) fn of(records: &[u8], sections: &Sections<'_>) -> Self {
        let format = sections.dimensions.format;
        let by_record = addresses_in(sections).into_owned();
        let mut keys = HashMap::default();
        for (record, &address) in records.chunks(format.size()).zip(&by_record) {
            if address != 0 {
                // Of functions that the linker folded into one, LLVM names the lowest key.
                let key = format.endian.number::<8>(record);
                let lowest = keys.entry(address).or_insert(key);
                *lowest = key.min(*lowest);
            }
        }
        Self { keys, by_record }
    }

    /// How much further up the program was loaded in another run, if that is all that differs.
    pub(super) fn slide_to(&self, other: &Sections<'_>) -> Option<u64> {
        let other = addresses_in(other);
        let pairs = || self.by_record.iter().copied().zip(other.iter().copied());
        let first = pairs().find(|&(ours, _)| ours != 0);
        let slide = first.map_or(0, |(ours, theirs)| theirs.wrapping_sub(ours));
        let mut difference = 0;
        for (ours, theirs) in pairs() {
            let expected = if ours == 0 {
                0
            } else {
                ours.wrapping_add(slide)
            };
            difference |= expected ^ theirs;
        }
        (difference == 0).then_some(slide)
    }

    /// The key of the function at `address`, or 0.
    #[inline]
    pub(super) fn key(&self, address: u64) -> u64 {
        self.keys.get(&address).copied().unwrap_or(0)
    }
}

fn addresses_in<'a>(sections: &Sections<'a>) -> Cow<'a, [u64]> {
    match sections.addresses {
        Some(listed) => listed.into(),
        None => addresses(sections.records.rest(), sections.dimensions.format).collect(),
    }
}

/// The function's address in each of `records`.
#[inline]
pub(super) fn addresses(records: &[u8], format: RecordFormat) -> impl Iterator<Item = u64> {
    let offset = format.address_offset();
    let records = records.chunks_exact(format.size());
    records.map(move |record| format.pointer(&record[offset..]))
}

/// The vtables of one run, by address.
pub(super) struct VtableAddresses(Vec<Vtable>);

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Vtable {
    start: u64,
    size: u64,
    key: u64,
}

impl VtableAddresses {
    pub(super) fn new(records: &[u8], format: RecordFormat) -> Self {
        let decode = |record: &[u8]| Vtable {
            key: format.endian.number::<8>(record),
            start: format.pointer(&record[8..]),
            size: format
                .endian
                .number::<4>(&record[8 + format.pointer_size..]),
        };
        let records = records.chunks_exact(vtable_record_size(format)).map(decode);
        let mut vtables: Vec<Vtable> = records.filter(|vtable| vtable.start != 0).collect();
        vtables.sort_unstable();
        Self(vtables)
    }

    /// The key of the vtable that `address` points into, or 0.
    pub(super) fn key(&self, address: u64) -> u64 {
        let after = self.0.partition_point(|vtable| vtable.start <= address);
        match self.0[..after].last() {
            Some(vtable) if address - vtable.start < vtable.size => vtable.key,
            _ => 0,
        }
    }
}
