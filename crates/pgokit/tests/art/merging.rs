//! `merge` and `transcode`.

use super::Folder;

#[test]
fn folders_lists_and_arguments_give_the_same_bytes() {
    let folder = Folder::new();
    folder.write("devices/notes.txt", "not a profile");
    folder.write(
        "list",
        "\u{feff}# fleet\r\ndevices/tablet.prof \r\n\r\n\"devices/car.prof\"\r\ndevices/phone.prof",
    );
    folder.ok("merge -j1 -o named.prof devices/phone.prof devices/car.prof devices/tablet.prof");
    for inputs in ["devices", "-f list", "-j3 named.prof devices"] {
        folder.ok(&format!("merge -o out.prof {inputs}"));
        assert_eq!(
            folder.read("out.prof"),
            folder.read("named.prof"),
            "{inputs}"
        );
    }
    insta::assert_snapshot!(folder.canonical("named.prof"));
}

#[cfg(unix)]
#[test]
fn bad_files_are_counted_by_cause_and_rare_items_dropped() {
    let folder = Folder::new();
    folder.write("devices/cut.prof", &folder.read("devices/car.prof")[..70]);
    folder.write("devices/junk.prof", "junk");
    folder.write("devices/old.prof", folder.read("android11.prof"));
    folder.ok("transcode --to 015 --apk-name base.apk -o devices/0-next.dm app-next.apk");
    insta::assert_snapshot!(folder.transcript(&[
        "merge --skip-bad --min-percent 60 -o out.prof devices absent.prof",
        "dump out.prof --apk app.apk --format rules",
        "merge --quiet --skip-bad --apk app-next.apk -o out.prof devices --json -",
        "merge --skip-bad --apk shrunk.apk -o out.prof devices",
    ]));
}

#[test]
fn an_apk_becomes_a_dm_for_every_release() {
    let folder = Folder::new();
    let rules = |file: &str| {
        folder
            .ok(&format!("dump {file} --apk app.apk --format rules"))
            .replace(['H', 'S', 'P'], "")
    };
    for version in ["001", "005", "009", "010", "015"] {
        folder.ok(&format!(
            "transcode --to {version} --apk-name base.apk -o base.dm app.apk"
        ));
        let dump = folder.canonical("base.dm");
        assert!(
            dump.starts_with(&format!("profile {version}\ndex base.apk "))
                && dump.contains("metadata 002"),
            "{dump}"
        );
        assert_eq!(rules("base.dm"), rules("app.apk"));
    }
}

#[test]
fn with_the_apk_versions_and_key_styles_mix() {
    let folder = Folder::new();
    folder.ok("merge --apk app.apk -o out.prof android11.prof devices/car.prof app.apk");
    let rules = |file: &str| folder.ok(&format!("dump {file} --apk app.apk --format rules"));
    for (number, file) in ["android11.prof", "devices/car.prof", "app.apk"]
        .iter()
        .enumerate()
    {
        folder.write(&format!("{number}.txt"), rules(file));
    }
    assert_eq!(rules("out.prof"), folder.ok("merge -o - 0.txt 1.txt 2.txt"));
    assert!(
        folder
            .canonical("out.prof")
            .starts_with("profile 015\ndex base.apk ")
    );
}

#[test]
fn two_builds_are_both_named_and_so_is_the_way_to_choose() {
    let folder = Folder::new();
    folder.ok("transcode --to 015 --apk-name base.apk -o old.prof app-next.apk");
    let message = folder.fails("merge -o out.prof old.prof devices/car.prof devices/phone.prof");
    for part in [
        "8d17e5c1: 2 of them (first: devices/car.prof)",
        "6b05afec: 1 of them (first: old.prof)",
        "--apk",
    ] {
        assert!(message.contains(part), "{message}");
    }
}
