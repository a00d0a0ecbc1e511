//! A gate fails when it could not measure, and its verdict does not depend on who listens.

use super::Folder;
use super::no_loss::write_large_profile;

#[cfg(unix)]
#[test]
fn a_verdict_survives_a_closed_pipe() {
    let folder = Folder::new();
    folder.write("stale.txt", "Lorg/tunes/Player;\nLorg/tunes/Gone;\n");
    for (command, code) in [
        ("diff --exit-code app.apk app-next.apk", 1),
        ("diff --exit-code app.apk app.apk", 0),
        ("check shrunk.apk", 1),
        ("check shrunk.apk --json -", 1),
        ("check app.apk", 0),
        ("compile --strict --apk app.apk -o out.prof stale.txt", 1),
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = folder.command(command).stdout(writer).output().unwrap();
        assert_eq!(output.status.code(), Some(code), "{command}");
    }
}

#[test]
fn compiling_nothing_fails_and_writes_nothing() {
    let folder = Folder::new();
    folder.write("empty.txt", "# no rules\n");
    folder.write("gone.txt", "HLorg/tunes/Gone;->go()V\n");
    for (args, cause) in [
        ("empty.txt --min-match 90", "no rules"),
        ("empty.txt", "no rules"),
        ("gone.txt", "no rule matches"),
        ("gone.txt --min-match 0", "no rule matches"),
    ] {
        let outcome = folder.run(&format!("compile --apk app.apk -o out.prof {args}"));
        assert!(
            outcome.code == 1
                && outcome.stderr.contains(cause)
                && !outcome.stdout.contains("100.0%"),
            "{outcome}"
        );
        assert!(!folder.path("out.prof").exists());
    }
}

#[test]
fn a_dm_file_is_judged_against_its_apk() {
    let folder = Folder::new();
    folder.ok("dm app.apk");
    folder.write("app-next.dm", folder.read("app.dm"));
    insta::assert_snapshot!(folder.transcript(&[
        "check app.dm --apk app.apk",
        "check app-next.dm --apk app-next.apk",
        "check app.dm",
    ]));
}

#[test]
fn a_profile_for_android_16_alone_is_read_with_a_warning() {
    let folder = Folder::new();
    write_large_profile(&folder);
    assert!(folder.ok("dump large.prof").contains("of at most 15000000"));
    let report = folder.json("check large.prof");
    let findings = report["findings"].as_array().unwrap();
    let size = findings
        .iter()
        .find(|finding| finding["check"] == "size")
        .unwrap();
    assert_eq!(size["status"], "warning");
}

#[test]
fn start_up_classes_outside_the_first_dex_are_counted() {
    let folder = Folder::new();
    folder.write(
        "startup.txt",
        "Lorg/tunes/Player;\nHSPLorg/tunes/ui/Queue;->shuffle()V\n",
    );
    folder.write("gone.txt", "Lorg/tunes/Gone;\n");
    insta::assert_snapshot!(folder.transcript(&[
        "check app.apk --startup startup.txt --min-startup 51",
        "check app.apk --startup gone.txt --min-startup 1",
    ]));
    folder.ok("check app.apk --startup startup.txt --min-startup 50");
}
