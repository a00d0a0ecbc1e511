//! Whatever is written reads back under the same limits.

use proptest::collection::vec;
use proptest::prelude::*;
use sample_profile::{
    ErrorKind, Format, GccVersion, Limits, Location, Loss, Merger, Name, PartialMerger, Profile,
    ProfileBuilder, ReadOptions, WriteOptions,
};

use crate::{encode, merged, read};

fn every_format() -> Vec<WriteOptions> {
    let extbinary = WriteOptions::new(Format::Extbinary).vtables(true);
    let mut all = vec![
        extbinary,
        extbinary.compress(true).split_layout(true),
        extbinary.md5_names(true),
    ];
    let gcc = [
        GccVersion::Legacy,
        GccVersion::V1,
        GccVersion::V2,
        GccVersion::V3,
    ]
    .map(Format::Gcc);
    for format in [Format::Text, Format::Binary, Format::ForGcc(12)]
        .into_iter()
        .chain(gcc)
    {
        all.push(WriteOptions::new(format));
    }
    all
}

/// Names made of everything that means something to a reader.
fn name() -> impl Strategy<Value = String> {
    let odd = "(f|7|:|:3| |@| @ |#|\\[|\\]|!|\\.|\t|\n|\r|\u{feff}|adcg|vtables ){0,4}";
    prop_oneof![3 => "[f-h]", 1 => odd]
}

prop_compose! {
    fn profile()(
        has_contexts in any::<bool>(),
        functions in vec((vec(name(), 4), any::<(u16, u8, u64)>(), 0..4_u8), 0..3),
    ) -> Profile {
        let mut builder = ProfileBuilder::new();
        for (names, (line, discriminator, count), shape) in functions {
            let name = |index: usize| Name::from(names[index].as_str());
            let at = Location::new(line.into(), discriminator.into());
            let mut record = if has_contexts {
                builder.context([(name(1), at)], name(0))
            } else {
                builder.function(name(0))
            };
            builder.add_total(record, count);
            if shape > 0 {
                record = builder.inlinee(record, at, name(2));
            }
            builder.add_call(record, at, name(3), count);
            if shape == 3 {
                builder.add_vtable(record, at, name(3), count);
            }
        }
        builder.finish()
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: prop::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn every_format_reads_back_or_is_refused(profile in profile()) {
        for options in every_format() {
            let mut bytes = Vec::new();
            match profile.write(&mut bytes, &options) {
                Ok(()) => {
                    let again = Profile::read(&bytes[..]);
                    prop_assert!(again.is_ok(), "{options:?}: {again:?}");
                    let again = again.unwrap();
                    let losses = profile.losses(&options);
                    prop_assert!(again == profile || !losses.is_empty(), "{options:?}");
                    prop_assert!(again.len() == profile.len() || losses.contains(&Loss::NameSuffixes));
                }
                Err(error) => {
                    prop_assert!(matches!(error.kind(), ErrorKind::Unwritable(_)) && bytes.is_empty());
                    prop_assert!(error.to_string().contains("use extbinary"));
                }
            }
        }
        let mut merger = PartialMerger::new(ReadOptions::new());
        merger.add_profile(&profile, 1).unwrap();
        let mut bytes = Vec::new();
        merger.write(&mut bytes).unwrap();
        prop_assert!(merged(&[bytes]) == profile);
    }
}

#[test]
fn what_compresses_very_well_stays_within_the_limits() {
    let long_name = read(&format!("{}:1:1\n", "x".repeat(1 << 20)));
    let lines: String = (0..20_000).map(|line| format!(" 1.{line}: 1\n")).collect();
    let many_items = read(&format!("f:1:1\n{lines}"));
    for (profile, limits) in [
        (&long_name, Limits::default()),
        (&long_name, Limits::default().inflated_bytes(1000)),
        (&many_items, Limits::default().surplus_items(0)),
    ] {
        let options = WriteOptions::new(Format::Extbinary).compress(true);
        let bytes = encode(profile, &options.limits(limits));
        let mut merger = Merger::new(ReadOptions::new().limits(limits));
        merger.add(&bytes[..], 1).unwrap();
        assert!(merger.finish() == *profile);
    }
}

#[test]
fn what_is_past_a_limit_is_not_written() {
    let profile = read("f:1:1\n 1: g:1\n  1: h:1\n   1: 1\n");
    for (format, limits) in [
        (Format::Extbinary, Limits::default().depth(1)),
        (Format::Text, Limits::default().function_bytes(20)),
    ] {
        let refusal = profile.encoded_size(&WriteOptions::new(format).limits(limits));
        assert!(matches!(
            refusal.unwrap_err().kind(),
            ErrorKind::Limit { .. }
        ));
    }
}
