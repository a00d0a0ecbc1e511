//! The hot methods of one dex with their inline caches, as every version from 005 stores them.
//!
//! ```text
//! method   u16 index (from 009 a difference)   u16 number of caches   caches
//! cache    u16 dex pc   u8 6: types are missing
//!                          7: megamorphic
//!                          otherwise the length of a list, whose form depends on the version
//! ```

use pgokit_parse::Cursor;

use super::decoder::Scratch;
use super::indices::{Coding, IndexDecoder};
use super::put::Put;
use crate::error::Result;
use crate::model::bits::Bits;
use crate::model::build::check_method_index;
use crate::model::cache::Cache;
use crate::model::entry::{Entry, HOT_BIT};
use crate::model::sites::Site;

/// ART's `kIsMissingTypesEncoding`.
const MISSING: u8 = 6;
/// ART's `kIsMegamorphicEncoding`.
const MEGAMORPHIC: u8 = 7;

/// Reads all of `region`. `read_list` gets a list's length and reads its types.
pub(super) fn read(
    mut region: Cursor<'_>,
    coding: Coding,
    entry: &mut Entry,
    scratch: &mut Scratch,
    mut read_list: impl FnMut(&mut Cursor<'_>, u8) -> Result<Cache>,
) -> Result<()> {
    let start = region.offset();
    let mut methods = IndexDecoder::new(coding);
    scratch.indices.clear();
    while !region.is_empty() {
        // One read for both fields, since this loop is the hottest of a merge.
        let index_and_count = region.u32()?;
        let method = methods
            .next(index_and_count as u16)
            .map_err(|error| error.near(region.offset() - 4))?;
        scratch.indices.push(method);
        for _ in 0..index_and_count >> 16 {
            scratch.meter.charge(size_of::<Site>())?;
            let [pc @ .., kind] = region.array::<3>()?;
            let cache = match kind {
                MISSING => Cache::MISSING,
                MEGAMORPHIC => Cache::MEGAMORPHIC,
                length => {
                    read_list(&mut region, length).map_err(|error| error.near(region.offset()))?
                }
            };
            entry
                .sites
                .push(Site::new(method, u16::from_le_bytes(pc), cache));
        }
    }
    mark_hot(entry, scratch).map_err(|error| error.near(start))
}

/// Makes the methods in `scratch.indices` hot.
pub(super) fn mark_hot(entry: &mut Entry, scratch: &mut Scratch) -> Result<()> {
    let hot = Bits::from_list(&scratch.indices);
    if let Some(highest) = hot.last() {
        check_method_index(&entry.fingerprint, highest)?;
        scratch.meter.unite(entry.plane_mut(HOT_BIT), hot)?;
    }
    Ok(())
}

/// `write_list` writes a list's length and its types.
pub(super) fn write(
    entry: &Entry,
    coding: Coding,
    mut write_list: impl FnMut(&mut Vec<u8>, Cache) -> Result<()>,
) -> Result<Vec<u8>> {
    let mut out = Vec::new();
    let mut base = 0;
    // Only hot methods have sites, so one walk over both finds each method's.
    let mut all_sites = entry.sites.iter().peekable();
    let mut sites = Vec::new();
    for method in entry.hot().map(|method| method as u16) {
        sites.clear();
        while let Some(site) = all_sites.next_if(|site| site.method() == method) {
            sites.push(site);
        }
        out.u16(method - base);
        if coding != Coding::Plain {
            base = method;
        }
        out.count(sites.len(), "inline caches in one method")?;
        for site in &sites {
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
