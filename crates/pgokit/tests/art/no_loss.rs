//! No command loses what a file held.

use std::fmt::Write;

use super::Folder;

const EVENTS: &str = "dex base.apk checksum=8d17e5c1 types=10 methods=9\nmethod 8 H\n";

/// A valid profile of over 1,500,000 inflated bytes, which only Android 16 takes.
pub(crate) fn write_large_profile(folder: &Folder) {
    folder.profile(
        "large.prof",
        "dex base.apk checksum=1 types=9 methods=13000000\nmethod 12999999 S\nmethod 1 H\n",
    );
}

#[test]
fn an_output_never_replaces_an_input_or_a_file_of_another_kind() {
    let folder = Folder::new();
    let profman = "--apk=app.apk --dex-location=base.apk";
    for (command, kept) in [
        (
            "compile --apk app.apk -o app.apk baseline-prof.txt",
            "app.apk",
        ),
        (
            "compile --apk app.apk -o ./baseline-prof.txt baseline-prof.txt",
            "baseline-prof.txt",
        ),
        (
            "compile --apk app.apk -o app-next.apk baseline-prof.txt",
            "app-next.apk",
        ),
        (
            "compile --apk app.apk -o x --metadata-out app.apk baseline-prof.txt",
            "app.apk",
        ),
        (
            "compile --apk shrunk.apk --map mapping.txt -o x --json mapping.txt baseline-prof.txt",
            "mapping.txt",
        ),
        ("merge -o app.apk app.apk", "app.apk"),
        (
            "merge -o x --json devices/car.prof devices/car.prof",
            "devices/car.prof",
        ),
        ("transcode --to 015 -o app.apk app.apk", "app.apk"),
        ("dump app.apk --html app.apk", "app.apk"),
        ("dump app.apk -o android11.prof", "android11.prof"),
        (
            "diff app.apk app-next.apk --json app-next.apk",
            "app-next.apk",
        ),
        ("check app.apk --json app.apk", "app.apk"),
        ("dm app.apk -o app.apk", "app.apk"),
        (
            "embed app.apk --profile baseline-prof.txt -o app.apk",
            "app.apk",
        ),
        ("carry app.apk --apk app-next.apk -o app.apk", "app.apk"),
        ("save -o app.apk", "app.apk"),
        ("save -o baseline-prof.txt", "baseline-prof.txt"),
        (
            &format!(
                "--create-profile-from=baseline-prof.txt {profman} --reference-profile-file=app.apk"
            ),
            "app.apk",
        ),
        ("--generate-test-profile=app.apk", "app.apk"),
        (
            "--profile-file=devices/car.prof --reference-profile-file=app.apk --force-merge",
            "app.apk",
        ),
        (
            "--profile-file=devices/car.prof --reference-profile-file=mapping.txt --force-merge",
            "mapping.txt",
        ),
        (
            &format!(
                "--copy-and-update-profile-key --profile-file=devices/car.prof {profman} --reference-profile-file=app.apk"
            ),
            "app.apk",
        ),
    ] {
        let before = folder.read(kept);
        let message = folder.fails(command);
        assert!(message.contains(kept), "{command}: {message}");
        assert_eq!(folder.read(kept), before, "{command}");
    }
}

#[test]
fn a_merge_into_its_own_folder_does_not_count_its_last_result() {
    let folder = Folder::new();
    folder.ok("merge devices -o devices/fleet.prof");
    let outcome = folder.run("merge devices -o devices/fleet.prof --min-percent 50");
    assert!(
        outcome.stderr.contains("merged 3 profiles: 3 hot methods"),
        "{outcome}"
    );
}

#[test]
fn rolling_merges_at_the_same_time_lose_no_update() {
    let folder = Folder::new();
    let device = |method| format!("dex a checksum=1 types=9 methods=99\nmethod {method} H\n");
    folder.profile("all.prof", &device(0));
    for method in 1..=8 {
        folder.profile(&format!("{method}.prof"), &device(method));
    }
    let start = |method| {
        folder
            .command(&format!("merge --quiet -o all.prof all.prof {method}.prof"))
            .spawn()
            .unwrap()
    };
    let merges: Vec<_> = (1..=8).map(start).collect();
    for mut merge in merges {
        assert!(merge.wait().unwrap().success());
    }
    assert_eq!(folder.canonical("all.prof").matches("\nmethod ").count(), 9);
}

#[test]
fn a_rolling_merge_never_skips_its_own_output() {
    let folder = Folder::new();
    for old in [
        folder.read("devices/car.prof")[..70].to_vec(),
        folder.read("android11.prof"),
    ] {
        folder.write("all.prof", &old);
        assert!(
            folder
                .fails("merge --skip-bad -o all.prof all.prof devices")
                .contains("all.prof")
        );
        assert_eq!(folder.read("all.prof"), old);
    }
}

#[test]
fn the_saver_adds_to_a_profile_of_another_version_or_a_large_one() {
    let folder = Folder::new();
    let before = folder.canonical("android11.prof");
    assert!(folder.save("-o android11.prof", EVENTS).status.success());
    let after = folder.canonical("android11.prof");
    assert!(
        before.lines().all(|line| after.contains(line)) && after.contains("method 8 H"),
        "{after}"
    );

    write_large_profile(&folder);
    folder.profile(
        "large.prof",
        "dex base.apk checksum=1 types=9 methods=13000000\nmethod 2 H\n",
    );
    assert!(
        folder
            .canonical("large.prof")
            .ends_with("method 1 H\nmethod 2 H\nmethod 12999999 S\n")
    );
}

#[test]
fn the_saver_refuses_a_conversion_that_would_lose_something() {
    let folder = Folder::new();
    let before = folder.read("devices/phone.prof");
    assert!(
        !folder
            .save("--to 005 -o devices/phone.prof", EVENTS)
            .status
            .success()
    );
    assert_eq!(folder.read("devices/phone.prof"), before);
}

#[test]
fn the_saver_keeps_a_damaged_profile_and_one_of_another_build() {
    let folder = Folder::new();
    let damaged = folder.read("devices/car.prof")[..70].to_vec();
    folder.write("out.prof", &damaged);
    folder.profile("out.prof", EVENTS);
    let first_build = folder.read("out.prof");
    folder.profile("out.prof", &EVENTS.replace("8d17e5c1", "2"));
    assert_eq!(folder.read("out.prof.1.bak"), damaged);
    assert_eq!(folder.read("out.prof.2.bak"), first_build);
}

#[test]
fn many_inline_caches_in_one_method_are_all_kept() {
    let folder = Folder::new();
    for file in 0..4 {
        let mut events = "dex a checksum=1 types=9 methods=9\n".to_owned();
        for site in (0..3000).rev() {
            writeln!(events, "inline 1 {} types {file}", 4 * site + file).unwrap();
        }
        folder.profile(&format!("{file}.prof"), &events);
        folder.profile("saved.prof", &events);
    }
    folder.ok("merge -o merged.prof 0.prof 1.prof 2.prof 3.prof");
    let dump = folder.canonical("merged.prof");
    let expected = (0..12_000).map(|dex_pc| format!("inline 1 {dex_pc} types {}", dex_pc % 4));
    assert!(dump.lines().skip(3).eq(expected));
    assert_eq!(folder.canonical("saved.prof"), dump);
}

#[test]
fn classes_not_to_preload_are_kept() {
    let folder = Folder::new();
    folder.profile(
        "boot.prof",
        "profile 016\ndex core.jar checksum=1 types=10 methods=10\nclass 1\nnopreload 2\n",
    );
    folder.ok("merge -o merged.prof boot.prof");
    assert!(
        folder
            .canonical("merged.prof")
            .ends_with("class 1\nnopreload 2\n")
    );
}

/// Gives the last section of `devices/car.prof` a type that no Android has.
pub(crate) fn with_unknown_section(car: &[u8]) -> Vec<u8> {
    let mut bytes = car.to_vec();
    let last_row = 12 + 16 * (usize::from(bytes[8]) - 1);
    bytes[last_row] = 77;
    bytes
}

#[test]
fn an_unknown_section_is_refused_unless_dropping_it_is_asked_for() {
    let folder = Folder::new();
    folder.write(
        "odd.prof",
        with_unknown_section(&folder.read("devices/car.prof")),
    );
    for command in [
        "merge -o out.prof odd.prof",
        "transcode --to 015 -o out.prof odd.prof",
        "save -o odd.prof",
    ] {
        assert!(folder.fails(command).contains("77"), "{command}");
    }
    folder.ok("transcode --to 015 --drop-unknown-sections -o out.prof odd.prof");
}
