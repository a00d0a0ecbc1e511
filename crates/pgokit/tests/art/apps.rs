//! The commands that know an app's names: `compile`, `dump`, `diff` and `check`.

use std::io::{Cursor, Read, Write};

use zip::{CompressionMethod, ZipArchive, ZipWriter, write::SimpleFileOptions};

use super::Folder;

pub(crate) const PROFILE: &str = "assets/dexopt/baseline.prof";
pub(crate) const METADATA: &str = "assets/dexopt/baseline.profm";

impl Folder {
    pub(crate) fn entry(&self, archive: &str, name: &str) -> Vec<u8> {
        let mut bytes = Vec::new();
        ZipArchive::new(Cursor::new(self.read(archive)))
            .unwrap()
            .by_name(name)
            .unwrap()
            .read_to_end(&mut bytes)
            .unwrap();
        bytes
    }

    /// Writes `app.apk` again as `name` with some entries replaced. An empty one is left out.
    pub(crate) fn repack(
        &self,
        name: &str,
        method: CompressionMethod,
        replaced: &[(&str, Vec<u8>)],
    ) {
        let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
        for entry in ["classes.dex", "classes2.dex", PROFILE, METADATA] {
            let new = replaced
                .iter()
                .find(|(name, _)| *name == entry)
                .map(|(_, bytes)| bytes.clone());
            let bytes = new.unwrap_or_else(|| self.entry("app.apk", entry));
            if !bytes.is_empty() {
                zip.start_file(entry, SimpleFileOptions::DEFAULT.compression_method(method))
                    .unwrap();
                zip.write_all(&bytes).unwrap();
            }
        }
        self.write(name, zip.finish().unwrap().into_inner());
    }

    fn swap_dex_files(&self, name: &str) {
        let swapped = [
            ("classes.dex", "classes2.dex"),
            ("classes2.dex", "classes.dex"),
        ];
        self.repack(
            name,
            CompressionMethod::Stored,
            &swapped.map(|(to, from)| (to, self.entry("app.apk", from))),
        );
    }
}

#[test]
fn compile_reports_rates_counts_and_nearest_misses() {
    let folder = Folder::new();
    let stale = [
        "HLorg/tunes/Player;->pause(I)V",
        "HLorg/tunes/Player;->puase()V",
        "Lorg/tunes/Queue;",
        "Lorg/tunes/codec/*",
        "Lnet/else/Where;",
    ];
    folder.write("stale.txt", stale.join("\n"));
    folder.write("recorded.txt", "La/c;\nHSLa/a;->c(La/d;)I\n");
    insta::assert_snapshot!(folder.transcript(&[
        "compile --apk app.apk -o out.prof --counts library.aar",
        "compile --apk app.apk -o strict.prof --strict baseline-prof.txt stale.txt",
        "compile --apk shrunk.apk -o out.prof --min-match 50 baseline-prof.txt",
        "compile --apk shrunk.apk --map mapping.txt -o out.prof recorded.txt",
        "compile --apk app.apk -o out.prof stale.txt baseline-prof.txt --json -",
    ]));
    assert!(!folder.path("strict.prof").exists());
}

#[test]
fn rules_may_be_saved_by_any_editor() {
    let folder = Folder::new();
    let text = format!(
        "\u{feff}{}",
        String::from_utf8(folder.read("baseline-prof.txt"))
            .unwrap()
            .replace('\n', " \r\n  ")
    );
    folder.write(
        "utf16.txt",
        text.encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<_>>(),
    );
    folder.write("cr.txt", text.replace('\n', ""));
    for name in ["utf16.txt", "cr.txt"] {
        folder.ok(&format!(
            "compile --strict --apk app.apk -o out.prof {name}"
        ));
        assert_eq!(folder.read("out.prof"), folder.entry("app.apk", PROFILE));
    }
}

#[test]
fn dump_shows_names() {
    insta::assert_snapshot!(Folder::new().transcript(&[
        "dump devices/tablet.prof --apk app.apk",
        "dump android11.prof",
        "dump shrunk.aab --format rules",
        "dump devices/car.prof --apk app-next.apk --format summary",
        "dump devices/car.prof --apk app.apk --json -",
    ]));
}

#[test]
fn rules_written_back_compile_to_the_same_profile() {
    let folder = Folder::new();
    for (source, app) in [
        ("app.apk", "app.apk"),
        ("shrunk.aab", "shrunk.apk --map mapping.txt"),
    ] {
        folder.ok(&format!("dump {source} --format rules -o rules.txt"));
        folder.ok(&format!("compile --strict --apk {app} -o out.dm rules.txt"));
        assert_eq!(folder.canonical("out.dm"), folder.canonical(source));
    }
}

#[test]
fn diff_keeps_checksums_order_and_content_apart() {
    let folder = Folder::new();
    folder.swap_dex_files("swapped.apk");
    folder.ok("compile --apk swapped.apk -o swapped.prof baseline-prof.txt");
    folder.ok("transcode --to 010 -o next.prof app-next.apk");
    folder.ok("transcode --to 010 -o app.prof app.apk");
    insta::assert_snapshot!(folder.transcript(&[
        "diff --exit-code app.apk app.apk",
        "diff --exit-code app.apk app-next.apk",
        "diff --summary app.prof next.prof",
        "diff app.prof swapped.prof",
        "diff devices/phone.prof devices/tablet.prof --apk app.apk",
        "diff app.prof shrunk.aab --apk app.apk --map mapping.txt",
    ]));
    let json = folder.json("diff app.prof next.prof --apk app-next.apk --apk app.apk");
    assert_eq!(
        (&json["compared_by"], &json["changes"][0]["name"]),
        (&"name".into(), &"Lorg/tunes/codec/Aac;".into())
    );
}

#[test]
fn check_finds_each_reason_why_a_profile_goes_unused() {
    let folder = Folder::new();
    let stored = CompressionMethod::Stored;
    folder.repack("deflated.apk", CompressionMethod::Deflated, &[]);
    folder.repack(
        "stale.apk",
        stored,
        &[("classes.dex", folder.entry("app-next.apk", "classes.dex"))],
    );
    folder.repack(
        "015.apk",
        stored,
        &[(PROFILE, folder.read("devices/car.prof"))],
    );
    folder.repack(
        "huge.apk",
        stored,
        &[(PROFILE, b"pro\x00010\x00\x01\0\0\0\x20\0\0\0\0".to_vec())],
    );
    folder.repack("bare.apk", stored, &[(METADATA, Vec::new())]);
    folder.swap_dex_files("swapped.apk");
    let failures = [
        ("shrunk", "present"),
        ("deflated", "stored"),
        ("stale", "checksum"),
        ("015", "version"),
        ("huge", "size"),
        ("swapped", "checksum"),
    ];
    for (app, check) in failures {
        let json = folder.json(&format!("check {app}.apk"));
        let failed = json["findings"]
            .as_array()
            .unwrap()
            .iter()
            .find(|finding| finding["status"] == "failed")
            .unwrap();
        assert_eq!(
            (&json["will_be_used"], &failed["check"]),
            (&false.into(), &check.into()),
            "{app}"
        );
    }
    insta::assert_snapshot!(folder.transcript(&[
        "check app.apk",
        "check shrunk.aab",
        "check stale.apk",
        "check --strict bare.apk"
    ]));
}

#[test]
fn code_far_larger_than_its_zip_is_refused() {
    let folder = Folder::new();
    let padded = [folder.entry("app.apk", "classes.dex"), vec![0; 3 << 20]].concat();
    folder.repack(
        "bomb.apk",
        CompressionMethod::Deflated,
        &[("classes.dex", padded)],
    );
    let outcome = folder.run("check bomb.apk");
    assert!(
        outcome.code == 1 && outcome.stderr.contains("limit of 2097152"),
        "{outcome}"
    );
}

#[test]
fn indices_past_the_dex_are_compared_by_index() {
    let folder = Folder::new();
    let dex = folder
        .canonical("app.apk")
        .lines()
        .nth(1)
        .unwrap()
        .to_owned();
    folder.profile("odd.prof", &format!("{dex}\nclass 60000\n"));
    assert_eq!(folder.json("diff app.apk odd.prof")["compared_by"], "index");
}

#[test]
fn a_report_on_standard_output_displaces_nothing_silently() {
    let folder = Folder::new();
    let compile = "compile --apk app.apk -o out.prof --metadata-out - --json - baseline-prof.txt";
    assert_eq!(folder.run(compile).code, 2);
    assert!(
        folder
            .fails("dump app.apk --format rules --json -")
            .contains("-o and --json")
    );
}

#[test]
fn pages_hold_the_names_as_text() {
    let folder = Folder::new();
    folder.write("odd.txt", "Lorg/tunes/Player;\nL</script>;\n");
    for (command, expected) in [
        ("dump app.apk", "org.tunes.codec"),
        ("diff app.apk app-next.apk", "Lorg/tunes/codec/Aac;"),
        (
            "compile --apk app.apk -o out.prof odd.txt",
            r"L\u003c/script>;",
        ),
    ] {
        let page = folder.ok(&format!("{command} --html -"));
        assert!(
            page.contains(expected) && page.ends_with("</html>\n"),
            "{command}"
        );
    }
}

#[test]
fn a_dex_container_is_read_like_separate_files() {
    let folder = Folder::new();
    folder.ok("compile --strict --apk container.apk -o out.prof baseline-prof.txt");
    assert_eq!(
        folder.ok("dump out.prof --apk container.apk --format rules"),
        folder.ok("dump app.apk --format rules")
    );
}
