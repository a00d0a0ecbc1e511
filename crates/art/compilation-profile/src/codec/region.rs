//! The hot methods of one dex with their inline caches, as every version from 005 stores them.
//!
//! Each method is a u16 index and a u16 number of caches. Each cache is a u16 dex pc and a byte:
//! 6 for missing types, 7 for megamorphic, or else the length of a list whose form varies.

use pgokit_parse::Cursor;

use super::{Coding, Meter, Put, Steps, mark_hot};
use crate::error::Result;
use crate::model::Entry;
use crate::model::cache::{Cache, Site};

const MISSING: u8 = 6;
const MEGAMORPHIC: u8 = 7;

/// Reads all of `region`. `read_list` gets a list's length and reads its types.
pub(super) fn read(
    mut region: Cursor<'_>,
    coding: Coding,
    entry: &mut Entry,
    methods: &mut Vec<u16>,
    meter: &mut Meter,
    mut read_list: impl FnMut(&mut Cursor<'_>, u8) -> Result<Cache>,
) -> Result<()> {
    let (start, mut steps) = (region.offset(), Steps::new(coding));
    methods.clear();
    while !region.is_empty() {
        let head = region.u32()?;
        let method = steps
            .next(head as u16)
            .map_err(|error| error.at(region.offset() - 4))?;
        methods.push(method);
        for _ in 0..head >> 16 {
            meter.charge(size_of::<Site>())?;
            let [low, high, kind] = region.array()?;
            let cache = match kind {
                MISSING => Cache::MISSING,
                MEGAMORPHIC => Cache::MEGAMORPHIC,
                length => {
                    read_list(&mut region, length).map_err(|error| error.at(region.offset()))?
                }
            };
            entry
                .sites
                .push(Site::new(method, u16::from_le_bytes([low, high]), cache));
        }
    }
    mark_hot(entry, methods, meter).map_err(|error| error.at(start))
}

/// `write_list` writes a list's length and its types.
pub(super) fn write(
    entry: &Entry,
    coding: Coding,
    mut write_list: impl FnMut(&mut Vec<u8>, Cache) -> Result<()>,
) -> Result<Vec<u8>> {
    let (mut out, mut last) = (Vec::new(), 0);
    for method in entry.hot().map(|method| method as u16) {
        out.u16(method - last);
        last = if coding == Coding::Plain { 0 } else { method };
        let sites = entry.sites.of(method);
        out.count(sites.len(), "inline caches in one method")?;
        for site in sites {
            out.u16(site.pc());
            match site.cache {
                Cache::MISSING => out.push(MISSING),
                Cache::MEGAMORPHIC => out.push(MEGAMORPHIC),
                list => write_list(&mut out, list)?,
            }
        }
    }
    Ok(out)
}
