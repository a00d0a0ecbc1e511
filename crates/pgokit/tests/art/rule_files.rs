//! Rule files and AARs as inputs of `merge`, `diff` and `check`.

use std::io::{Cursor, Write};
use std::path::Path;

use super::Folder;

fn zip_of(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in entries {
        zip.start_file(*name, zip::write::SimpleFileOptions::default())
            .unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// Writes a library with the class `org.tunes.Player`, whose one method is `void play()`, and a rule
/// for each, one for a method that is gone, and `more_rules`.
pub(crate) fn write_library(path: &Path, more_rules: &str) {
    let text = |text: &str| [&[1, 0, text.len() as u8], text.as_bytes()].concat();
    let class: [&[u8]; 8] = [
        b"\xca\xfe\xba\xbe\0\0\0\x34\0\x05",
        &text("org/tunes/Player"),
        b"\x07\0\x01",
        &text("play"),
        &text("()V"),
        // Public, this class, no superclass, interfaces or fields.
        b"\0\x01\0\x02\0\0\0\0\0\0",
        // One public native method without attributes.
        b"\0\x01\x01\x01\0\x03\0\x04\0\0",
        b"\0\0",
    ];
    let jar = zip_of(&[("org/tunes/Player.class", &class.concat())]);
    let rules = format!(
        "Lorg/tunes/Player;\nHLorg/tunes/Player;->play()V\nHLorg/tunes/Player;->play(I)V\n{more_rules}"
    );
    let aar = zip_of(&[
        ("AndroidManifest.xml", b"<manifest/>"),
        ("classes.jar", &jar),
        ("baseline-prof.txt", rules.as_bytes()),
    ]);
    std::fs::write(path, aar).unwrap();
}

#[test]
fn a_librarys_rules_are_checked_against_its_own_classes() {
    let folder = Folder::new();
    write_library(&folder.path("player.aar"), "");
    insta::assert_snapshot!(folder.transcript(&[
        "check player.aar",
        "check player.aar --min-match 70",
        "check library.aar"
    ]));
}

#[test]
fn rule_files_are_united_sorted_and_compared() {
    let folder = Folder::new();
    folder.write(
        "a.txt",
        "SLorg/tunes/Player;->pause()V\r\nLorg/tunes/ui/Queue;\r\n",
    );
    folder.write(
        "b.txt",
        "# scrolling\nHPLorg/tunes/Player;->pause()V\nLorg/tunes/Player;\n",
    );
    folder.ok("merge -o all.txt a.txt b.txt");
    assert_eq!(
        folder.read("all.txt"),
        b"Lorg/tunes/Player;\nHSPLorg/tunes/Player;->pause()V\nLorg/tunes/ui/Queue;\n"
    );
    insta::assert_snapshot!(folder.transcript(&[
        "merge -o - --min-percent 100 a.txt b.txt",
        "diff --exit-code a.txt b.txt",
        "diff --exit-code baseline-prof.txt library.aar",
        "diff --exit-code baseline-prof.txt app.apk",
        "merge -o out.prof a.txt devices/car.prof",
    ]));
}
