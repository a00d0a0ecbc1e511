//! Properties that hold for any profiles.

use instr_profile::{
    Format, IndexVersion, Input, Kind, MergeOptions, PartialMerger, Profile, Record, ValueCount,
    ValueKind, WriteOptions,
};
use proptest::collection::{btree_map, vec};
use proptest::prelude::*;

use crate::{merged, written};

const NAMES: [&str; 4] = ["main", "a.c;local", "_ZN1a1bEv", "b.c:old"];

fn count() -> impl Strategy<Value = u64> {
    prop_oneof![8 => 0..9u64, 1 => 0..=Record::MAX_COUNT]
}

/// A site's values are numbers for a size. For a call they are keys, or 0.
fn site(kind: ValueKind) -> impl Strategy<Value = Vec<ValueCount>> {
    let pair = move |(index, count): (usize, u64)| {
        let value = match kind {
            ValueKind::MemorySize => index as u64,
            _ => NAMES
                .get(index)
                .map_or(0, |name| pgokit_symbol::guid(name.as_bytes())),
        };
        ValueCount { value, count }
    };
    btree_map(0..5usize, 1..9u64, 0..4).prop_map(move |site| site.into_iter().map(pair).collect())
}

/// There are few names, hashes and shapes, so that records meet and clash.
fn record() -> impl Strategy<Value = Record> {
    let calls = vec(site(ValueKind::CallTarget), 0..2);
    let sizes = vec(site(ValueKind::MemorySize), 0..2);
    let parts = (
        0..4usize,
        1..3u64,
        vec(count(), 1..3),
        vec(any::<u8>(), 0..2),
        calls,
        sizes,
    );
    parts.prop_map(|(name, hash, counts, bitmap, calls, sizes)| {
        let mut record = Record::new(NAMES[name].as_bytes(), hash, counts);
        record.set_bitmap(&bitmap);
        record.set_sites(ValueKind::CallTarget, calls);
        record.set_sites(ValueKind::MemorySize, sizes);
        record
    })
}

fn profile() -> impl Strategy<Value = Profile> {
    vec(record(), 0..8).prop_map(|mut records| {
        // Text gives call targets by name, so each needs a record.
        records.extend(NAMES.map(|name| Record::new(name.as_bytes(), 9, vec![0])));
        Profile::new(Kind::IR, records).merged()
    })
}

fn indexed(profile: &Profile) -> Vec<u8> {
    written(profile, &WriteOptions::default())
}

fn partial(files: &[&[u8]]) -> Vec<u8> {
    let mut merger = PartialMerger::new(MergeOptions::default());
    merger
        .add_all(files.iter().map(|file| Input::bytes(file)), drop)
        .unwrap();
    let mut bytes = Vec::new();
    merger.write(&mut bytes).unwrap();
    bytes
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn what_is_written_reads_back(profile in profile(), version in 7..=13u32) {
        let old = WriteOptions::default().version(IndexVersion::new(version).unwrap());
        for options in [WriteOptions::new(Format::Text), WriteOptions::default(), old] {
            let mut bytes = Vec::new();
            if profile.write(&mut bytes, &options).is_err() {
                let has_bitmap = profile.records().iter().any(|it| !it.bitmap().is_empty());
                prop_assert!(version < 11 && has_bitmap && bytes.is_empty());
                continue;
            }
            let read = merged(&[&bytes]);
            prop_assert_eq!(read.records(), profile.records());
        }
    }

    #[test]
    fn parts_and_threads_change_nothing(profiles in vec(profile(), 2..7), part in 1..4usize) {
        let files: Vec<_> = profiles.iter().map(indexed).collect();
        let files: Vec<&[u8]> = files.iter().map(Vec::as_slice).collect();
        let whole = indexed(&merged(&files));

        let parts: Vec<_> = files.chunks(part).map(partial).collect();
        let parts: Vec<&[u8]> = parts.iter().map(Vec::as_slice).collect();
        prop_assert_eq!(&indexed(&merged(&parts)), &whole);
        prop_assert_eq!(&indexed(&merged(&[&partial(&parts)])), &whole);

        let pool = rayon::ThreadPoolBuilder::new().num_threads(part).build().unwrap();
        prop_assert_eq!(&pool.install(|| indexed(&merged(&files))), &whole);
    }
}
