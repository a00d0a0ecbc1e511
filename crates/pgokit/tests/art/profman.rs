//! profman's flags.

use super::Folder;

const APP: &str = "--apk=app.apk --dex-location=/data/app/base.apk";

#[test]
fn dumps() {
    insta::assert_snapshot!(Folder::new().transcript(&[
        "--dump-only --profile-file=devices/phone.prof",
        &format!("--dump-only --reference-profile-file=devices/car.prof {APP}"),
        &format!("--dump-classes-and-methods --profile-file=devices/phone.prof --profile-file=devices/car.prof {APP}"),
    ]));
}

#[test]
fn creating_skips_bad_lines_and_finds_calls_past_wide_instructions() {
    let folder = Folder::new();
    folder.write(
        "rules.txt",
        [
            b"Lorg/tunes/Gone;\r\n",
            &*folder.read("src/devices/phone.txt"),
        ]
        .concat(),
    );
    let outcome = folder.run(&format!(
        "--create-profile-from=rules.txt --reference-profile-file=out.prof {APP}"
    ));
    assert!(
        outcome.code == 0 && outcome.stderr.contains("rules.txt:1: no dex defines"),
        "{outcome}"
    );
    assert_eq!(folder.read("out.prof"), folder.read("devices/phone.prof"));
    let pcs: Vec<_> = folder
        .canonical("out.prof")
        .lines()
        .filter_map(|line| {
            line.strip_prefix("inline ")?
                .split(' ')
                .nth(1)?
                .parse::<u16>()
                .ok()
        })
        .collect();
    assert_eq!(pcs, [8, 11]);
}

#[test]
fn a_method_order_lists_locations_then_methods() {
    let folder = Folder::new();
    folder.write("order.txt", "Lorg/tunes/ui/Queue;->shuffle()V\n");
    folder.ok("--create-profile-from=order.txt --output-profile-type=bprof --reference-profile-file=out --apk=app.apk --dex-location=a");
    assert_eq!(
        folder.read("out"),
        b"\x0ea!classes2.dex\0\0\0\0\0\x02\0\0\0"
    );
}

#[test]
fn the_exit_code_is_the_answer_and_only_0_and_1_change_the_reference() {
    let folder = Folder::new();
    folder.ok("--generate-test-profile=random.prof --generate-test-profile-num-dex=1");
    folder.ok("transcode --to 016 -o boot.prof devices/car.prof");
    for (flags, code) in [
        ("--profile-file=devices/car.prof --force-merge", 0),
        ("--profile-file=random.prof", 1),
        (
            "--profile-file=mapping.txt --profile-file=devices/car.prof --force-merge-and-analyze",
            1,
        ),
        ("--profile-file=devices/car.prof", 2),
        (
            "--profile-file=devices/car.prof --profile-file=random.prof --force-merge",
            3,
        ),
        ("--apk=absent.apk", 4),
        ("--profile-file=mapping.txt --profile-file=absent.prof", 5),
        ("--profile-file=boot.prof", 6),
        ("--profile-file=ref.prof", 7),
        ("--no-such-flag", 100),
        ("--dump-only --profile-file=mapping.txt", 255),
    ] {
        folder.write("ref.prof", "");
        assert_eq!(
            folder
                .run(&format!("--reference-profile-file=ref.prof {flags}"))
                .code,
            code,
            "{flags}"
        );
        assert_eq!(folder.read("ref.prof").is_empty(), code > 1, "{flags}");
    }
}

#[cfg(unix)]
#[test]
fn a_descriptor_is_overwritten_in_place_even_with_less() {
    let folder = Folder::new();
    folder.write("out.prof", [b'x'; 5000]);
    let out = std::fs::File::options()
        .write(true)
        .open(folder.path("out.prof"))
        .unwrap();
    let mut command = folder.command(&format!(
        "--copy-and-update-profile-key --profile-file-fd=0 --reference-profile-file-fd=1 {APP}"
    ));
    command
        .stdin(std::fs::File::open(folder.path("app.apk")).unwrap())
        .stdout(out);
    assert_eq!(command.status().unwrap().code(), Some(0));
    assert!(
        folder
            .canonical("out.prof")
            .contains("dex base.apk!classes2.dex ")
    );
}

#[test]
fn a_boot_image_keeps_what_enough_packages_use() {
    let folder = Folder::new();
    let uses = |package: &str, rest: &str| {
        format!(
            "{{{package}}}Lorg/tunes/Player;\n{{{package}}}SLorg/tunes/Player;->pause()V\n{{{package}}}{rest}\n"
        )
    };
    folder.write(
        "uses.txt",
        uses("car", "Lorg/tunes/CarPlayer;")
            + &uses("mail", "HLorg/tunes/ui/Queue;->shuffle()V")
            + &uses("maps", "HLorg/tunes/Player;-><init>()V"),
    );
    folder.ok(&format!("--create-profile-from=uses.txt --output-profile-type=boot --reference-profile-file=boot.prof {APP}"));
    let thresholds = "--method-threshold=50 --class-threshold=50 --clean-class-threshold=30 --preloaded-class-threshold=50 --special-package=mail:30";
    let outputs =
        "--out-profile-path=- --out-preloaded-classes-path=preloaded --debug-append-uses=true";
    let profile = folder.ok(&format!(
        "--generate-boot-image-profile --profile-file=boot.prof {APP} {thresholds} {outputs}"
    ));
    let expected = "Lorg/tunes/CarPlayer;@car\nLorg/tunes/Player;@car,mail,maps\n\
                    HSLorg/tunes/Player;->pause()V@car,mail,maps\nHLorg/tunes/ui/Queue;->shuffle()V@mail\n";
    assert_eq!(
        (profile.as_str(), folder.read("preloaded").as_slice()),
        (expected, &b"org.tunes.Player@car,mail,maps\n"[..])
    );
}

#[test]
fn updating_keys_answers_21_when_nothing_is_hot() {
    let folder = Folder::new();
    let dex = "dex other.apk checksum=8d17e5c1 types=10 methods=9";
    for (letters, code) in [("S", 21), ("H", 0)] {
        folder.profile(letters, &format!("{dex}\nmethod 1 {letters}\n"));
        let flags = format!(
            "--copy-and-update-profile-key --profile-file={letters} --reference-profile-file=out.prof {APP}"
        );
        assert_eq!(folder.run(&flags).code, code);
    }
}

#[cfg(unix)]
#[test]
fn an_apk_may_be_a_descriptor_and_a_dump_may_go_to_one() {
    let folder = Folder::new();
    let dump = "--dump-classes-and-methods --profile-file=devices/car.prof --dex-location=base.apk";
    let mut command = folder.command(&format!("{dump} --apk-fd=0 --dump-output-to-fd=2"));
    let output = command
        .stdin(std::fs::File::open(folder.path("app.apk")).unwrap())
        .output()
        .unwrap();
    assert!(output.stdout.is_empty() && !output.stderr.is_empty());
    assert_eq!(
        output.stderr,
        folder.ok(&format!("{dump} --apk=app.apk")).as_bytes()
    );
}
