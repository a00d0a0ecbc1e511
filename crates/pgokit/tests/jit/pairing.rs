//! Which listing is compared with which.

use crate::{Trees, fixtures, listing, run};

#[test]
fn interleaved_methods_are_left_out_and_counted() {
    let outcome = run(&fixtures(), "-b interleaved/base -d interleaved/diff");
    assert!(
        outcome
            .stdout
            .contains("0 total methods with Code Size differences")
    );
    assert!(
        outcome
            .stderr
            .contains("3 method(s) are left out on both sides"),
        "{}",
        outcome.stderr
    );
    assert!(outcome.stderr.contains("several threads compiled at once"));
}

#[test]
fn the_methods_around_interleaved_ones_still_count() {
    let header = |name| format!("; Assembly listing for method {name}\n");
    let footer = |size| format!("; Total bytes of code {size}\n");
    let base = [("before", 1), ("a", 300), ("b", 10), ("after", 2)];
    for overlapping in [
        [header("a"), header("b"), footer(300), footer(10)].concat(),
        [
            header("a"),
            " mov ".into(),
            header("b"),
            footer(10),
            footer(300),
        ]
        .concat(),
        [
            header("a"),
            header("b"),
            " mov ".into(),
            footer(10),
            footer(300),
        ]
        .concat(),
    ] {
        let trees = Trees::of(&[]);
        trees.write(
            "base/x.dasm",
            &base.map(|(name, size)| listing(name, size)).concat(),
        );
        trees.write(
            "diff/x.dasm",
            &[listing("before", 2), overlapping, listing("after", 4)].concat(),
        );
        let outcome = trees.compare("");
        assert!(
            outcome.stdout.contains("base: 3\nTotal bytes of diff: 6\n"),
            "{}",
            outcome.stdout
        );
        assert!(
            outcome.stderr.contains("2 method(s) are left out"),
            "{}",
            outcome.stderr
        );
        assert!(!outcome.stderr.contains("no footer"));
        assert_eq!(trees.compare("--fail-above 200%").code, 1);
    }
}

#[test]
fn footers_with_names_need_no_order() {
    let trees = Trees::of(&[]);
    let text = "; Assembly listing for method a\n; Assembly listing for method b\n\
        ; Total bytes of code 3 for method a\n; Total bytes of code 4 for method b\n";
    trees.write("base/x.dasm", &[listing("a", 3), listing("b", 4)].concat());
    trees.write("diff/x.dasm", text);
    assert_eq!(trees.compare("--fail-above 0").code, 0);
}

#[test]
fn methods_pair_across_tiers_on_request() {
    let line = "-b tiers/base -d tiers/diff";
    assert!(
        run(&fixtures(), line)
            .stdout
            .contains("Base had    1 unique methods")
    );
    let stdout = run(&fixtures(), &format!("{line} --pair-tiers --asm-diffs")).stdout;
    let row = "10 (3.33 % of base) : app.dasm - Shop.Cart:Total():int:this (Tier1 vs FullOpts)";
    assert!(
        stdout.contains(row) && !stdout.contains("unique"),
        "{stdout}"
    );
    assert!(stdout.contains("-; Total bytes of code 300\n+; Total bytes of code 310"));
}

#[test]
fn only_the_most_optimised_tier_counts() {
    let trees = Trees::of(&[]);
    let tiers = [("Tier0", 900), ("Tier1", 100), ("Instrumented Tier0", 1200)];
    let base = tiers.map(|(tier, size)| listing(&format!("T:F(ubyte) ({tier})"), size));
    trees.write("base/a.dasm", &base.concat());
    trees.write("diff/a.dasm", &listing("T:F(bool) (FullOpts)", 90));
    let stdout = trees.compare("--pair-tiers --normalize-types").stdout;
    assert!(
        stdout.contains("delta: -10 (-10.00 % of base)") && !stdout.contains("unique"),
        "{stdout}"
    );
}

#[test]
fn response_files_are_expanded_as_dotnet_does() {
    let trees = Trees::of(&[("a", 1, 2)]);
    trees.write("more.rsp", "--count:0");
    trees.write(
        "args.rsp",
        "\u{feff}# sides\r\n--base base\r\n-d\r\ndiff\r\n--note \"C:\\it's here\" @more.rsp",
    );
    let outcome = run(&trees.path(""), "@args.rsp");
    assert!(
        outcome.stdout.contains("\nC:\\it's here\n"),
        "{}",
        outcome.stderr
    );
    assert!(outcome.code == 255 && !outcome.stdout.contains("Top"));
}

#[test]
fn thousands_of_listings_of_one_name_are_diffed_in_step() {
    let trees = Trees::of(&[]);
    for (side, changed_size) in [("base", 7), ("diff", 8)] {
        let size = |index| if index % 1000 == 0 { changed_size } else { 7 };
        let text: String = (0..12_000)
            .map(|index| listing("T:a()", size(index)))
            .collect();
        trees.write(&format!("{side}/a.dasm"), &text);
    }
    let stdout = trees.compare("--asm-diffs --context 0").stdout;
    let added = stdout
        .lines()
        .filter(|line| line.starts_with("+ ") || line.starts_with("+;"));
    assert_eq!(added.count(), 2 * 12);
}
