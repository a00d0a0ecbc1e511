//! Our own format for the result of merging some of the inputs.
//!
//! No LLVM format will do, since a merge decides some things by the order of its inputs: which of
//! two records of different shapes stays, how unknown call targets pair up, and which traces are
//! kept. A partial result leaves those open. Numbers are little-endian u64s, and a list or a string
//! has its length in front.
//!
//! ```text
//! file:   MAGIC, version, inputs read, kind, source version or 0, binary ids, vtable names,
//!         traces seen, n × (priority, weight, keys), n × record
//! record: name, hash, counts, bitmap, 1 if it is a sum of several, for each kind n × site,
//!         n × (kind, site, counts of unknown targets)
//! site:   n × (value, count)
//! ```

use super::bytes::{Bytes, push_counted_words, push_padded_bytes, push_word};
use crate::error::{Error, Result};
use crate::model::kind::Kind;
use crate::model::profile::{Profile, Trace};
use crate::model::record::{Record, Site, ValueCount, ValueKind};
use crate::model::version::IndexVersion;

pub(super) const MAGIC: &[u8] = b"\0pgokit-instr\0\0\0";
const VERSION: u64 = 1;

/// An unfinished merge.
#[derive(Debug, Default)]
pub(crate) struct Partial {
    /// A name and hash has a record for each shape, in the order in which those were met.
    pub(crate) profile: Profile,
    /// One for each record.
    pub(crate) histories: Vec<History>,
    /// One for each trace.
    pub(crate) priorities: Vec<f64>,
    pub(crate) inputs_read: u64,
}

/// What was added to a record, as far as the order matters.
#[derive(Clone, Debug, Default)]
pub(crate) struct History {
    pub(crate) is_sum: bool,
    pub(crate) unknown_targets: Vec<UnknownTargets>,
}

/// The counts of the value 0 that one input had at a site, in its order.
#[derive(Clone, Debug)]
pub(crate) struct UnknownTargets {
    pub(crate) kind: ValueKind,
    pub(crate) site: usize,
    pub(crate) counts: Vec<u64>,
}

pub(crate) fn encode(partial: &Partial) -> Vec<u8> {
    let profile = &partial.profile;
    let out = &mut MAGIC.to_vec();
    push_word(out, VERSION);
    push_word(out, partial.inputs_read);
    push_word(out, profile.kind.bits());
    push_word(
        out,
        profile
            .source_version
            .map_or(0, IndexVersion::number)
            .into(),
    );
    push_word(out, profile.binary_ids.len() as u64);
    for id in &profile.binary_ids {
        push_padded_bytes(out, id);
    }
    push_word(out, profile.vtable_names.len() as u64);
    for name in &profile.vtable_names {
        push_padded_bytes(out, name);
    }
    push_word(out, profile.traces_seen);
    push_word(out, profile.traces.len() as u64);
    for (trace, priority) in profile.traces.iter().zip(&partial.priorities) {
        push_word(out, priority.to_bits());
        push_word(out, trace.weight);
        push_counted_words(out, &trace.keys);
    }
    push_word(out, profile.records.len() as u64);
    for (record, history) in profile.records.iter().zip(&partial.histories) {
        push_record(out, record, history);
    }
    std::mem::take(out)
}

fn push_record(out: &mut Vec<u8>, record: &Record, history: &History) {
    push_padded_bytes(out, record.name());
    push_word(out, record.hash);
    push_counted_words(out, record.counts());
    push_padded_bytes(out, record.bitmap());
    push_word(out, history.is_sum.into());
    for kind in ValueKind::ALL {
        push_word(out, record.sites(kind).len() as u64);
        for site in record.sites(kind) {
            push_word(out, site.len() as u64);
            for pair in site {
                push_word(out, pair.value);
                push_word(out, pair.count);
            }
        }
    }
    push_word(out, history.unknown_targets.len() as u64);
    for unknown in &history.unknown_targets {
        push_word(out, unknown.kind as u64);
        push_word(out, unknown.site as u64);
        push_counted_words(out, &unknown.counts);
    }
}

pub(super) fn read(file: &[u8]) -> Result<Partial> {
    let bytes = &mut Bytes::new(file, "partial result");
    bytes.take(MAGIC.len() as u64)?;
    let version = bytes.u64()?;
    if version != VERSION {
        return Err(Error::unsupported(format!(
            "this partial result has format version {version}; a newer pgokit wrote it"
        )));
    }
    let mut partial = Partial {
        inputs_read: bytes.u64()?,
        ..Partial::default()
    };
    let profile = &mut partial.profile;
    profile.kind = Kind::from_bits(bytes.u64()?);
    profile.source_version = IndexVersion::new(bytes.u64()? as u32);
    for _ in 0..bytes.u64()? {
        match bytes.padded_bytes()? {
            [] => return Err(bytes.malformed("a binary id has no bytes")),
            id => profile.binary_ids.push(id.to_vec()),
        }
    }
    for _ in 0..bytes.u64()? {
        profile.vtable_names.insert(bytes.padded_bytes()?.into());
    }
    profile.traces_seen = bytes.u64()?;
    for _ in 0..bytes.u64()? {
        partial.priorities.push(f64::from_bits(bytes.u64()?));
        profile.traces.push(Trace {
            weight: bytes.u64()?,
            keys: bytes.counted_words()?,
        });
    }
    for _ in 0..bytes.u64()? {
        let (record, history) = read_record(bytes)?;
        profile.records.push(record);
        partial.histories.push(history);
    }
    if !bytes.is_empty() {
        return Err(bytes.malformed("bytes are left over after the last record"));
    }
    Ok(partial)
}

fn read_record(bytes: &mut Bytes<'_>) -> Result<(Record, History)> {
    let mut record = Record::new(bytes.padded_bytes()?, bytes.u64()?, bytes.counted_words()?);
    record.set_bitmap(bytes.padded_bytes()?);
    let mut history = History {
        is_sum: bytes.u64()? != 0,
        unknown_targets: Vec::new(),
    };
    for kind in ValueKind::ALL {
        let sites: Result<Vec<Site>> = (0..bytes.u64()?).map(|_| read_site(bytes)).collect();
        let sites = sites?;
        if !sites.is_empty() {
            record.set_sites(kind, sites);
        }
    }
    for _ in 0..bytes.u64()? {
        let kind = ValueKind::of_number(bytes.u64()?);
        let site = usize::try_from(bytes.u64()?).unwrap_or(usize::MAX);
        let Some(kind) = kind.filter(|&kind| site < record.sites(kind).len()) else {
            return Err(bytes.malformed("counts belong to a site that the record lacks"));
        };
        let counts = bytes.counted_words()?;
        history
            .unknown_targets
            .push(UnknownTargets { kind, site, counts });
    }
    Ok((record, history))
}

fn read_site(bytes: &mut Bytes<'_>) -> Result<Site> {
    let mut site = Site::new();
    for _ in 0..bytes.u64()? {
        site.push(ValueCount {
            value: bytes.u64()?,
            count: bytes.u64()?,
        });
    }
    Ok(site)
}
