//! What `codelayout` will not report, advise or ignore.

use crate::flags::Case::{Changes, Neutral, Refused, Says, TestedIn};
use crate::{Folder, copy_fixtures};

#[test]
fn a_report_of_an_empty_file_is_refused() {
    let folder = Folder::new();
    folder.write("empty", "");
    folder.write("other.order", "of_another_program\n");
    for (line, culprit) in [
        ("--symbols empty --calls callgrind.out", "empty"),
        ("--symbols shop.map --calls empty", "empty"),
        (
            "--symbols shop.map --calls callgrind.out --order empty",
            "empty",
        ),
        (
            "--symbols shop.map --calls callgrind.out --order other.order",
            "other.order",
        ),
    ] {
        let (code, stdout, stderr) = folder.run(&format!("report {line} --page-size 4096"));
        assert_eq!((code, &*stdout), (1, ""), "{line}");
        assert!(
            stderr.starts_with(&format!("error: {culprit}: ")),
            "{stderr}"
        );
    }
}

#[test]
fn an_order_that_is_worse_than_the_inputs_is_not_advised() {
    let folder = Folder::new();
    let line = "order --symbols worse.map --calls worse.calls --page-size 4096 --effort 0.1 -o o";
    let (code, stdout, _) = folder.run(line);
    assert_eq!(code, 0);
    assert!(
        stdout.starts_with("far calls: 23.42% before, 23.42% after"),
        "{stdout}"
    );
    assert!(stdout.contains("keep the input's order") && !stdout.contains("link with"));
    assert!(folder.read("o").lines().is_sorted());
    let stdout = folder
        .run(&line.replace("--effort 0.1", "--algorithm density"))
        .1;
    assert!(
        stdout.contains("does not beat") && !stdout.contains("link with"),
        "{stdout}"
    );
}

#[test]
fn molds_map_is_read_and_dotnet_gets_its_own_advice() {
    let folder = Folder::new();
    let stdout = folder
        .run("order --symbols tiny.mold.map --calls tiny.calls --page-size 4096 --algorithm page-aware -o -")
        .1;
    assert_eq!(stdout, "leaf\nmain\n");
    let stdout = folder
        .run("order --symbols app.map.csv --calls chains.json --arch x64 -o o")
        .1;
    assert!(
        stdout.contains("--method-layout") && !stdout.contains("lld"),
        "{stdout}"
    );
}

#[test]
fn every_flag_has_an_effect_or_is_refused() {
    let report = "report --symbols shop.map --calls callgrind.out --page-size 4096";
    let ordered =
        "report --symbols shop.map --calls callgrind.out --page-size 4096 --order run.order";
    let order = "order --symbols shop.map --calls callgrind.out --page-size 4096 --effort 0.02 --output out";
    let chained = "order --symbols shop.map --calls callgrind.out --arch x86 --algorithm c3 -o out";
    let traced = "order --symbols shop --trace shop.trace -o out";
    let mut cases = vec![
        Changes(
            "report --symbols shop.map --calls callgrind.out --arch x86",
            "--arch x64",
        ),
        Changes(report, "--order run.order"),
        Changes(ordered, "--base 0x10"),
        Refused(report, "--base 0x10"),
        Refused(report, "--arch x64"),
        Changes(chained, "--arch x64"),
        Changes(chained, "--algorithm density"),
        Refused(chained, "--effort 2"),
        Changes(order, "--effort 0"),
        Changes(order, "--format gold"),
        Changes(order, "--base 0x800"),
        Neutral(
            order,
            "--threads 3",
            "no output depends on the number of threads",
        ),
        Says(report, "--quiet"),
        Says(report, "--time"),
        Refused(order, "--algorithm startup"),
        Refused(traced, "--algorithm cdsort"),
        Refused(traced, "--effort 2"),
        Refused(traced, "--callchain new"),
        Refused(traced, "--calls-format lld"),
        Changes(traced, "--format gnu-ld"),
        Changes(traced, "--format script"),
    ];
    for flag in [
        "--output",
        "--binary",
        "--until",
        "--duration",
        "--terminate",
    ] {
        cases.push(TestedIn("trace", flag, "tracing"));
    }
    for line in [report, order] {
        for flag in [
            "--symbols worse.map",
            "--calls worse.calls",
            "--trace shop.trace",
            "--page-size 1024",
            "--symbols-format tsv",
            "--calls-format lld",
            "--callchain new",
            "--json new",
            "--html new",
            "--output new",
        ] {
            cases.push(Changes(line, flag));
        }
    }
    let prepare = |folder: &std::path::Path| {
        copy_fixtures(folder);
        std::fs::write(
            folder.join("shop.trace"),
            "# pgokit trace 1\nrun 1 shop\n0 0 serve\n0 0 run\n",
        )
        .unwrap();
        std::fs::write(folder.join("run.order"), "serve\nrun\n").unwrap();
    };
    crate::flags::check(
        env!("CARGO_BIN_EXE_codelayout"),
        codelayout_cli::command(),
        prepare,
        &cases,
    );
}
