//! Every flag has an effect, or is refused.

use crate::flags::Case::{self, Changes, Neutral, Refused, Says, TestedIn};

const MERGE: &str = "merge ir -o out";
const TEXT: &str = "merge ir --text";
const SHOW: &str = "show ir";
const LIST: &str = "show vtables --all-functions";
const OVERLAP: &str = "overlap ir old";
const ORDER: &str = "order traced";

const CASES: &[Case<'_>] = &[
    Neutral(MERGE, "--threads 3", "the output never depends on it"),
    Says("merge ir empty -o out", "--quiet"),
    Says(MERGE, "--time"),
    Changes(MERGE, "--weighted-input 2,ir"),
    Changes(MERGE, "--input-files list"),
    Changes(MERGE, "--dump-input-file-list"),
    Changes("merge ir cut", "--failure-mode all"),
    Changes(MERGE, "--remapping-file renames"),
    Changes("merge traced", "--temporal-profile-trace-reservoir-size 0"),
    Changes("merge traced", "--temporal-profile-max-trace-length 2"),
    Changes(TEXT, "--output out"),
    Changes(MERGE, "--write-partial"),
    Changes(MERGE, "--json report"),
    Changes(MERGE, "--html report"),
    Changes(MERGE, "--sparse"),
    Changes(MERGE, "--function ^main"),
    Changes(MERGE, "--no-function ^main"),
    Changes("merge vtables", "--keep-vtable-symbols"),
    Changes(MERGE, "--text"),
    Changes(TEXT, "--binary"),
    Changes(TEXT, "--extbinary"),
    Changes(MERGE, "--llvm-version 14"),
    Refused(TEXT, "--llvm-version 14"),
    Changes(MERGE, "--write-prev-version"),
    Changes(SHOW, "--output out"),
    Changes("show cs", "--showcs"),
    Changes(SHOW, "--brief"),
    Changes(SHOW, "--html report"),
    Changes(SHOW, "--report-json report"),
    Refused(SHOW, "--json"),
    Refused(SHOW, "--show-format yaml"),
    Changes(SHOW, "--all-functions"),
    Changes(SHOW, "--function main"),
    Changes(LIST, "--counts"),
    Says(SHOW, "--counts"),
    Changes(LIST, "--ic-targets"),
    Changes(LIST, "--memop-sizes"),
    Changes(LIST, "--show-vtables"),
    Changes(LIST, "--text"),
    Changes(SHOW, "--covered"),
    Changes(LIST, "--value-cutoff 100"),
    Changes("show ir --value-cutoff 100", "--list-below-cutoff"),
    Changes(SHOW, "--topn 2"),
    Changes(SHOW, "--hot-func-list"),
    Changes(SHOW, "--detailed-summary"),
    Changes(
        "show ir --detailed-summary",
        "--detailed-summary-cutoffs 500000",
    ),
    Changes(SHOW, "--binary-ids"),
    Changes(SHOW, "--profile-version"),
    Changes("show traced", "--temporal-profile-traces"),
    Changes(OVERLAP, "--output out"),
    Changes("overlap cs cs", "--cs"),
    Changes("overlap ir ir", "--function main"),
    Changes("overlap ir ir", "--value-cutoff 100"),
    Changes(OVERLAP, "--json report"),
    Changes(OVERLAP, "--html report"),
    Changes(ORDER, "--output out"),
    Changes(ORDER, "--num-test-traces 1"),
];

/// The flags that all subcommands share.
fn reading(line: &str) -> [Case<'_>; 6] {
    [
        Neutral(line, "--instr", "there is no other kind here"),
        Changes(line, "--debug-info one"),
        Changes(line, "--binary-file one"),
        TestedIn(line, "--correlate", "xtask e2e instr-clang"),
        TestedIn(line, "--debug-file-directory", "xtask e2e instr-clang"),
        Neutral(line, "--no-limits", "only inputs past a limit differ"),
    ]
}

#[test]
fn no_flag_is_ignored() {
    let shared = [MERGE, SHOW, OVERLAP, ORDER].map(reading);
    let cases = [CASES, shared.as_flattened()].concat();
    crate::flags::check(
        crate::INSTRPROF,
        instrprof_cli::command(),
        crate::prepare,
        &cases,
    );
}
