//! Files that the release 19d5eda wrote. They must open whole in every later one, so they are never
//! made again.

use std::path::Path;

use sample_profile::{Format, WriteOptions};

use crate::{encode, merged, text};

fn released(name: &str) -> Vec<u8> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../fixtures/released/sample");
    std::fs::read(folder.join(name)).unwrap()
}

fn as_text(names: &[&str]) -> String {
    let files: Vec<_> = names.iter().map(|name| released(name)).collect();
    text(&merged(&files))
}

#[test]
fn every_format_opens_whole() {
    let flat = String::from_utf8(released("flat.txt")).unwrap();
    for format in [
        "txt",
        "binary",
        "extbinary",
        "compressed",
        "gcc-legacy",
        "gcc-1",
        "gcc-2",
    ] {
        assert_eq!(as_text(&[&format!("flat.{format}")]), flat, "{format}");
    }
    let by_line = flat
        .replace(".part.0", "")
        .replace(".1:", ":")
        .replace(".3:", ":");
    assert_eq!(as_text(&["flat.gcc12"]), by_line);
    assert_eq!(merged(&[released("flat.extbinary")]).symbols().len(), 2);

    let with_md5 = WriteOptions::new(Format::Extbinary).md5_names(true);
    let hashed = merged(&[encode(&merged(&[flat]), &with_md5)]);
    assert!(merged(&[released("flat.md5")]) == hashed && hashed.total() == 1970);
    assert_eq!(
        as_text(&["contexts.extbinary"]).as_bytes(),
        released("contexts.txt")
    );
}

#[test]
fn a_partial_result_still_has_both_versions_of_a_function() {
    assert_eq!(
        as_text(&["contexts.partial"]).as_bytes(),
        released("contexts.txt")
    );
    assert_eq!(
        as_text(&["rival.txt", "contexts.partial"]),
        as_text(&["rival.txt", "contexts.txt", "rival.txt"])
    );
}
