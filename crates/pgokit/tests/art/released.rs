//! Files that release 0.1 wrote open whole. Beside each is the canonical dump that it gave then.

use std::path::Path;

use super::{Folder, copy};

fn released() -> Folder {
    let folder = Folder::new();
    copy(
        &Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/released/art"),
        &folder.path(""),
    );
    folder
}

#[test]
fn profiles_of_every_version_and_their_metadata() {
    let folder = released();
    let profiles =
        ["001", "005", "009", "010", "012", "015", "016"].map(|version| format!("{version}.prof"));
    for name in profiles
        .iter()
        .map(String::as_str)
        .chain(["baseline.dm", "baseline.profm"])
    {
        assert_eq!(
            folder.canonical(name).as_bytes(),
            folder.read(&format!("{name}.txt")),
            "{name}"
        );
    }
}

/// It holds three devices, two profiles of version 010 and a file that was no profile.
#[test]
fn a_partial_result_keeps_its_counts_builds_and_skipped_files() {
    let folder = released();
    let outcome = folder.run("merge --skip-bad --min-percent 50 -o out.prof fleet.partial");
    assert_eq!(
        folder.canonical("out.prof").as_bytes(),
        folder.read("fleet.partial.txt")
    );
    for line in [
        "1 not a profile (first: junk.prof)",
        "2 other version (first: android11.prof)",
        "merged 3 profiles",
    ] {
        assert!(outcome.stderr.contains(line), "{outcome}");
    }
}
