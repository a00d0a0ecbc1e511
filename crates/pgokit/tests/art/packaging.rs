//! `dm` and `embed`.

use std::io::Cursor;

use zip::{CompressionMethod, ZipArchive};

use super::Folder;
use super::apps::{METADATA, PROFILE};

#[test]
fn a_dm_file_has_the_version_of_the_api_level_and_a_devices_keys() {
    let folder = Folder::new();
    for (level, version) in [(28, "010"), (30, "010"), (31, "015"), (36, "015")] {
        folder.ok(&format!("dm app.apk --api {level}"));
        assert!(
            folder
                .canonical("app.dm")
                .starts_with(&format!("profile {version}\ndex base.apk "))
        );
        assert_eq!(
            folder.ok("dump app.dm --apk app.apk --format rules"),
            folder.ok("dump app.apk --format rules")
        );
    }
    folder.fails("dm app.apk --api 27");
    assert!(folder.fails("dm shrunk.apk").contains("--profile"));
    assert!(
        folder
            .fails("dm app-next.apk --profile devices/car.prof")
            .contains("devices/car.prof")
    );
}

#[test]
fn an_embedded_profile_is_stored_aligned_and_passes_the_check() {
    let folder = Folder::new();
    folder.repack(
        "bare.apk",
        CompressionMethod::Stored,
        &[(PROFILE, Vec::new()), (METADATA, Vec::new())],
    );
    for app in ["bare.apk", "app.apk"] {
        folder.ok(&format!(
            "embed {app} --profile devices/tablet.prof -o out.apk"
        ));
        folder.ok("check out.apk");
        assert_eq!(
            folder.entry("out.apk", "classes2.dex"),
            folder.entry("app.apk", "classes2.dex")
        );
        let mut archive = ZipArchive::new(Cursor::new(folder.read("out.apk"))).unwrap();
        assert_eq!(archive.len(), 4);
        for position in 0..archive.len() {
            let entry = archive.by_index(position).unwrap();
            assert_eq!(entry.compression(), CompressionMethod::Stored);
            assert_eq!(entry.data_start().unwrap() % 4, 0, "entry {position}");
        }
    }
    folder.ok("embed shrunk.aab --profile r8/rewritten.txt -o out.aab");
    folder.ok("check out.aab");
    assert_eq!(
        folder.ok("dump out.aab --format rules"),
        "Lorg/tunes/Player;\nHSPLorg/tunes/ui/Queue;->shuffle()V\n"
    );
}

#[test]
fn a_signed_app_and_another_builds_profile_are_refused() {
    let folder = Folder::new();
    let mut zip = zip::ZipWriter::new_append(Cursor::new(folder.read("app.apk"))).unwrap();
    for name in ["META-INF/CERT.SF", "META-INF/CERT.RSA"] {
        zip.start_file(name, zip::write::SimpleFileOptions::default())
            .unwrap();
    }
    folder.write("signed.apk", zip.finish().unwrap().into_inner());
    assert!(
        folder
            .fails("embed signed.apk --profile baseline-prof.txt -o out.apk")
            .contains("signed")
    );
    assert!(
        folder
            .fails("embed app-next.apk --profile devices/car.prof -o out.apk")
            .contains("devices/car.prof")
    );
    assert!(!folder.path("out.apk").exists());
}
