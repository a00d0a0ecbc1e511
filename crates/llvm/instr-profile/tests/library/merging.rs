//! The rules of a merge.

use std::io::{self, Read};

use instr_profile::{
    ErrorKind, FailureMode, Input, Limits, MergeOptions, Merger, Pseudo, ReadOptions, Record,
    ValueKind, merge,
};

use crate::{merged, merged_with, text};

/// `f` with one call to `target`.
fn calling(target: &str) -> Vec<u8> {
    format!(":ir\nf\n1\n1\n5\n1\n0\n1\n1\n{target}:5\n\na\n1\n1\n0\n\nb\n1\n1\n0\n").into()
}

#[test]
fn a_target_that_is_new_to_a_site_is_weighted() {
    let files = ["a", "b"].map(calling);
    let inputs = [Input::bytes(&files[0]), Input::bytes(&files[1]).weight(3)];
    let profile = merge(inputs, &MergeOptions::default(), drop).unwrap();
    assert!(text(&profile).contains("b:15\na:5\n"));
}

#[test]
fn the_first_shape_stays_and_other_hashes_stand_apart() {
    let mut merger = Merger::new(MergeOptions::default());
    let files: [&[u8]; 3] = [b"f\n1\n1\n5\n", b"f\n1\n2\n6\n7\n", b"f\n2\n1\n8\n"];
    let warnings = files.map(|file| merger.add(Input::bytes(file)).unwrap().len());
    assert_eq!(warnings, [0, 1, 0]);
    let profile = merger.finish();
    let counts: Vec<_> = profile.records().iter().map(Record::counts).collect();
    assert_eq!(counts, [[5], [8]]);
}

#[test]
fn counts_stop_short_of_the_pseudo_counts() {
    let large = format!("f\n1\n1\n{}\n\nhot\n1\n1\n{}\n", u64::MAX / 2, u64::MAX);
    let input = Input::bytes(large.as_bytes()).weight(3);
    let profile = merge([input], &MergeOptions::default(), drop).unwrap();
    assert_eq!(profile.records()[0].counts(), [Record::MAX_COUNT]);
    assert_eq!(profile.records()[1].pseudo(), Some(Pseudo::Hot));
}

#[test]
fn a_damaged_input_is_named_and_adds_nothing() {
    let good: &[u8] = b":ir\nf\n1\n1\n5\n";
    for bad in [
        &b":ir\nf\n1\n1\n5\n\ng\n1\n2\n3\n"[..],
        b":fe\nf\n1\n1\n5\n",
    ] {
        let inputs = || [Input::bytes(good), Input::bytes(bad).name("bad")];
        let error = merge(inputs(), &MergeOptions::default(), drop).unwrap_err();
        assert!(matches!(error.kind(), ErrorKind::TooManyFailures { .. }));

        let mut said = String::new();
        let options = MergeOptions::default().failure_mode(FailureMode::All);
        let profile = merge(inputs(), &options, |notice| said += &notice.to_string());
        assert_eq!(profile.unwrap(), merged(&[good]));
        assert!(said.starts_with("bad:"), "{said}");
    }
}

#[test]
fn sparse_keeps_all_hashes_of_a_name_that_ran() {
    let file = b"f\n1\n1\n0\n\nf\n2\n1\n4\n\ng\n1\n1\n0\n";
    let profile = merged_with(&[file], &MergeOptions::default().sparse(true));
    let names: Vec<_> = profile.records().iter().map(Record::name).collect();
    assert_eq!(names, [b"f", b"f"]);
}

#[test]
fn call_targets_follow_a_renamed_function() {
    let mut profile = merged(&[&calling("a")]);
    profile.rename(|record| match record.name() {
        b"a" => vec![b"new".to_vec(), b"copy".to_vec()],
        b"b" => vec![],
        name => vec![name.to_vec()],
    });
    let profile = profile.merged();
    let [copy, caller, new] = profile.records() else {
        panic!("{profile:?}");
    };
    assert_eq!(copy.name(), b"copy");
    assert_eq!(caller.sites(ValueKind::CallTarget)[0][0].value, new.key());
}

#[test]
fn an_endless_stream_meets_a_limit() {
    let read = ReadOptions::new().limits(Limits::default().stream_bytes(1 << 20));
    let endless = Input::reader(b"#".chain(io::repeat(b'a')));
    let error = Merger::new(MergeOptions::new(read))
        .add(endless)
        .unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::Limit { .. }));
}
