//! Profiles in memory.

use std::num::{NonZeroU64, NonZeroUsize};

use sample_profile::{
    ColdContexts, ErrorKind, FailureMode, Format, Input, KeepVersion, Location, Loss, MergeOptions,
    Notice, Profile, ReadOptions, Threshold, Thresholds, WriteOptions, merge,
};

use crate::{read, text};

#[test]
fn profiles_add_and_scale() {
    let mut sum = Profile::default();
    sum.add(&read("[f:1 @ g]:10:1\n 1: 10 h:5\n")).unwrap();
    sum.add(&read("[f:1 @ g]:1:1\n 2: 1\n")).unwrap();
    sum.scale(3);
    assert_eq!(text(&sum), "[f:1 @ g]:33:6\n 1: 30 h:15\n 2: 3\n");
    sum.scale_by_ratio(1, NonZeroU64::new(2).unwrap());
    assert_eq!(text(&sum), "[f:1 @ g]:17:3\n 1: 15 h:8\n 2: 2\n");
    let before = sum.clone();
    assert!(sum.add(&read("f:1:1\n")).is_err() && sum == before);
}

#[test]
fn large_counts_are_fitted_to_branch_weights() {
    let fitting = "f:9000000000:2147483648\n 1: 2147483648\n";
    let mut profile = read(fitting);
    assert!(!profile.overflows_weights());
    assert_eq!(
        (profile.fit_weights(), text(&profile).as_str()),
        (1, fitting)
    );

    let mut profile = read("f:8000000001:1\n 1: 1 h:1\n 2: 0\n 3: g:8000000000\n  1: 8000000000\n");
    assert!(profile.overflows_weights());
    assert_eq!(profile.fit_weights(), 4);
    assert_eq!(
        text(&profile),
        "f:2000000001:1\n 1: 1 h:1\n 2: 0\n 3: g:2000000000\n  1: 2000000000\n"
    );
}

#[test]
fn functions_are_found_by_name() {
    let flat = read("a:1 @ b:4:0\n 2: 4\n");
    let record = flat.function_named("a:1 @ b").unwrap().record();
    assert_eq!(record.line(Location::new(2, 0)).unwrap().count(), 4);
    assert!(flat.function_named("b").is_none());
    assert_eq!(
        read("[a:1 @ b]:4:2\n")
            .function_named("a:1 @ b")
            .unwrap()
            .head(),
        2
    );
}

#[test]
fn a_builder_edits_a_profile() {
    let profile = read("f:9:1\n 1: 4 g:4\n 2: g:3\n  1: 3\n 3: h:2\n  1: 2\n !CFGChecksum: 7\n");
    assert!(profile.to_builder().finish() == profile);
    let mut builder = profile.to_builder();
    let f = builder.function("f".into());
    let at = |line| Location::new(line, 0);
    builder.set_count(f, at(1), 1);
    builder.remove_inlinee(f, at(2), "g".into());
    builder.remove_inlinee(f, at(3), "h".into());
    let h = builder.inlinee(f, at(3), "h".into());
    builder.add_count(h, at(5), 6);
    builder.set_head(f, 2);
    let expected = read("f:9:2\n 1: 1 g:4\n 3: h:0\n  5: 6\n !CFGChecksum: 7\n");
    assert_eq!(text(&builder.finish()), text(&expected));
}

#[test]
fn a_writer_need_not_be_send() {
    let mut bytes = Vec::new();
    let out: &mut dyn std::io::Write = &mut bytes;
    read("f:1:1\n")
        .write(out, &WriteOptions::new(Format::Text))
        .unwrap();
    assert_eq!(bytes, b"f:1:1\n");
}

#[test]
fn what_a_format_leaves_out_is_known() {
    let mut profile = read("f.cold:1:1\n 1.2: 1\n 1.2: vtables v:1\n !Attributes: 1\n");
    profile.add_symbol_list(b"g\r\n");
    let losses = |format| profile.losses(&WriteOptions::new(format));
    assert_eq!(losses(Format::Text), [Loss::SymbolList]);
    assert_eq!(losses(Format::Extbinary), [Loss::Vtables, Loss::Attributes]);
    assert_eq!(losses(Format::ForGcc(12)).len(), 5);
}

#[test]
fn older_gcc_is_told_of_listed_functions_that_the_profile_does_not_mention() {
    let mut profile = read("f:9:1\n 1: 4\n 2: inlined:5\n  1: 5\n");
    profile.add_symbol_list(b"f.cold\nidle.part.0\ninlined\n");
    let as_read_by = |major| {
        let mut bytes = Vec::new();
        profile
            .write(&mut bytes, &WriteOptions::new(Format::ForGcc(major)))
            .unwrap();
        text(&sample_profile::Profile::read(&bytes[..]).unwrap())
    };
    assert_eq!(as_read_by(16), text(&profile));
    for major in [11, 15] {
        assert_eq!(as_read_by(major), text(&profile) + "idle:0:0\n");
    }
}

#[test]
fn one_call_merges_skips_and_trims() {
    let inputs = ["[a:1 @ b]:3:0\n", "junk", "[c:1 @ b]:4:0\n"];
    let options = MergeOptions::new(ReadOptions::new().failure_mode(FailureMode::All))
        .thresholds(Thresholds::default().cold(Threshold::Count(5)))
        .cold_contexts(ColdContexts::Shorten(NonZeroUsize::MIN));
    let mut notices = Vec::new();
    let inputs = inputs.map(|text| Input::reader(text.as_bytes()));
    let merged = merge(inputs, &options, |notice| notices.push(notice)).unwrap();
    assert_eq!(text(&merged.profile), "[b]:7:0\n");
    assert!(matches!(
        notices[..],
        [
            Notice::Skipped(_),
            Notice::SkippedInAll { .. },
            Notice::Trimmed { after: 1, .. }
        ]
    ));
}

#[test]
fn the_order_of_inputs_does_not_decide_against_most_of_the_data() {
    let [old, new] = ["f:5:0\n !CFGChecksum: 1\n", "f:4:0\n !CFGChecksum: 2\n"];
    let merged = |options: MergeOptions| {
        let inputs = [old, new, new].map(|text| Input::reader(text.as_bytes()));
        merge(inputs, &options, drop).map(|merged| merged.profile)
    };
    let refusal = merged(MergeOptions::default()).unwrap_err();
    assert!(matches!(refusal.kind(), ErrorKind::MostlyMismatched { .. }));
    for (keep, kept, dropped) in [(KeepVersion::First, 5, 8), (KeepVersion::Last, 8, 5)] {
        let profile = merged(MergeOptions::default().keep_version(keep)).unwrap();
        assert_eq!(
            [profile.total(), profile.mismatched_samples()],
            [kept, dropped]
        );
    }
}

#[test]
fn reshaping_counts_what_it_drops() {
    let mut profile = read("[a:1 @ f]:5:0\n !CFGChecksum: 1\n[b:1 @ f]:4:0\n !CFGChecksum: 2\n");
    profile.flatten();
    assert_eq!(profile.mismatched_samples(), 4);
}
