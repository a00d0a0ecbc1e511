//! Version 001, of Android 7. Nothing is compressed, and every listed method is hot.
//!
//! ```text
//! "pro\0" "001\0"   u16 number of entries, and for each:
//!   u16 key length   u16 methods   u16 classes   u32 checksum   key
//!   u16 method ids   u16 positions among the dex's class definitions
//! ```

use pgokit_parse::Cursor;

use super::budget::{SizeLimit, dex_cost};
use super::decoder::{Scratch, expect_end};
use super::indices::{self, Coding};
use super::put::Put;
use super::region::mark_hot;
use crate::error::Result;
use crate::model::bits::Bits;
use crate::model::identity::Fingerprint;
use crate::model::profile::Profile;

pub(super) fn read(
    mut input: Cursor<'_>,
    scratch: &mut Scratch,
    profile: &mut Profile,
) -> Result<()> {
    for _ in 0..input.u16()? {
        let start = input.offset();
        let key_length = input.u16()?;
        let method_count = input.u16()?;
        let class_count = input.u16()?;
        let fingerprint = Fingerprint {
            checksum: input.u32()?,
            ..Fingerprint::default()
        };
        let key = input.bytes(key_length.into())?;
        scratch.meter.charge(dex_cost(key))?;
        let position = profile
            .position(key, fingerprint)
            .map_err(|error| error.near(start))?;
        let entry = &mut profile.entries[position];
        indices::read(
            &mut input,
            method_count,
            Coding::Plain,
            &mut scratch.indices,
        )?;
        mark_hot(entry, scratch)?;
        indices::read(&mut input, class_count, Coding::Plain, &mut scratch.indices)?;
        scratch
            .meter
            .unite(&mut entry.class_defs, Bits::from_list(&scratch.indices))?;
    }
    expect_end(&input)
}

pub(super) fn write(profile: &Profile, limit: SizeLimit, out: &mut Vec<u8>) -> Result<()> {
    out.count(profile.entries.len(), "dex entries")?;
    for (key, entry) in &profile.entries {
        out.count(key.len(), "bytes of key")?;
        out.count(entry.hot().count(), "methods in one dex")?;
        out.count(entry.class_defs.len(), "classes in one dex")?;
        out.u32(entry.fingerprint.checksum);
        out.extend_from_slice(key);
        indices::write(out, entry.hot(), Coding::Plain);
        indices::write(out, entry.class_defs.iter(), Coding::Plain);
    }
    limit.check(out.len() as u64)
}
