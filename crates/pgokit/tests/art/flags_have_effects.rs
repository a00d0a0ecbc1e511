//! Every flag of every subcommand does something, or is refused.

use std::path::Path;

use super::flags::Case::{self, Changes, Neutral, Refused, Says, TestedIn};
use super::no_loss::with_unknown_section;
use super::rule_files::write_library;
use super::{Folder, copy, flags};

const CLASSPATH: &str = "--apk app.apk --dex-location base.apk";

fn inputs() -> Folder {
    let folder = Folder::new();
    let gone: String = (0..60)
        .map(|number| format!("Lorg/tunes/Gone{number};\n"))
        .collect();
    folder.write("stale.txt", format!("Lorg/tunes/Player;\n{gone}"));
    folder.write("startup.txt", "Lorg/tunes/Player;\nLorg/tunes/ui/Queue;\n");
    folder.write("list", "devices/tablet.prof\n");
    folder.write("denylist", "org.tunes.Player\n");
    folder.write("usage", "org.tunes.Player:\n    public void <init>()\n");
    folder.write(
        "odd.prof",
        with_unknown_section(&folder.read("devices/car.prof")),
    );
    write_library(&folder.path("player.aar"), "");
    write_library(&folder.path("many.aar"), &gone);
    folder.ok("compile --apk app.apk -o app.prof --metadata-out app.profm baseline-prof.txt");
    folder.ok("compile --apk shrunk.aab -o shrunk.prof baseline-prof.txt");
    folder.ok("dm app.apk -o app.dm");

    for (name, methods, classes) in [
        ("few.prof", 1000, 1000),
        ("methods.prof", 1150, 0),
        ("classes.prof", 0, 1150),
    ] {
        let methods: String = (0..methods)
            .map(|index| format!("method {index} H\n"))
            .collect();
        let classes: String = (0..classes)
            .map(|index| format!("class {index}\n"))
            .collect();
        folder.profile(
            name,
            &format!("dex a checksum=1 types=2000 methods=2000\n{methods}{classes}"),
        );
    }

    let common = |package| {
        format!("{{{package}}}Lorg/tunes/CarPlayer;\n{{{package}}}SLorg/tunes/Player;->pause()V\n")
    };
    let rare = "{car}Lorg/tunes/Player;\n{car}Lorg/tunes/codec/Codec;\n{car}HLorg/tunes/ui/Queue;->shuffle()V\n";
    folder.write(
        "uses.txt",
        ["car", "mail", "maps"].map(common).concat() + rare,
    );
    folder.ok(&format!("--create-profile-from uses.txt --output-profile-type boot --reference-profile-file boot.prof {CLASSPATH}"));
    folder
}

fn own_commands() -> Vec<Case<'static>> {
    let dump = "dump devices/car.prof";
    let merge = "merge -o out devices/car.prof devices/phone.prof";
    let transcode = "transcode -o out app.apk --to 010";
    let diff = "diff devices/car.prof devices/phone.prof";
    let check = "check app.apk";
    let dm = "dm app.apk";
    let save = "save -o out";
    vec![
        Says(merge, "--quiet"),
        Says(merge, "--time"),
        Neutral(merge, "--threads 3", "the output never depends on it"),
        Changes(dump, "--format canonical"),
        Changes(dump, "--apk app.apk"),
        Changes("dump shrunk.prof --apk shrunk.apk", "--map mapping.txt"),
        Refused(dump, "--map mapping.txt"),
        Changes(dump, "--output out"),
        Changes(dump, "--json out"),
        Changes(dump, "--html out"),
        Changes(merge, "--input-files list"),
        Changes(merge, "-o other"),
        Changes("merge -o out devices/car.prof android11.prof", "--skip-bad"),
        Changes(merge, "--apk app-next.apk"),
        Changes(
            "merge -o out --apk shrunk.apk shrunk.prof r8/merged.txt",
            "--map mapping.txt",
        ),
        Changes(merge, "--min-percent 100"),
        Changes(merge, "--write-partial"),
        Changes(merge, "--dump-input-file-list"),
        Changes(merge, "--json report"),
        Changes(transcode, "--to 015"),
        Changes("transcode -o out app.apk --api 28", "--api 31"),
        Changes("transcode -o out app.prof --to 015", "--metadata app.profm"),
        Changes("transcode -o out app.prof --to 015", "--apk app.apk"),
        Changes(
            "transcode -o out odd.prof --to 015",
            "--drop-unknown-sections",
        ),
        Changes(transcode, "--apk-name base.apk"),
        Changes(transcode, "-o other"),
        Changes(transcode, "--metadata-out other"),
        Changes(
            "carry app.prof -o out --apk app-next.apk --from-apk app.apk",
            "--from-apk app-next.apk",
        ),
        Changes(
            "carry shrunk.prof -o out --apk app.apk --from-apk shrunk.apk",
            "--from-map mapping.txt",
        ),
        Changes(diff, "--apk app.apk"),
        Changes(
            "diff shrunk.prof app.apk --apk shrunk.apk",
            "--map mapping.txt",
        ),
        Changes(diff, "--summary"),
        Changes(diff, "--exit-code"),
        Changes(diff, "--json out"),
        Changes(diff, "--html out"),
        Changes("check player.aar", "--strict"),
        Changes("check app.dm", "--apk app.apk"),
        Refused(check, "--apk app.apk"),
        Changes(check, "--startup startup.txt"),
        Changes("check app.apk --startup startup.txt", "--min-startup 90"),
        Changes(
            "check shrunk.apk --startup startup.txt",
            "--map mapping.txt",
        ),
        Changes("check player.aar", "--min-match 90"),
        Refused(check, "--min-match 90"),
        Changes("check many.aar", "--all"),
        Refused(check, "--all"),
        Changes(check, "--json out"),
        Changes(dm, "--api 28"),
        Changes(dm, "--profile devices/car.prof"),
        Changes(
            "dm shrunk.apk --profile baseline-prof.txt",
            "--map mapping.txt",
        ),
        Changes(dm, "-o other.dm"),
        Changes(
            "embed app.apk -o out --profile app.prof",
            "--profile devices/car.prof",
        ),
        Changes(
            "embed shrunk.apk -o out --profile baseline-prof.txt",
            "--map mapping.txt",
        ),
        Changes("embed app.apk -o out --profile app.prof", "-o other"),
        TestedIn(save, "-o", "saving::a_dump_replayed_gives_the_same_profile"),
        TestedIn(
            save,
            "--to",
            "saving::a_new_file_has_the_version_that_was_asked_for",
        ),
        TestedIn(
            save,
            "--policy",
            "saving::only_the_current_policy_notices_hot_spikes",
        ),
        TestedIn(save, "--period-ms", "saving::sigkill_leaves_what_was_saved"),
    ]
}

/// `compile` and `carry` share these flags. `line` has stale rules and no mapping.
fn target_flags<'a>(line: &'a str, for_shrunk: &'a str) -> Vec<Case<'a>> {
    vec![
        Changes(line, "--apk container.apk"),
        Changes(for_shrunk, "--map r8/merged.map"),
        Changes(for_shrunk, "--usage usage"),
        Refused(line, "--usage usage"),
        Changes(line, "--to 015"),
        Changes(line, "--api 31"),
        Changes(line, "--apk-name base.apk"),
        Changes(line, "-o other"),
        Changes(line, "--metadata-out other"),
        Changes(line, "--counts"),
        Changes(line, "--strict"),
        Changes(line, "--min-match 100"),
        Changes(line, "--json report"),
        Changes(line, "--html report"),
    ]
}

#[test]
fn no_flag_is_ignored() {
    let random = "profman --generate-test-profile out";
    let dump = "profman --dump-only --profile-file devices/car.prof";
    let create = &format!(
        "profman --create-profile-from startup.txt --reference-profile-file out {CLASSPATH}"
    );
    let merge =
        "profman --reference-profile-file devices/phone.prof --profile-file devices/car.prof";
    let rekey =
        &format!("profman --reference-profile-file out --profile-file app.prof {CLASSPATH}");
    let boot = &format!(
        "profman --generate-boot-image-profile --profile-file boot.prof {CLASSPATH} --out-profile-path out \
         --out-preloaded-classes-path preloaded"
    );
    let strict_boot = &format!("{boot} --method-threshold 90");
    let descriptors = "profman::a_descriptor_is_overwritten_in_place_even_with_less";
    let more_descriptors = "profman::an_apk_may_be_a_descriptor_and_a_dump_may_go_to_one";
    let mut cases = vec![
        Changes(random, "--generate-test-profile other"),
        Changes(random, "--generate-test-profile-num-dex 1"),
        Changes(random, "--generate-test-profile-method-percentage 1"),
        Changes(random, "--generate-test-profile-class-percentage 1"),
        Changes(random, "--generate-test-profile-seed 1"),
        Refused(dump, "--generate-test-profile-seed 1"),
        Changes(merge, "--dump-only"),
        Changes(rekey, "--dump-classes-and-methods"),
        Refused(dump, "--dump-classes-and-methods"),
        Changes(create, "--create-profile-from src/devices/car.txt"),
        Changes(create, "--output-profile-type boot"),
        Refused(merge, "--output-profile-type boot"),
        Changes(rekey, "--copy-and-update-profile-key"),
        Changes(dump, "--profile-file devices/phone.prof"),
        Changes(create, "--reference-profile-file other"),
        Changes(create, "--apk app-next.apk"),
        Changes(create, "--dex-location other.apk"),
        TestedIn(dump, "--profile-file-fd", descriptors),
        TestedIn(dump, "--reference-profile-file-fd", descriptors),
        TestedIn(dump, "--apk-fd", more_descriptors),
        TestedIn(dump, "--dump-output-to-fd", more_descriptors),
        Changes(merge, "--boot-image-merge"),
        Changes(merge, "--force-merge"),
        Refused(dump, "--force-merge"),
        Changes(merge, "--force-merge-and-analyze"),
        Changes(
            "profman --reference-profile-file few.prof --profile-file methods.prof",
            "--min-new-methods-percent-change 20",
        ),
        Changes(
            "profman --reference-profile-file few.prof --profile-file classes.prof",
            "--min-new-classes-percent-change 20",
        ),
        Refused(dump, "--generate-boot-image-profile"),
        Changes(boot, "--out-profile-path other"),
        Changes(boot, "--out-preloaded-classes-path other"),
        Changes(boot, "--method-threshold 90"),
        Refused(merge, "--method-threshold 90"),
        Changes(boot, "--class-threshold 90"),
        Changes(boot, "--clean-class-threshold 90"),
        Changes(boot, "--preloaded-class-threshold 90"),
        Changes(strict_boot, "--special-package car:1"),
        Changes(boot, "--preloaded-classes-denylist denylist"),
        Changes(boot, "--upgrade-startup-to-hot false"),
        Changes(boot, "--debug-append-uses true"),
    ];
    cases.extend(own_commands());
    let compile = "compile stale.txt -o out --apk app.apk";
    cases.extend(target_flags(
        compile,
        "compile baseline-prof.txt -o out --apk shrunk.apk --map mapping.txt",
    ));
    cases.push(Changes(compile, "--all-unmatched"));
    let carry = "carry app-next.apk -o out --apk app.apk";
    cases.extend(target_flags(
        carry,
        "carry app.apk -o out --apk shrunk.apk --map mapping.txt",
    ));
    cases.push(TestedIn(
        carry,
        "--all-unmatched",
        "the case of `compile`, which has the same code",
    ));

    let inputs = inputs();
    let prepare = |folder: &Path| copy(&inputs.path(""), folder);
    flags::check(
        env!("CARGO_BIN_EXE_artprof"),
        artprof_cli::command(),
        prepare,
        &cases,
    );
}
