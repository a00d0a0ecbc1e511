use insta::assert_snapshot;

use crate::{Outcome, Trees, fixtures, listing, run};

fn on_fixtures(line: &str) -> Outcome {
    run(&fixtures(), line)
}

#[test]
fn help() {
    assert_snapshot!(on_fixtures("-?").stdout.replace(".exe", ""));
}

#[test]
fn real_listings_at_any_thread_count() {
    let outcome = on_fixtures("-b base -d diff -j1");
    assert_eq!((outcome.code, &*outcome.stderr), (255, ""));
    assert_eq!(outcome.stdout, on_fixtures("-b base -d diff -j7").stdout);
    assert_snapshot!(outcome.stdout);
}

#[test]
fn smallest_diffs_with_their_assembly_as_markdown() {
    assert_snapshot!(
        on_fixtures("-b base -d diff -c 0 --smallest 2 --asm-diffs --context 1 --md -").stdout
    );
}

#[test]
fn a_named_method_is_shown_even_if_only_its_addresses_moved() {
    let outcome = on_fixtures("-b base -d diff -c 0 --method Words:Greet");
    assert!(
        outcome
            .stdout
            .contains("--- base: Words.dasm - Demo.Words:Greet("),
        "{}",
        outcome.stdout
    );
    assert!(
        !outcome
            .stdout
            .lines()
            .any(|line| line.starts_with("- ") && line.contains("0x"))
    );
    let outcome = on_fixtures("-b base -d diff --method Nowhere");
    assert_eq!((outcome.code, &*outcome.stdout), (1, ""));
}

#[test]
fn single_tree() {
    assert_snapshot!(on_fixtures("--tree diff -c 3").stdout);
    let trees = Trees::of(&[("a", 10, 0), ("b", 30, 0)]);
    let json: serde_json::Value =
        serde_json::from_str(&run(&trees.path(""), "--tree base --json -").stdout).unwrap();
    assert_eq!(json["totals"]["CodeSize"], 40);
    assert_eq!(json["reports"][0]["largestMethods"][0]["name"], "T:b()");
    assert_eq!(run(&trees.path(""), "--tree base --geomean").code, 1);
}

#[test]
fn geometric_means() {
    let stdout = Trees::of(&[("a", 10, 40), ("b", 10, 20), ("c", 7, 7), ("d", 0, 5)])
        .compare("--geomean")
        .stdout;
    assert!(
        stdout.contains("common methods: 2.000000 (100.00 %, 3 methods)"),
        "{stdout}"
    );
    assert!(
        stdout.contains("changed methods: 2.828427 (182.84 %, 2 methods)"),
        "{stdout}"
    );
}

#[test]
fn the_gate_looks_only_at_its_thresholds() {
    let trees = Trees::of(&[("a", 1000, 1007)]);
    let limits = [
        "7",
        "6",
        "0.7%",
        "0.69%",
        "-1",
        "PerfScore=0",
        "CodeSize=9 --fail-above 0%",
        "lots",
        "Size=1",
    ];
    assert_eq!(
        limits.map(|limit| trees.compare(&format!("--fail-above {limit}")).code),
        [0, 2, 0, 2, 2, 1, 2, 1, 1]
    );
    assert_eq!(
        Trees::of(&[("a", 1000, 10)]).compare("--fail-above 0").code,
        0
    );
}

#[test]
fn respelled_methods_pair_up_and_have_a_diff() {
    let trees = Trees::of(&[]);
    trees.write("base/a.dasm", &listing("T:F(ubyte)", 10));
    trees.write("diff/a.dasm", &listing("T:F(bool)", 12));
    assert!(
        trees
            .compare("")
            .stdout
            .contains("Base had    1 unique methods")
    );
    let stdout = trees.compare("--normalize-types --asm-diffs").stdout;
    assert!(
        stdout.contains("2 (20.00 % of base) : a.dasm - T:F(ubyte)\n")
            && stdout.contains("+  push 12\n"),
        "{stdout}"
    );
}

#[test]
fn names_and_notes_stay_text() {
    let trees = Trees::of(&[]);
    trees.write("base/a.dasm", &listing("=1\t2", 10));
    trees.write("diff/a.dasm", &listing("=1\t2", 12));
    assert!(
        trees
            .compare("--tsv -")
            .stdout
            .contains("\na.dasm\t'=1\\t2\t10\t12\t2\t0.2\t")
    );
    assert!(
        trees
            .compare("--note ``` --md -")
            .stdout
            .starts_with("````\n\n```\n")
    );
}

#[test]
fn an_output_never_replaces_an_input() {
    let trees = Trees::of(&[("a", 1, 2)]);
    let outcome = trees.compare("--md diff/../base/a.dasm");
    assert_eq!(outcome.code, 1);
    assert!(outcome.stderr.contains("is an input"));
    assert_eq!(
        std::fs::read_to_string(trees.path("base/a.dasm")).unwrap(),
        listing("T:a()", 1)
    );
}

#[test]
fn a_cut_off_run_is_reported() {
    let trees = Trees::of(&[("a", 1, 2)]);
    trees.write("diff/a.dasm", "; Assembly listing for method T:a()\n  push");
    assert!(
        trees
            .compare("")
            .stderr
            .contains("a.dasm: 1 listing(s) have no footer")
    );
}

#[test]
fn blanks_that_keep_names_apart_are_reported() {
    let trees = Trees::of(&[("a", 1, 2)]);
    trees.write("diff/a.dasm", &listing("T:a() ", 2));
    assert!(
        trees
            .compare("")
            .stderr
            .contains("a.dasm: 'T:a() ' ends in blanks")
    );
}

#[test]
fn two_spellings_of_one_output_are_refused() {
    let outcome = Trees::of(&[("a", 1, 2)]).compare("--md out --tsv ./out");
    assert!(
        outcome
            .stderr
            .contains("--md and --tsv would both write here")
    );
}

#[test]
fn a_method_of_countless_lines_is_refused() {
    let trees = Trees::of(&[("a", 1, 2)]);
    trees.write(
        "diff/a.dasm",
        &listing(&format!("T:a(){}", "\r".repeat(1 << 20)), 2),
    );
    assert!(
        trees
            .compare("--asm-diffs")
            .stderr
            .contains("1000000 lines")
    );
}
