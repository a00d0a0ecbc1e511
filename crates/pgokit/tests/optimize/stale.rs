//! A sample profile of another build is judged, carried, and not blended with this one's.

use crate::project::{Project, Test, tests};

pub(crate) const TESTS: &[Test] = tests! {
    moved_lines_are_stale_until_carried: CLANG;
    a_renamed_function_is_stale_until_carried: CLANG;
    another_probe_checksum_is_stale: CLANG, PERF_EVENTS;
    profiles_with_moved_lines_are_not_blended: CLANG;
};

const BUILD: &str = "clang-22 -O2 -gline-tables-only -DOWN_FLAG main.c step.c";
const ADD_COMMENTS: &str = r"sed -i 's|^  if (value|  // One\n  // Two\n&|' step.c";

/// The profile of `step` when its body starts `shift` lines further down.
fn profile(shift: u32) -> String {
    let [test, rare, common, last] = [1, 2, 4, 5].map(|line| line + shift);
    format!(
        "step:3000:1000\n {test}: 1000\n {rare}: 100 rare:100\n {common}: 900 common:900\n {last}: 1000\nmain:10:0\n 3: 10 step:10\n"
    )
}

fn edited(edit: &str) -> Project {
    let project = Project::copy_of("optimize");
    let build = format!("{BUILD} -fdebug-info-for-profiling");
    project.ok(&format!(
        "printf '{}' > v1.prof; {build} -o v1; {edit}; {build} -o v2",
        profile(0)
    ));
    project.ok("sampleprof show v1.prof --binary v1 --min-applied 100");
    project.fails(
        "sampleprof show v1.prof --binary v2 --min-applied 50",
        "of the samples apply",
    );
    project.fails(
        "sampleprof carry v1.prof --binary \"$F/demo/app\" -o v2.prof --min-applied 99",
        "--min-applied is 99",
    );
    project.ok("sampleprof carry v1.prof --binary v2 --format text -o v2.prof --min-applied 100");
    project.ok("sampleprof show v2.prof --binary v2 --min-applied 100");
    project
}

fn moved_lines_are_stale_until_carried() {
    assert_eq!(edited(ADD_COMMENTS).ok("cat v2.prof").printed, profile(2));
}

fn a_renamed_function_is_stale_until_carried() {
    let project = edited("sed -i 's/step/advance/' main.c step.c");
    assert_eq!(
        project.ok("cat v2.prof").printed,
        profile(0).replace("step", "advance")
    );
}

fn another_probe_checksum_is_stale() {
    let project = Project::copy_of("optimize");
    let build = format!("{BUILD} -fpseudo-probe-for-profiling");
    let shown = project.ok(&format!(
        "{build} -o v1; sampleprof record --overhead 20 -o v1.prof -- ./v1 100000000 >&2
         {ADD_COMMENTS}; {build} -o moved; sampleprof show v1.prof --binary moved --min-applied 100 >&2
         sed -i 's/  common_total++/  if (value == 77) rare(1);/' step.c; {build} -o v2
         sampleprof show v1.prof --binary v2"
    ));
    assert!(
        shown.printed.contains("Changed functions: 1.") && shown.printed.ends_with("  step\n"),
        "{}",
        shown.printed
    );
}

fn profiles_with_moved_lines_are_not_blended() {
    let project = edited(ADD_COMMENTS);
    project.fails(
        "sampleprof merge v1.prof v2.prof -o sum",
        "sampleprof carry",
    );
    project.ok("test ! -e sum; sampleprof merge v2.prof v2.prof -o sum; sampleprof merge --allow-moved-lines v1.prof v2.prof -o sum");
}
