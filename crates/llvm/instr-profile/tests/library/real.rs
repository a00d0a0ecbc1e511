//! What real compilers wrote, beside what their own llvm-profdata makes of it.

use std::fs;
use std::path::{Path, PathBuf};

use instr_profile::{
    Correlation, CorrelationSource, Correlator, ErrorKind, FunctionOrder, Input, Limits,
    MergeOptions, Merger, OrderOptions, Profile, ReadOptions, WriteOptions,
};

use crate::{merged, text, written};

fn fixtures(extension: &str) -> Vec<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../fixtures/instr");
    let all = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let found: Vec<_> = all
        .filter(|path| path.extension().is_some_and(|it| it == extension))
        .collect();
    assert!(!found.is_empty());
    found
}

#[test]
fn each_mode_merges_as_in_llvm() {
    for path in fixtures("profraw") {
        let raw = fs::read(&path).unwrap();
        let expected = fs::read(path.with_extension("twice.proftext")).unwrap();
        let ours = merged(&[&raw, &raw]);
        // Through our own writer, since older versions of LLVM order and head the text differently.
        let records = |profile| merged(&[text(profile).as_bytes()]).records().to_vec();
        assert_eq!(records(&ours), records(&merged(&[&expected])), "{path:?}");
        if path.to_string_lossy().ends_with("-22.profraw") {
            assert_eq!(text(&ours).as_bytes(), expected, "{path:?}");
        }
    }
}

#[test]
fn indexed_files_of_each_llvm_hold_what_their_raw_files_do() {
    for path in fixtures("profdata") {
        let theirs = fs::read(&path).unwrap();
        let ours = merged(&[&fs::read(path.with_extension("profraw")).unwrap()]);
        assert_eq!(merged(&[&theirs]).records(), ours.records(), "{path:?}");
        let version = written(&ours, &WriteOptions::default())[8];
        assert!(version <= theirs[8], "{path:?} has version {version}");
    }
}

#[test]
fn no_damage_to_a_byte_causes_a_panic() {
    for path in [fixtures("profraw"), fixtures("profdata")].concat() {
        let mut file = fs::read(path).unwrap();
        for at in (0..file.len()).step_by(7) {
            file[at] ^= 0x81;
            let _ = Merger::new(MergeOptions::default()).add(Input::bytes(&file));
            file[at] ^= 0x81;
        }
    }
}

#[test]
fn counters_alone_need_their_program() {
    let raw = &fixtures("proflite")[0];
    let error = Profile::open(raw, &ReadOptions::new()).unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::NeedsCorrelation(_)));

    let debug = fs::read(raw.with_extension("debug")).unwrap();
    let program = Correlation::parse(&debug, CorrelationSource::DebugInfo, &Limits::default());
    let options = ReadOptions::new().correlator(Correlator::Program(program.unwrap()));
    let profile = Profile::open(raw, &options).unwrap();
    assert_eq!(
        profile
            .records_named("_Z4pickii")
            .next()
            .unwrap()
            .max_count(),
        300
    );
}

#[test]
fn an_order_has_the_functions_that_ran() {
    let path = fixtures("profraw")[0].with_file_name("temporal-22.profraw");
    let profile = Profile::read(fs::File::open(path).unwrap()).unwrap();
    let mut order = Vec::new();
    let found = FunctionOrder::new(&profile, &OrderOptions::default()).unwrap();
    found.write_text(&mut order).unwrap();
    let order = String::from_utf8(order).unwrap();
    assert!(order.contains("\nmain\n") && order.contains("_Z6thricei") && !order.contains("never"));
}
