//! `codelayout`, run as its users run it.

#[path = "../common/flags.rs"]
mod flags;
mod refusals;
mod startup;
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod tracing;

use std::fs;
use std::path::Path;
use std::process::Command;

use insta::assert_snapshot;
use serde_json::Value;

fn copy_fixtures(folder: &Path) {
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/layout");
    for path in pgokit_fs::files_below(&fixtures) {
        let path = path.unwrap();
        fs::copy(&path, folder.join(path.file_name().unwrap())).unwrap();
    }
}

/// A scratch folder with a copy of the fixtures.
struct Folder(tempfile::TempDir);

impl Folder {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        copy_fixtures(folder.path());
        Self(folder)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(name), contents).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    /// The exit code, standard output and standard error.
    fn run(&self, line: &str) -> (i32, String, String) {
        let output = Command::new(env!("CARGO_BIN_EXE_codelayout"))
            .current_dir(&self.0)
            .args(line.split(' '))
            .output()
            .unwrap();
        (
            output.status.code().unwrap(),
            String::from_utf8(output.stdout).unwrap(),
            String::from_utf8(output.stderr).unwrap(),
        )
    }

    fn on_recording(&self, line: &str) -> (i32, String, String) {
        self.run(&format!("{line} --calls callgrind.out --page-size 4096"))
    }

    fn json(&self, line: &str) -> Value {
        let (_, stdout, stderr) = self.on_recording(&format!("{line} --json -"));
        serde_json::from_str(&stdout).expect(&stderr)
    }
}

#[test]
fn help() {
    let folder = Folder::new();
    assert_snapshot!(
        ["--help", "trace --help", "order --help", "report --help"]
            .map(|line| folder.run(line).1)
            .concat()
            .replace(".exe", "")
    );
}

#[test]
fn the_map_and_the_binary_give_one_report() {
    let folder = Folder::new();
    let (code, report, notes) = folder.on_recording("report --symbols shop.map");
    assert_eq!(
        (code, &*notes),
        (
            0,
            "unmatched: 0.00% of the calls (1 of 22401); most go to (below main)\n"
        )
    );
    assert_eq!(report, folder.on_recording("report --symbols shop").1);
    assert_snapshot!(report);
}

#[test]
fn order_ends_with_the_gain_and_the_flag() {
    let (code, stdout, stderr) =
        Folder::new().on_recording("order --symbols shop.map --algorithm page-aware -o shop.order");
    assert_eq!(code, 0);
    assert_snapshot!(stderr + &stdout);
}

#[test]
fn report_repeats_the_prediction_of_order() {
    let folder = Folder::new();
    for format in ["lld", "gold", "bolt"] {
        let predicted = folder.json(&format!(
            "order --symbols shop.map --format {format} -o shop.order"
        ));
        assert_eq!(
            (&predicted["schema"], &predicted["version"]),
            (&"pgokit.layout.order".into(), &1.into())
        );
        assert!(
            predicted["after"]["far"]["calls"].as_u64()
                < predicted["before"]["far"]["calls"].as_u64()
        );
        assert_eq!(
            predicted["after"],
            folder.json("report --symbols shop.map --order shop.order")["after"]
        );
        assert_eq!(
            folder.read("shop.order").ends_with("\n.text\n.text.*\n"),
            format == "gold"
        );
    }
}

#[test]
fn a_linked_program_is_not_packed_unless_asked() {
    let folder = Folder::new();
    for (symbols, is_exact) in [
        ("shop", false),
        ("shop-gold.map", false),
        ("shop.map", true),
    ] {
        let line = format!("order --symbols {symbols} -o shop.order");
        assert_eq!(folder.json(&line)["algorithm"], "cdsort");
        let (code, stdout, stderr) = folder.on_recording(&format!("{line} --effort 0.1"));
        assert!(
            code == 0 && stderr.contains("the prediction is approximate") != is_exact,
            "{stderr}"
        );
        assert!(stdout.contains("relink the same objects"), "{stdout}");
    }
}

#[test]
fn only_a_binary_gives_the_page_size() {
    let folder = Folder::new();
    assert_eq!(
        folder.run("report --symbols shop --calls callgrind.out"),
        folder.on_recording("report --symbols shop")
    );
    let (code, _, stderr) = folder.run("report --symbols shop.map --calls callgrind.out");
    assert!(code == 2 && stderr.contains("--page-size"), "{stderr}");
}

#[test]
fn sample_profiles_are_read_in_any_encoding() {
    use sample_profile::{Format, Profile, WriteOptions};
    let (folder, text) = (
        Folder::new(),
        "lookup:90:1\n 1: 30 probe:30\n 2: inlined:20\n  1: 20 hash:20\n",
    );
    let report = |contents: &[u8]| {
        folder.write("calls", contents);
        folder
            .run("report --symbols shop.map --calls calls --arch x86")
            .1
    };
    let expected = report(b"lookup probe 30\nlookup hash 20\n");
    assert_eq!(report(text.as_bytes()), expected);
    for options in [
        WriteOptions::new(Format::Binary),
        WriteOptions::new(Format::Extbinary)
            .md5_names(true)
            .compress(true),
    ] {
        let mut bytes = Vec::new();
        Profile::read(text.as_bytes())
            .unwrap()
            .write(&mut bytes, &options)
            .unwrap();
        assert_eq!(report(&bytes), expected);
    }
}

#[test]
fn written_call_chains_give_the_same_report() {
    let folder = Folder::new();
    let report = folder
        .on_recording("report --symbols shop.map --callchain chains.json")
        .1;
    assert_eq!(
        folder
            .run("report --symbols shop.map --calls chains.json --page-size 0x1000")
            .1,
        report
    );
}

#[test]
fn the_page_shows_both_layouts_and_keeps_names_as_text() {
    let folder = Folder::new();
    folder.write("symbols", "</script>\t16\t16\t0\nb\t16\t16\t0x9000\n");
    folder.write("calls", "</script> b 4\n");
    assert_eq!(
        folder
            .run("order --symbols symbols --calls calls --arch x86 -o order --html page.html")
            .0,
        0
    );
    let page = folder.read("page.html");
    assert!(
        [
            "Hot pages before",
            "Hot pages after",
            "now near",
            "Heaviest far calls",
            "\\u003c/script>"
        ]
        .iter()
        .all(|part| page.contains(part))
    );
}

#[test]
fn bad_input_changes_no_file() {
    let folder = Folder::new();
    let map = folder.read("shop.map");
    assert_eq!(
        folder
            .on_recording("order --symbols shop.map -o ./shop.map")
            .0,
        2
    );
    assert_eq!(
        folder
            .on_recording("order --symbols shop.map -o new --json ./new")
            .0,
        2
    );
    folder.write("old.order", "run\n");
    folder.write("calls", "run serve 1\nrun serve\n");
    let (code, stdout, stderr) =
        folder.run("order --symbols shop --calls calls --arch x86 -o old.order");
    assert_eq!((code, &*stdout), (1, ""));
    assert!(
        stderr.starts_with("error: calls:2: expected caller, callee and count"),
        "{stderr}"
    );
    assert_eq!(folder.read("shop.map"), map);
    assert_eq!(folder.read("old.order"), "run\n");
}
