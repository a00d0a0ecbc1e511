//! Every flag of `merge`, `show` and `overlap` has an effect, or is refused.

use std::fs;
use std::path::Path;

use crate::flags::Case::{self, Changes, Neutral, Refused, Says, TestedIn};
use crate::profiles::fixtures;

const FLAT: &str = "merge flat -o out";
const TEXT: &str = "merge flat --text";
const CS: &str = "merge cs --text";
const TRIM: &str = "merge cs --text --sample-trim-cold-context";
const SHORTEN: &str =
    "merge cs --text --sample-merge-cold-context --profile-summary-cold-count 500";
const REPORT: &str = "merge cs -o out --json report";
const SHOW: &str = "show flat";
const HOT: &str = "show cs --hot-func-list";
const SHOW_REPORT: &str = "show cs --report-json report";
const OVERLAP: &str = "overlap cs cs2";
const ONLY_KIND: &str = "sample profiles are the only kind here";

const CASES: &[Case<'_>] = &[
    Neutral(FLAT, "--threads 3", "the output never depends on it"),
    Says(TRIM, "--quiet"),
    Says(FLAT, "--time"),
    Changes(FLAT, "--weighted-input 2,flat"),
    Changes(FLAT, "--input-files list"),
    Changes(FLAT, "--dump-input-file-list"),
    Changes("merge flat absent", "--failure-mode all"),
    Changes("merge old new", "--keep-version last"),
    TestedIn(FLAT, "--allow-moved-lines", "tests/optimize/stale.rs"),
    Changes(FLAT, "--remapping-file renames"),
    Changes(TEXT, "--output out"),
    Changes(FLAT, "--write-partial"),
    Says(FLAT, "--sparse"),
    Changes(FLAT, "--json report"),
    Changes(FLAT, "--html report"),
    Changes(TEXT, "--extbinary"),
    Changes(FLAT, "--binary"),
    Changes(FLAT, "--text"),
    Changes(FLAT, "--gcc"),
    Changes(FLAT, "--for-gcc"),
    Changes("merge flat --for-gcc", "--for-gcc=16"),
    Changes("merge flat --gcc", "--gcc-version 2"),
    Refused(FLAT, "--gcc-version 2"),
    Changes(FLAT, "--use-md5"),
    Says(TEXT, "--use-md5"),
    Changes(FLAT, "--compress-all-sections"),
    Changes(FLAT, "--split-layout"),
    Changes(FLAT, "--gen-partial-profile"),
    Changes(FLAT, "--extbinary-write-vtable-type-prof"),
    Changes(FLAT, "--prof-sym-list list"),
    Says(TEXT, "--prof-sym-list list"),
    Changes("merge symbols", "--drop-profile-symbol-list"),
    Changes(CS, "--sample-merge-cold-context"),
    Changes(CS, "--sample-trim-cold-context"),
    Says(TEXT, "--sample-trim-cold-context"),
    Changes(SHORTEN, "--sample-frame-depth-for-cold-context 2"),
    Says(CS, "--sample-frame-depth-for-cold-context 2"),
    Changes(CS, "--convert-sample-profile-layout flat"),
    Changes(
        "merge cs --convert-sample-profile-layout nest",
        "--generate-merged-base-profiles",
    ),
    Refused(CS, "--generate-merged-base-profiles"),
    Changes(TEXT, "--function ^main"),
    Changes(TEXT, "--no-function ^main"),
    Changes(CS, "--output-size-limit 2000"),
    Changes(REPORT, "--profile-summary-hot-count 123456"),
    Changes(REPORT, "--profile-summary-cutoff-hot 100000"),
    Changes(REPORT, "--profile-summary-cold-count 123456"),
    Changes(TRIM, "--profile-summary-cold-count 500"),
    Changes(TRIM, "--profile-summary-cutoff-cold 900000"),
    Changes("merge cs", "--profile-summary-contextless=false"),
    Refused(TRIM, "--profile-summary-hot-count 5"),
    Refused(TRIM, "--profile-summary-cutoff-hot 5"),
    Refused(CS, "--profile-summary-cold-count 5"),
    Refused(CS, "--profile-summary-cutoff-cold 5"),
    Refused(CS, "--profile-summary-contextless=false"),
    Refused(SHORTEN, "--profile-summary-cutoff-cold 5"),
    Neutral(FLAT, "--sample", ONLY_KIND),
    Changes(FLAT, "--profile-isfs"),
    Changes("merge fs --profile-isfs", "--fs-discriminator-pass Base"),
    Refused("merge fs", "--fs-discriminator-pass Base"),
    Changes("merge deep", "--no-limits"),
    Changes(SHOW, "--output out"),
    Changes(SHOW, "--brief"),
    TestedIn(SHOW, "--binary app", "generate.rs"),
    TestedIn(SHOW, "--min-applied 1", "tests/optimize/stale.rs"),
    TestedIn("carry", "--binary app", "tests/optimize/stale.rs"),
    TestedIn("carry", "--output out", "tests/optimize/stale.rs"),
    TestedIn("carry", "--format text", "tests/optimize/stale.rs"),
    TestedIn("carry", "--min-applied 1", "tests/optimize/stale.rs"),
    Changes(SHOW, "--function main"),
    Changes("show flat --function main", "--all-functions"),
    Neutral(SHOW, "--counts", "counts are always listed, as in LLVM"),
    Changes(SHOW, "--show-format json"),
    Changes(SHOW, "--json"),
    Changes("show symbols", "--show-prof-sym-list"),
    Changes(SHOW, "--detailed-summary"),
    Changes(SHOW, "--hot-func-list"),
    Changes(HOT, "--topn 1"),
    Changes("show symbols", "--show-sec-info-only"),
    Refused("show symbols --show-sec-info-only", "--detailed-summary"),
    Changes(SHOW, "--html report"),
    Changes(SHOW, "--report-json report"),
    Changes(HOT, "--profile-summary-hot-count 123456"),
    Changes(HOT, "--profile-summary-cutoff-hot 100000"),
    Changes(SHOW_REPORT, "--profile-summary-cold-count 123456"),
    Changes(SHOW_REPORT, "--profile-summary-cutoff-cold 100000"),
    Changes(
        "show cs --detailed-summary",
        "--profile-summary-contextless=false",
    ),
    Refused(SHOW, "--profile-summary-hot-count 5"),
    Refused(HOT, "--profile-summary-cold-count 5"),
    Refused(SHOW, "--profile-summary-contextless=false"),
    Neutral(SHOW, "--sample", ONLY_KIND),
    Changes("show fs --fs-discriminator-pass Base", "--profile-isfs"),
    Changes("show fs --profile-isfs", "--fs-discriminator-pass Base"),
    Changes("show deep", "--no-limits"),
    Changes(OVERLAP, "--output out"),
    Changes(OVERLAP, "--function main"),
    Changes(OVERLAP, "--similarity-cutoff 1000000"),
    Changes(OVERLAP, "--value-cutoff 1"),
    Changes(OVERLAP, "--json report"),
    Changes(OVERLAP, "--html report"),
    Changes(OVERLAP, "--profile-summary-hot-count 123456"),
    Changes(OVERLAP, "--profile-summary-cutoff-hot 100000"),
    Changes(OVERLAP, "--profile-summary-contextless=false"),
    Refused(OVERLAP, "--profile-summary-cold-count 5"),
    Refused(OVERLAP, "--profile-summary-cutoff-cold 5"),
    Neutral(OVERLAP, "--sample", ONLY_KIND),
    Changes(
        "overlap fs fs --fs-discriminator-pass Base",
        "--profile-isfs",
    ),
    Changes(
        "overlap fs fs --profile-isfs",
        "--fs-discriminator-pass Base",
    ),
    Changes("overlap deep deep", "--no-limits"),
];

fn prepare(folder: &Path) {
    for (name, fixture) in [
        ("flat", "lines.prof"),
        ("cs", "monday.prof"),
        ("cs2", "tuesday.prof"),
        ("symbols", "../released/sample/flat.extbinary"),
    ] {
        fs::copy(fixtures().join(fixture), folder.join(name)).unwrap();
    }
    let deep = format!("[{}g]:1:1\n", "f @ ".repeat(1 << 17));
    for (name, text) in [
        ("list", "flat\n"),
        ("renames", "main other\n"),
        ("old", "f:9:0\n !CFGChecksum: 1\n"),
        ("new", "f:1:0\n !CFGChecksum: 2\n"),
        ("fs", "f:2:0\n 1.1: 1\n 1.257: 1\n"),
        ("deep", &deep),
    ] {
        fs::write(folder.join(name), text).unwrap();
    }
}

#[test]
fn every_flag_has_an_effect_or_is_refused() {
    let whole = sampleprof_cli::command();
    let is_ours = |command: &&clap::Command| {
        ["merge", "show", "overlap", "carry"].contains(&command.get_name())
    };
    let definition = clap::Command::new("sampleprof")
        .args(whole.get_arguments().cloned())
        .subcommands(whole.get_subcommands().filter(is_ours).cloned());
    crate::flags::check(env!("CARGO_BIN_EXE_sampleprof"), definition, prepare, CASES);
}
