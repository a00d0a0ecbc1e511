//! Writing an indexed file, with the bytes of LLVM's `InstrProfWriter::writeImpl`.

use std::io::Write;

use super::label::{KEPT_BITS, Label, may_be_cut};
use super::layout::{MAGIC, Offsets};
use crate::error::{ErrorKind, Result};
use crate::format::bytes::{push_counted_words, push_padded_bytes, push_word};
use crate::format::names::encode_names;
use crate::format::values::push_values;
use crate::model::kind::Kind;
use crate::model::profile::Profile;
use crate::model::record::Record;
use crate::model::summary::Summary;
use crate::model::version::IndexVersion;

/// The records of one name.
type Function<'a> = &'a [Record];

pub(crate) fn write(
    profile: &Profile,
    out: &mut dyn Write,
    wanted: Option<IndexVersion>,
) -> Result<()> {
    let label = Label::choose(profile, wanted)?;
    let version = label.version;
    let mut offsets = Offsets::default();
    let mut file = Vec::with_capacity(estimated_size(profile));
    file.extend(MAGIC);
    push_word(
        &mut file,
        u64::from(version.number()) | profile.kind.version_word_bits(),
    );
    file.extend([0; 16]);
    let offsets_start = file.len();
    file.resize(offsets_start + 8 * offsets.fields(version).count(), 0);

    // LLVM sorts records by bit 60 of their hash even in a front-end profile.
    let summary_of = |context_sensitive: bool| {
        let records = profile.records.iter();
        let records = records.filter(|record| record.is_context_sensitive() == context_sensitive);
        Summary::new(records, &Summary::DEFAULT_SHARES)
    };
    push_summary(&mut file, &summary_of(false));
    if profile.kind.contains(Kind::CONTEXT_SENSITIVE) {
        push_summary(&mut file, &summary_of(true));
    }
    offsets.buckets = push_table(&mut file, profile, label)?;

    if version >= IndexVersion::BINARY_IDS {
        offsets.binary_ids = file.len() as u64;
        let mut ids = Vec::new();
        for id in &profile.binary_ids {
            push_padded_bytes(&mut ids, id);
        }
        push_padded_bytes(&mut file, &ids);
    }
    if version >= IndexVersion::VTABLES {
        offsets.vtable_names = file.len() as u64;
        push_padded_bytes(&mut file, &encode_names(&profile.vtable_names)?);
    }
    if profile.kind.contains(Kind::TEMPORAL) {
        offsets.traces = file.len() as u64;
        push_word(&mut file, profile.traces.len() as u64);
        push_word(&mut file, profile.traces_seen);
        for trace in &profile.traces {
            push_word(&mut file, trace.weight);
            push_counted_words(&mut file, &trace.keys);
        }
    }
    for (place, offset) in file[offsets_start..]
        .chunks_mut(8)
        .zip(offsets.fields(version))
    {
        place.copy_from_slice(&offset.to_le_bytes());
    }
    Ok(out.write_all(&file)?)
}

fn estimated_size(profile: &Profile) -> usize {
    const OVERHEAD_PER_RECORD: usize = 96;
    let size = |record: &Record| OVERHEAD_PER_RECORD + record.name.len() + 8 * record.counts.len();
    profile.records.iter().map(size).sum::<usize>() + 4096
}

fn push_summary(out: &mut Vec<u8>, summary: &Summary) {
    let figures = [
        summary.functions,
        summary.counters,
        summary.max_first,
        summary.max_first.max(summary.max_other),
        summary.max_other,
        summary.total,
    ];
    push_word(out, figures.len() as u64);
    push_word(out, summary.cutoffs.len() as u64);
    for figure in figures {
        push_word(out, figure);
    }
    for cutoff in &summary.cutoffs {
        push_word(out, cutoff.share.into());
        push_word(out, cutoff.min_count);
        push_word(out, cutoff.counters);
    }
}

/// Appends the chains and the buckets, and gives the offset of the buckets.
fn push_table(out: &mut Vec<u8>, profile: &Profile, label: Label) -> Result<u64> {
    let functions: Vec<Function<'_>> = profile
        .records
        .chunk_by(|a, b| a.key == b.key && a.name == b.name)
        .collect();
    let names = functions.len();
    let (functions, bucket_count) = in_llvm_order(functions);
    let bucket_of = |function: Function<'_>| function[0].key as usize & (bucket_count - 1);
    let chains = functions.chunk_by(|a, b| bucket_of(a) == bucket_of(b));
    let mut chain_offsets = vec![0; bucket_count];
    for chain in chains.clone() {
        chain_offsets[bucket_of(chain[0])] = out.len() as u64;
        push_chain(
            out,
            chain,
            Label {
                has_aliases: false,
                ..label
            },
        )?;
    }
    // Compilers find a record through its bucket, while tools list as many names as the table has
    // from the first chain on. So a second copy of a chain is seen by compilers alone.
    if label.has_aliases {
        for chain in chains.filter(|chain| chain.iter().copied().flatten().any(may_be_cut)) {
            chain_offsets[bucket_of(chain[0])] = out.len() as u64;
            push_chain(out, chain, label)?;
        }
    }
    out.resize(out.len().next_multiple_of(8), 0);
    let table_offset = out.len() as u64;
    push_word(out, bucket_count as u64);
    push_word(out, names as u64);
    for offset in chain_offsets {
        push_word(out, offset);
    }
    Ok(table_offset)
}

/// Sorts functions by bucket, and within one as `OnDiskChainedHashTableGenerator` leaves them. It
/// adds each at the front of its chain, and does so again for all whenever the table is resized.
/// Gives the number of buckets too.
fn in_llvm_order(by_name: Vec<Function<'_>>) -> (Vec<Function<'_>>, usize) {
    let mut buckets = 64;
    let mut keyed: Vec<(u64, Function<'_>)> = Vec::with_capacity(by_name.len());
    // `keyed` is in the order in which its items were last added.
    let add_all_again = |keyed: &mut Vec<(u64, Function<'_>)>, old_buckets: usize| {
        keyed.reverse();
        keyed.sort_by_key(|(key, _)| *key as usize & (old_buckets - 1));
    };
    for function in by_name {
        if 4 * (keyed.len() + 1) >= 3 * buckets {
            add_all_again(&mut keyed, buckets);
            buckets *= 2;
        }
        keyed.push((function[0].key, function));
    }
    let final_buckets = match keyed.len() {
        0..=2 => 1,
        names => (names * 4 / 3 + 1).next_power_of_two(),
    };
    if final_buckets != buckets {
        add_all_again(&mut keyed, buckets);
    }
    // Walking the chains gives the order that adding them again would.
    add_all_again(&mut keyed, final_buckets);
    (
        keyed.into_iter().map(|(_, function)| function).collect(),
        final_buckets,
    )
}

fn push_chain(out: &mut Vec<u8>, chain: &[Function<'_>], label: Label) -> Result<()> {
    let Ok(len) = u16::try_from(chain.len()) else {
        return Err(
            ErrorKind::Unwritable("too many names share the end of their MD5".into()).into(),
        );
    };
    out.extend(len.to_le_bytes());
    for function in chain {
        let Record { key, name, .. } = &function[0];
        push_word(out, *key);
        push_word(out, name.len() as u64);
        let data_len_at = out.len();
        push_word(out, 0);
        out.extend_from_slice(name);
        let data_start = out.len();
        for record in *function {
            push_record(out, record, record.hash, label.version);
        }
        // After the real ones, since a compiler takes the first record that matches.
        for record in function
            .iter()
            .filter(|record| label.has_aliases && may_be_cut(record))
        {
            for top_bits in 1..16 {
                push_record(
                    out,
                    record,
                    top_bits << KEPT_BITS | record.hash,
                    label.version,
                );
            }
        }
        let data_len = (out.len() - data_start) as u64;
        out[data_len_at..][..8].copy_from_slice(&data_len.to_le_bytes());
    }
    Ok(())
}

fn push_record(out: &mut Vec<u8>, record: &Record, hash: u64, version: IndexVersion) {
    push_word(out, hash);
    push_counted_words(out, &record.counts);
    if version >= IndexVersion::BITMAPS {
        push_word(out, record.bitmap.len() as u64);
        for &byte in &record.bitmap {
            push_word(out, byte.into());
        }
    }
    push_values(out, record);
}
