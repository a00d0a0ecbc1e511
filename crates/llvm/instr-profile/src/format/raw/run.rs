//! What one run of a program counted.

use std::sync::Arc;

use super::addresses::{FunctionAddresses, VtableAddresses};
use super::header::Sections;
use super::layout::{Layout, NO_OWNER};
use crate::error::{Error, ErrorKind, Result};
use crate::format::bytes::Bytes;
use crate::format::values::read_values;
use crate::model::record::{Record, ValueCount, ValueKind};

/// A function's index in the layout, and how many items of a flat list are its own.
type Share = (u32, u32);

/// The counts of a run that are not 0. Functions are given by their index in the layout.
pub(crate) struct Run {
    pub(crate) layout: Arc<Layout>,
    counted: Vec<Share>,
    counts: Vec<u64>,
    marked: Vec<Share>,
    bitmaps: Vec<u8>,
    sites: Vec<SiteId>,
    values: Vec<ValueCount>,
}

/// A value site that has values.
#[derive(Clone, Copy)]
pub(crate) struct SiteId {
    pub(crate) function: u32,
    pub(crate) kind: ValueKind,
    pub(crate) index: u16,
    len: u8,
}

impl Run {
    /// Takes the counts from `sections`, and from the value data at `bytes`.
    pub(super) fn read(
        layout: Arc<Layout>,
        sections: &Sections<'_>,
        bytes: &mut Bytes<'_>,
    ) -> Result<Self> {
        let mut run = Self {
            layout: layout.clone(),
            counted: Vec::new(),
            counts: Vec::new(),
            marked: Vec::new(),
            bitmaps: Vec::new(),
            sites: Vec::new(),
            values: Vec::new(),
        };
        run.take_counts(&layout, sections.counters.rest());
        for &index in &layout.with_bitmap {
            let function = &layout.functions[index as usize];
            let bitmap = &sections.bitmap[function.bitmap_start..][..function.shape.bitmap_bytes];
            if bitmap.iter().any(|&byte| byte != 0) {
                run.marked.push((index, bitmap.len() as u32));
                run.bitmaps.extend_from_slice(bitmap);
            }
        }
        if !layout.with_sites.is_empty() && bytes.is_empty() {
            let part = "value sites, which continuous mode never writes: there, build with `-mllvm -disable-vp`";
            return Err(Error::from(ErrorKind::Truncated(part)).at_offset(bytes.offset()));
        }
        run.take_values(&layout, bytes)?;
        run.replace_addresses(&layout, sections);
        Ok(run)
    }

    fn take_counts(&mut self, layout: &Layout, section: &[u8]) {
        let size = layout.dimensions.counter_size();
        let mut at = 0;
        while let Some(counter) = next_counted(section, size, at) {
            at = match layout.owners[counter] {
                NO_OWNER => counter + 1,
                owner => self.take_function(layout, owner, section),
            };
        }
        for &index in &layout.overlapping {
            self.take_function(layout, index, section);
        }
    }

    /// Takes the counts of one function, and gives the index of the counter after them.
    #[inline]
    fn take_function(&mut self, layout: &Layout, index: u32, section: &[u8]) -> usize {
        let function = &layout.functions[index as usize];
        let range = function.first_counter..function.first_counter + function.shape.counters;
        self.counted.push((index, range.len() as u32));
        if layout.dimensions.counter_size() == 1 {
            let bytes = section[range.clone()].iter();
            self.counts.extend(bytes.map(|&byte| u64::from(byte == 0)));
        } else {
            let endian = layout.dimensions.format.endian;
            let words = section.as_chunks().0[range.clone()].iter();
            self.counts.extend(words.map(|&word| endian.word(word)));
        }
        range.end
    }

    fn take_values(&mut self, layout: &Layout, bytes: &mut Bytes<'_>) -> Result<()> {
        for &(function, expected) in &layout.with_sites {
            let offset = bytes.offset();
            let mut found = [0; 3];
            let mut has_repeats = false;
            read_values(bytes, |encoded| {
                let kind = encoded.kind;
                has_repeats |= found[kind as usize] != 0;
                found[kind as usize] = encoded.lengths.len();
                for (index, &len) in encoded.lengths.iter().enumerate() {
                    if len > 0 {
                        let index = index as u16;
                        self.sites.push(SiteId {
                            function,
                            kind,
                            index,
                            len,
                        });
                    }
                }
                self.values.extend(encoded.values());
            })?;
            if found != expected || has_repeats {
                let cause = "value data does not have the sites that its record states";
                return Err(Error::malformed(cause).at_offset(offset));
            }
        }
        Ok(())
    }

    /// Replaces the addresses of call targets and vtables with keys.
    fn replace_addresses(&mut self, layout: &Layout, sections: &Sections<'_>) {
        let has = |kind| self.sites.iter().any(|site| site.kind == kind);
        let own_addresses;
        let mut functions = &layout.addresses;
        let mut slide = 0;
        if has(ValueKind::CallTarget) {
            match functions.slide_to(sections) {
                Some(found) => slide = found,
                None => {
                    own_addresses = FunctionAddresses::of(layout.records(), sections);
                    functions = &own_addresses;
                }
            }
        }
        let vtable_records = if has(ValueKind::Vtable) {
            sections.vtables
        } else {
            &[]
        };
        let vtables = VtableAddresses::new(vtable_records, layout.dimensions.format);
        let mut values = self.values.iter_mut();
        for site in &self.sites {
            for pair in values.by_ref().take(site.len.into()) {
                pair.value = match site.kind {
                    ValueKind::CallTarget => functions.key(pair.value.wrapping_sub(slide)),
                    ValueKind::Vtable => vtables.key(pair.value),
                    ValueKind::MemorySize => pair.value,
                };
            }
        }
    }

    /// Each function that ran, with its counts.
    pub(crate) fn counts(&self) -> impl Iterator<Item = (usize, &[u64])> {
        shares(&self.counted, &self.counts)
    }

    /// Each function that has a bit set, with its bitmap.
    pub(crate) fn bitmaps(&self) -> impl Iterator<Item = (usize, &[u8])> {
        shares(&self.marked, &self.bitmaps)
    }

    /// Each site that has values, with those.
    pub(crate) fn sites(&self) -> impl Iterator<Item = (SiteId, &[ValueCount])> {
        let mut rest = &self.values[..];
        self.sites.iter().map(move |&site| {
            let (own, after) = rest.split_at(site.len.into());
            rest = after;
            (site, own)
        })
    }

    /// Fails if a counter is past LLVM's `MaxCounterValue`, which only damage explains.
    pub(crate) fn check_plausible(&self) -> Result<()> {
        const MAX_PLAUSIBLE: u64 = 1 << 56;
        if self.counts.iter().fold(0, |all, count| all | count) < MAX_PLAUSIBLE {
            return Ok(());
        }
        for (function, counts) in self.counts() {
            if let Some(count) = counts.iter().find(|&&count| count > MAX_PLAUSIBLE) {
                let name = String::from_utf8_lossy(&self.layout.functions[function].name);
                return Err(Error::malformed(format!(
                    "excessively large counter value suggests corrupted profile data: {count} in {name:.200}"
                )));
            }
        }
        Ok(())
    }

    /// Appends a record for each function.
    pub(super) fn push_records(&self, out: &mut Vec<Record>) {
        let start = out.len();
        for function in &self.layout.functions {
            out.push(Record::zeroed(
                function.name.clone(),
                function.key,
                function.hash,
                &function.shape,
            ));
        }
        let records = &mut out[start..];
        for (function, counts) in self.counts() {
            records[function].counts.copy_from_slice(counts);
        }
        for (function, bitmap) in self.bitmaps() {
            records[function].bitmap.copy_from_slice(bitmap);
        }
        for (site, values) in self.sites() {
            records[site.function as usize].sites_mut(site.kind)[usize::from(site.index)] =
                values.to_vec();
        }
    }
}

fn shares<'a, T>(
    shares: &'a [Share],
    mut items: &'a [T],
) -> impl Iterator<Item = (usize, &'a [T])> {
    shares.iter().map(move |&(function, len)| {
        let (own, after) = items.split_at(len as usize);
        items = after;
        (function as usize, own)
    })
}

/// The index of the first counter from `start` on that has counted something. A counter of one
/// byte is 0 once its block has run.
#[inline]
fn next_counted(section: &[u8], counter_size: usize, start: usize) -> Option<usize> {
    /// Most counters are 0, and a block of this many is tested with a few vector instructions.
    const BLOCK: usize = 8;
    if counter_size == 1 {
        return Some(start + memchr::memchr(0, &section[start..])?);
    }
    let words = &section.as_chunks::<8>().0[start..];
    let (blocks, _) = words.as_chunks::<BLOCK>();
    let is_zero = |block: &&[[u8; 8]; BLOCK]| {
        block
            .iter()
            .fold(0, |all, &word| all | u64::from_ne_bytes(word))
            == 0
    };
    let skipped = BLOCK * blocks.iter().take_while(is_zero).count();
    Some(start + skipped + words[skipped..].iter().position(|&word| word != [0; 8])?)
}
