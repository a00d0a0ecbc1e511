//! Version 001: a u16 number of dex entries, each with plain lists of methods and class definitions.

use pgokit_parse::Cursor;

use super::{Budget, Coding, Decoder, Put, expect_end, mark_hot, read_indices};
use crate::error::Result;
use crate::model::bits::Bits;
use crate::{Fingerprint, Profile, Version};

pub(super) fn read(
    decoder: &mut Decoder,
    mut input: Cursor<'_>,
    profile: &mut Profile,
) -> Result<()> {
    let Decoder { indices, meter, .. } = decoder;
    for _ in 0..input.u16()? {
        let start = input.offset();
        let (key_length, methods, classes) = (input.u16()?, input.u16()?, input.u16()?);
        let fingerprint = Fingerprint {
            checksum: input.u32()?,
            ..Fingerprint::default()
        };
        let key = input.bytes(key_length.into())?;
        meter.dex(key)?;
        let position = profile
            .position(key, fingerprint)
            .map_err(|error| error.at(start))?;
        let entry = &mut profile.entries[position];
        read_indices(&mut input, methods, Coding::Plain, indices)?;
        mark_hot(entry, indices, meter)?;
        read_indices(&mut input, classes, Coding::Plain, indices)?;
        meter.unite(&mut entry.class_defs, Bits::from_list(indices))?;
    }
    expect_end(&input)
}

pub(super) fn write(profile: &Profile, budget: Budget, out: &mut Vec<u8>) -> Result<()> {
    out.count(profile.entries.len(), "dex entries")?;
    for (key, entry) in &profile.entries {
        out.count(key.len(), "bytes of key")?;
        out.count(entry.hot().count(), "methods in one dex")?;
        out.count(entry.class_defs.len(), "classes in one dex")?;
        out.u32(entry.fingerprint.checksum);
        out.extend_from_slice(key);
        out.indices(entry.hot(), Coding::Plain);
        out.indices(entry.class_defs.iter(), Coding::Plain);
    }
    budget.check(Version::V001, out.len() as u64)
}
