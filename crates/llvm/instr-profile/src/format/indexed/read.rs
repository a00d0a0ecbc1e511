//! Reading an indexed file from front to back, as LLVM's `IndexedInstrProfReader` iterates it.

use std::sync::Arc;

use super::layout::{MAGIC, Offsets};
use crate::error::{Error, Result};
use crate::format::bytes::Bytes;
use crate::format::names::name_set;
use crate::format::values::read_values;
use crate::limits::Limits;
use crate::model::kind::Kind;
use crate::model::profile::{Profile, Trace};
use crate::model::record::Record;
use crate::model::version::IndexVersion;

pub(crate) fn read(file: &[u8], limits: &Limits) -> Result<Profile> {
    let mut bytes = Bytes::new(file, "header");
    bytes.take(MAGIC.len() as u64)?;
    let word = bytes.u64()?;
    let Some(version) = IndexVersion::new(word as u32) else {
        return Err(Error::unsupported(format!(
            "indexed profile version {} is not supported; versions {} to {} are",
            word as u32,
            IndexVersion::OLDEST.number(),
            IndexVersion::NEWEST.number()
        )));
    };
    if word & Kind::HEAP_BIT != 0 {
        return Err(Error::heap_profile());
    }
    // An unused field, and the kind of hash, which is always MD5.
    bytes.take(16)?;
    let mut offsets = Offsets::default();
    for field in offsets.fields(version) {
        *field = bytes.u64()?;
    }
    let mut profile = Profile {
        kind: Kind::of_version_word(word),
        version_word: version.number().into(),
        source_version: Some(version),
        ..Profile::default()
    };
    skip_summary(&mut bytes)?;
    if profile.kind.contains(Kind::CONTEXT_SENSITIVE) {
        skip_summary(&mut bytes)?;
    }

    let part_at = |offset: u64, part| {
        let mut bytes = Bytes::new(file, part);
        bytes.take(offset).map(|_| bytes)
    };
    let mut table = part_at(offsets.buckets, "hash table")?;
    let buckets = table.u64()?;
    let names = table.u64()?;
    table.take(buckets.saturating_mul(8))?;
    let chains = bytes.section(offsets.buckets.saturating_sub(bytes.offset()), "records")?;
    read_chains(chains, names, version, &mut profile.records)?;
    if profile.records.is_empty() {
        profile.kind = profile.kind.without(Kind::FRONT_END);
    }

    if offsets.binary_ids != 0 {
        let mut bytes = part_at(offsets.binary_ids, "binary ids")?;
        let len = bytes.u64()?;
        profile.binary_ids = bytes.section(len, "binary ids")?.binary_ids()?;
    }
    if offsets.vtable_names != 0 {
        let mut bytes = part_at(offsets.vtable_names, "vtable names")?;
        let len = bytes.u64()?;
        profile.vtable_names = name_set(&bytes.section(len, "vtable names")?, limits)?;
        bytes.skip_padding(len)?;
    }
    if offsets.traces != 0 {
        read_traces(
            &mut part_at(offsets.traces, "temporal traces")?,
            &mut profile,
        )?;
    }
    Ok(profile)
}

fn skip_summary(bytes: &mut Bytes<'_>) -> Result<()> {
    bytes.part = "summary";
    let figures = bytes.u64()?;
    let cutoffs = bytes.u64()?;
    bytes.take(figures.saturating_mul(8))?;
    bytes.take(cutoffs.saturating_mul(24)).map(drop)
}

fn read_chains(
    mut bytes: Bytes<'_>,
    names: u64,
    version: IndexVersion,
    records: &mut Vec<Record>,
) -> Result<()> {
    let mut left_in_chain = 0;
    for _ in 0..names {
        if left_in_chain == 0 {
            left_in_chain = bytes.number::<2>()?;
        }
        left_in_chain = left_in_chain.saturating_sub(1);
        let key = bytes.u64()?;
        let name_len = bytes.u64()?;
        let data_len = bytes.u64()?;
        let name: Arc<[u8]> = bytes.take(name_len)?.into();
        if key != pgokit_symbol::guid(&name) {
            return Err(bytes.malformed("a name does not match its key"));
        }
        let mut data = bytes.section(data_len, "records")?;
        while !data.is_empty() {
            let mut record =
                Record::with_key(name.clone(), key, data.u64()?, data.counted_words()?);
            if version >= IndexVersion::BITMAPS {
                record.bitmap = data
                    .counted_words()?
                    .into_iter()
                    .map(|byte| byte as u8)
                    .collect();
            }
            read_values(&mut data, |encoded| {
                let mut values = encoded.values();
                let lengths = encoded.lengths.iter();
                let sites = lengths.map(|&length| values.by_ref().take(length.into()).collect());
                record.set_sites(encoded.kind, sites.collect());
            })?;
            records.push(record);
        }
    }
    Ok(())
}

fn read_traces(bytes: &mut Bytes<'_>, profile: &mut Profile) -> Result<()> {
    let kept = bytes.u64()?;
    profile.traces_seen = bytes.u64()?;
    for _ in 0..kept {
        profile.traces.push(Trace {
            weight: bytes.u64()?,
            keys: bytes.counted_words()?,
        });
    }
    Ok(())
}
