//! Every output of every tool goes through the one guard.

use std::fs;
use std::path::Path;

use crate::{outcome, pgokit};

const LAYOUT: &str = "--symbols layout/shop.map --calls layout/callgrind.out --page-size 4096";

/// Commands whose last flag takes an output, and which of the precious files is of its own kind.
fn writers() -> Vec<(String, &'static str)> {
    let sample = "sample/monday.prof";
    let art = "art/devices/phone.prof";
    let generate = "sample gen --binary demo/app --perfdata demo/perf.data";
    let compile = "art compile --apk art/app.apk art/baseline-prof.txt";
    let mut writers = vec![
        (format!("sample merge {sample} -o"), sample),
        (format!("sample show {sample} -o"), ""),
        (format!("{generate} -o"), sample),
        (
            format!("{generate} -o /dev/null --bolt"),
            "layout/callgrind.out",
        ),
        (
            format!("{generate} -o /dev/null --folded"),
            "layout/callgrind.out",
        ),
        (
            format!("sample carry {sample} --binary demo/app --min-applied 0 -o"),
            sample,
        ),
        ("art merge art/devices -o".to_owned(), art),
        (format!("{compile} -o"), art),
        (format!("art transcode --to 010 {art} -o"), art),
        (format!("layout report {LAYOUT} -o"), ""),
        (format!("layout order {LAYOUT} --effort 1 -o"), ""),
        ("jit --base jit/base --diff jit/diff --md".to_owned(), ""),
        ("jit --base jit/base --diff jit/diff --tsv".to_owned(), ""),
    ];
    for command in [
        format!("sample merge {sample} -o /dev/null"),
        format!("sample overlap {sample} {sample}"),
        format!("{generate} -o /dev/null"),
        format!("art diff {art} {art}"),
        "art dump art/app.apk".to_owned(),
        format!("layout report {LAYOUT}"),
        "jit --base jit/base --diff jit/diff".to_owned(),
        "compare --budget 0 true true".to_owned(),
    ] {
        writers.extend(["--json", "--html"].map(|flag| (format!("{command} {flag}"), "")));
    }
    writers
}

const PRECIOUS: [&str; 11] = [
    "sample/monday.prof",
    "demo/app",
    "demo/perf.data",
    "gen/walk.script",
    "art/app.apk",
    "art/devices/phone.prof",
    "art/baseline-prof.txt",
    "art/mapping.txt",
    "layout/shop.map",
    "layout/callgrind.out",
    "jit/base/Bits.dasm",
];

#[test]
fn no_output_replaces_a_file_of_another_kind() {
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures");
    let folder = tempfile::tempdir().unwrap();
    let victim = folder.path().join("victim");
    for precious in PRECIOUS {
        let bytes = fs::read(fixtures.join(precious)).unwrap();
        fs::write(&victim, &bytes).unwrap();
        for (writer, _) in writers().iter().filter(|(_, own)| *own != precious) {
            let (said, succeeded) = outcome(pgokit(writer).arg(&victim));
            assert!(
                !succeeded && said.contains("victim"),
                "{writer} {precious}: {said}"
            );
            assert!(fs::read(&victim).unwrap() == bytes, "{writer} {precious}");
        }
    }
}

#[test]
fn every_output_replaces_its_own_last_result_and_leaves_nothing_else() {
    for (writer, _) in writers() {
        let folder = tempfile::tempdir().unwrap();
        let run = || {
            pgokit(&writer)
                .arg(folder.path().join("out"))
                .output()
                .unwrap()
        };
        let [first, second] = [run(), run()];
        // jit-analyze's exit code says whether the listings differ.
        assert!(
            first.status.success() || writer.starts_with("jit"),
            "{writer}: {first:?}"
        );
        assert_eq!(first.status, second.status, "{writer}: {second:?}");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1, "{writer}");
    }
}
