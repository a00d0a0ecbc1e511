//! What `codelayout` says about start-up.

use insta::assert_snapshot;
use serde_json::Value;

use crate::Folder;

const INPUTS: &str = "--symbols symbols --page-size 4096 --trace small large";

/// Eight functions of 1 KiB, each on a page of its own, and two traces.
fn folder() -> Folder {
    let folder = Folder::new();
    let rows = (0..8).map(|index| format!("f{index}\t1024\t16\t{}\n", index * 40960));
    folder.write("symbols", rows.collect::<String>());
    folder.write("small", "# pgokit trace 1\nrun 1 app\n0 0 f7\n0 0 f1\n");
    let large = "# pgokit trace 1\nrun 1 app\n0 0 f7\n0 0 f5\n0 0 f1\n0 0 gone\n0 0 f3\n0 0 f0\n";
    folder.write("large", large);
    folder
}

#[test]
fn order_and_report_give_pages_and_bytes() {
    let folder = folder();
    let (_, ordered, said) = folder.run(&format!("order {INPUTS} -o order"));
    assert_eq!(folder.read("order"), "f7\nf1\nf5\nf3\nf0\n");
    let (_, reported, _) = folder.run(&format!("report {INPUTS} --order order"));
    assert_snapshot!(said + &ordered + &reported);
}

#[test]
fn each_linkers_file_is_read_back_with_the_same_figures() {
    let folder = folder();
    let json = |line: String| serde_json::from_str::<Value>(&folder.run(&line).1).unwrap();
    for format in ["lld", "gold", "gnu-ld", "script"] {
        let predicted = json(format!(
            "order {INPUTS} --format {format} -o order --json -"
        ));
        assert_eq!(predicted["startup"]["runs"][1]["after"]["pages"], 2);
        let reported = json(format!("report {INPUTS} --order order --json -"));
        assert_eq!(predicted["startup"], reported["startup"], "{format}");
    }
}

#[test]
fn the_page_has_the_figures_and_the_warnings() {
    let folder = folder();
    folder.run(&format!("order {INPUTS} -o order --html page"));
    let page = folder.read("page");
    for part in [
        "Start-up pages before",
        "Start-up of each run",
        "trace it again",
    ] {
        assert!(page.contains(part), "{part}");
    }
    assert!(!page.contains("Far calls"));
}

#[test]
fn what_is_no_trace_of_the_program_is_refused() {
    let folder = folder();
    folder.write("empty", "");
    folder.write("other", "# pgokit trace 1\nrun 1 other\n0 0 g\n");
    folder.write("newer", "# pgokit trace 2\n");
    folder.write("counts", ":ir\nf0\n1\n1\n1\n");
    for (file, cause) in [
        ("empty", "empty: there is no traced function"),
        ("other", "other: only 0 of its 1 functions"),
        ("newer", "newer:1: this trace has version 2"),
        ("counts", "counts: this profile has no temporal traces"),
        (
            "callgrind.out",
            "callgrind.out:1: expected \"# pgokit trace 1\"",
        ),
    ] {
        let (code, _, stderr) = folder.run(&format!("order {INPUTS} {file} -o order"));
        assert!(code == 1 && stderr.contains(cause), "{stderr}");
    }
    assert_eq!(folder.run(&format!("order {INPUTS} -o small")).0, 2);
}
