//! One record's value sites, as LLVM's `ValueProfData`. Raw and indexed files share the layout.
//!
//! ```text
//! u32 size in bytes, u32 number of kinds
//! for each kind: u32 kind, u32 sites, for each site a u8 with its number of values, zeros to a
//!                multiple of 8, for each value a u64 value and a u64 count
//! ```

use super::bytes::{Bytes, Endian, push_word};
use crate::error::Result;
use crate::model::record::{Record, ValueCount, ValueKind};

/// The most values that a site can store.
pub(crate) const MAX_VALUES: usize = u8::MAX as usize;

/// The sites of one kind, still encoded.
pub(super) struct EncodedSites<'a> {
    pub(super) kind: ValueKind,
    /// For each site, how many values it has.
    pub(super) lengths: &'a [u8],
    pairs: &'a [[u8; 16]],
    endian: Endian,
}

impl EncodedSites<'_> {
    /// The values of all sites, one site after another.
    #[inline]
    pub(super) fn values(&self) -> impl Iterator<Item = ValueCount> {
        self.pairs.iter().map(|pair| ValueCount {
            value: self.endian.number::<8>(pair),
            count: self.endian.number::<8>(&pair[8..]),
        })
    }
}

/// Reads the value data at `bytes`, and hands the sites of each kind to `visit`.
#[inline]
pub(super) fn read_values(
    bytes: &mut Bytes<'_>,
    mut visit: impl FnMut(EncodedSites<'_>),
) -> Result<()> {
    const HEADER_LEN: u64 = 8;
    let size = bytes.number::<4>()?;
    let kinds = bytes.number::<4>()?;
    if size < HEADER_LEN || size % 8 != 0 || kinds > ValueKind::ALL.len() as u64 {
        return Err(bytes.malformed("the header of a record's value data is damaged"));
    }
    let mut body = bytes.section(size - HEADER_LEN, "value sites")?;
    for _ in 0..kinds {
        let Some(kind) = ValueKind::of_number(body.number::<4>()?) else {
            return Err(body.malformed("a value site is of an unknown kind"));
        };
        let sites = body.number::<4>()?;
        let lengths = body.take(sites)?;
        body.skip_padding(sites)?;
        let values: u64 = lengths.iter().map(|&length| u64::from(length)).sum();
        let (pairs, _) = body.take(16 * values)?.as_chunks();
        visit(EncodedSites {
            kind,
            lengths,
            pairs,
            endian: body.endian,
        });
    }
    Ok(())
}

/// Appends the value data of `record`. Of a site that is too large, the first values are kept.
pub(super) fn push_values(out: &mut Vec<u8>, record: &Record) {
    let start = out.len();
    push_word(out, 0);
    let mut kinds = 0_u32;
    for kind in ValueKind::ALL {
        let sites = record.sites(kind);
        if sites.is_empty() {
            continue;
        }
        kinds += 1;
        out.extend((kind as u32).to_le_bytes());
        out.extend((sites.len() as u32).to_le_bytes());
        out.extend(sites.iter().map(|site| site.len().min(MAX_VALUES) as u8));
        out.resize(out.len() + sites.len().wrapping_neg() % 8, 0);
        for pair in sites.iter().flat_map(|site| site.iter().take(MAX_VALUES)) {
            push_word(out, pair.value);
            push_word(out, pair.count);
        }
    }
    let size = (out.len() - start) as u32;
    out[start..][..4].copy_from_slice(&size.to_le_bytes());
    out[start + 4..][..4].copy_from_slice(&kinds.to_le_bytes());
}
