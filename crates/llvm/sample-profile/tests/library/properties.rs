use proptest::collection::vec;
use proptest::prelude::*;
use sample_profile::{Format, GccVersion, Merger, Overlap, Profile, ReadOptions, WriteOptions};

use crate::{encode, merged, partial, read, text};

#[derive(Clone, Copy, Debug)]
struct Kind {
    contexts: bool,
    /// The checksums to choose from; none for a line-based profile.
    checksums: &'static [u64],
}

fn kinds(checksums: &'static [u64]) -> impl Strategy<Value = Kind> {
    any::<(bool, bool)>().prop_map(move |(contexts, probes)| Kind {
        contexts,
        checksums: if probes { checksums } else { &[] },
    })
}

/// A record's lines, in any order and with repeats. Names and places are few, so that they meet.
fn record(kind: Kind, depth: usize) -> BoxedStrategy<String> {
    let indent = " ".repeat(depth + 1);
    let line = "[12](\\.1)?: ([0-9]{1,3}( [a-c]:[0-9]){0,2}|vtables v:[1-9])\n"
        .prop_map(String::from)
        .boxed();
    let item = match depth {
        0 | 1 if !kind.contexts => prop_oneof![
            line,
            ("[12]: [ab]:[0-9]\n", record(kind, depth + 1)).prop_map(|(head, body)| head + &body)
        ]
        .boxed(),
        _ => line,
    };
    let finish = move |(items, choice): (Vec<String>, usize)| {
        let checksum = kind
            .checksums
            .get(choice % kind.checksums.len().max(1))
            .map(|checksum| format!("!CFGChecksum: {checksum}\n"));
        let attributes =
            (kind.checksums.len() > 1 && choice % 5 == 0).then(|| "!Attributes: 2\n".to_owned());
        items
            .into_iter()
            .chain(checksum)
            .chain(attributes)
            .map(|item| format!("{indent}{item}"))
            .collect()
    };
    (vec(item, 0..4), 0..1000_usize).prop_map(finish).boxed()
}

fn profile(kind: Kind) -> impl Strategy<Value = String> {
    let header = if kind.contexts {
        "\\[([ab]:[12] @ ){0,2}[ab]\\]:[0-9]{1,2}:[0-9]\n"
    } else {
        "[ab]:[0-9]{1,2}:[0-9]\n"
    };
    vec((header, record(kind, 0)), 1..4).prop_map(|functions| {
        functions
            .into_iter()
            .map(|(header, body)| header + &body)
            .collect()
    })
}

fn profiles(
    checksums: &'static [u64],
    count: std::ops::Range<usize>,
) -> impl Strategy<Value = Vec<String>> {
    kinds(checksums).prop_flat_map(move |kind| vec(profile(kind), count.clone()))
}

fn encodings(profile: &Profile) -> Vec<Vec<u8>> {
    let extbinary = WriteOptions::new(Format::Extbinary).vtables(true);
    [
        WriteOptions::new(Format::Text),
        extbinary,
        extbinary.compress(true).split_layout(true),
    ]
    .iter()
    .map(|options| encode(profile, options))
    .collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 96, rng_seed: prop::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn lossless_encodings_round_trip(inputs in profiles(&[0, 5, 6], 1..2)) {
        let profile = read(&inputs[0]);
        for bytes in encodings(&profile).into_iter().chain([partial(&inputs)]) {
            prop_assert_eq!(text(&merged(&[bytes])), text(&profile));
        }
    }

    #[test]
    fn the_flat_formats_agree(input in profile(Kind { contexts: false, checksums: &[] })) {
        let through = |profile: &Profile, format| merged(&[encode(profile, &WriteOptions::new(format))]);
        let plain = through(&read(&input), Format::Binary);
        prop_assert_eq!(&plain, &through(&read(&input), Format::Extbinary));
        let gcc = through(&plain, Format::Gcc(GccVersion::Legacy));
        prop_assert_eq!(gcc.summary(), plain.summary());
        prop_assert_eq!(&through(&plain, Format::Gcc(GccVersion::V2)), &gcc);
    }

    #[test]
    fn without_clashes_merging_is_adding(inputs in profiles(&[5], 2..5)) {
        let sum = merged(&inputs);
        prop_assert_eq!(&sum, &merged(&inputs.iter().rev().collect::<Vec<_>>()));
        prop_assert_eq!(&sum, &read(&inputs.concat()));
        let mut weighted = Merger::new(ReadOptions::new());
        weighted.add(inputs[0].as_bytes(), 3).unwrap();
        prop_assert_eq!(weighted.finish(), merged(&[&inputs[0]; 3]));
    }

    #[test]
    fn partial_results_merge_to_the_same_even_with_clashes(inputs in profiles(&[0, 5, 5, 6], 4..12), run in 2..6_usize) {
        let parts: Vec<Vec<u8>> = [&inputs[..1]].into_iter().chain(inputs[1..].chunks(run)).map(partial).collect();
        prop_assert_eq!(text(&merged(&parts)), text(&merged(&inputs)));
        prop_assert_eq!(text(&merged(&[parts[0].clone(), partial(&parts[1..])])), text(&merged(&inputs)));
    }

    #[test]
    fn damaged_files_are_refused_or_usable(inputs in profiles(&[0, 5], 1..2), damage in vec(any::<(prop::sample::Index, u8)>(), 1..4)) {
        let profile = read(&inputs[0]);
        let mut files = [encodings(&profile), vec![partial(&inputs)]].concat();
        if !profile.is_context_sensitive() && !profile.is_probe_based() {
            files.extend([Format::Binary, Format::ForGcc(12), Format::ForGcc(16)].map(|format| encode(&profile, &WriteOptions::new(format))));
        }
        for mut bytes in files {
            damage.iter().for_each(|(at, byte)| *at.get_mut(&mut bytes) = *byte);
            if let Ok(mut profile) = Profile::read(&bytes[..]) {
                prop_assert_eq!(Overlap::new(&profile, &profile, 1, 1).unwrap().samples.base_only, 0);
                profile.nest();
                profile.flatten();
                prop_assert_eq!(merged(&encodings(&profile)[1..2]).len(), profile.len());
            }
        }
    }
}
