//! C projects under their own build systems.

use crate::project::{Project, RIGGED, Test, applied, tests};

pub(crate) const TESTS: &[Test] = tests! {
    make_and_gcc_with_a_shared_library: GCC;
    make_and_clang_with_a_shared_library: CLANG;
    every_method_is_tried: GCC, CLANG, PERF_EVENTS;
    a_configured_cmake_folder_is_not_touched: GCC, CMAKE;
    a_configured_meson_folder_is_not_touched: GCC, MESON;
    bolt_lays_out_the_result: CLANG, BOLT;
    recordings_from_production_take_the_place_of_training: CLANG, PERF_EVENTS;
    start_up_is_ordered_with_each_linker: GCC, CLANG;
    failures_name_their_cause: GCC;
    an_interrupt_leaves_the_project_as_it_was: GCC;
};

const SCRIPT: &str = "--build 'clang-22 -O2 -DOWN_FLAG main.c step.c -o app' --binary app";

/// Builds as the user does, so that there are objects to reuse by mistake, and then optimises.
fn optimise_built(set_up: &str, build: &str, binary: &str) -> Project {
    let project = Project::copy_of("optimize");
    project.ok(&format!("{set_up}; {build}"));
    let before = project.listing();
    let flags = format!("--build '{build}' --binary {binary}");
    let report = project.report(
        "optimize",
        &format!("{flags} --train './{binary} 100000' {RIGGED}"),
    );
    assert!(applied(&report) > 99.0, "{report}");
    let rebuilt = project.report("build", &flags);
    assert!(applied(&rebuilt) > 99.0, "{rebuilt}");
    let program = rebuilt["program"].as_str().unwrap();
    assert_eq!(
        project.ok(&format!("\"{program}\" 999")).printed,
        project.ok(&format!("./{binary} 999")).printed
    );
    assert_eq!(project.listing(), before);
    project
}

fn start_up_is_ordered_with_each_linker() {
    for make in [
        "CC=gcc",
        "CC=clang-22 LDFLAGS=-fuse-ld=gold",
        "CC=clang-22 LDFLAGS=-fuse-ld=lld",
    ] {
        let project = Project::copy_of("startup");
        let flags = format!("--build 'make {make}' --binary app");
        let train = "--train './app help; ./app job library'";
        let trained = project.report("optimize", &format!("{flags} --startup {train} {RIGGED}"));
        project.ok("test $(grep -c '^run 1 app$' pgo-profiles/app.trace) = 2");
        for report in [trained, project.report("build", &flags)] {
            assert!(report["candidates"][0]["startup"]["pages_after"].is_u64());
            let program = report["program"].as_str().unwrap();
            // The source has these in another order.
            let names = project.ok(&format!("nm --numeric-sort --just-symbols \"{program}\""));
            assert!(
                names.printed.contains("\nsave\nload\ncompute\n"),
                "{make}: {}",
                names.printed
            );
        }
    }
}

fn make_and_gcc_with_a_shared_library() {
    let project = optimise_built(":", "make CC=gcc", "app");
    project.ok("ls pgo-profiles/app.gcda/*step.gcda");
}

fn make_and_clang_with_a_shared_library() {
    let project = optimise_built(":", "make CC=clang-22", "app");
    project.ok("grep -q common pgo-profiles/app.profdata");
    project.fails(
        "sed -i 's/  common_total++/  while (value-- % 3) rare(value);/; s/rare/odd/g; s/common/even/g' *.c
         pgokit build --build 'make CC=clang-22' --binary app --min-applied 90",
        "of the profile applies",
    );
}

fn a_configured_cmake_folder_is_not_touched() {
    optimise_built("cmake -B out", "cmake --build out", "out/app");
}

fn a_configured_meson_folder_is_not_touched() {
    optimise_built(
        "meson setup out --buildtype release",
        "ninja -C out",
        "out/app",
    );
}

fn every_method_is_tried() {
    for compiler in ["gcc", "clang-22"] {
        let project = Project::copy_of("optimize");
        let report = project.report(
            "optimize",
            &format!("--build 'make CC={compiler}' --binary app --try-all {RIGGED} -- 100000000"),
        );
        let candidates = report["candidates"].as_array().unwrap();
        let methods: Vec<_> = candidates
            .iter()
            .map(|candidate| &candidate["method"])
            .collect();
        assert_eq!(methods, ["instrument", "sample"]);
        assert!(
            candidates[1]["applied_percent"].as_f64().unwrap() > 95.0,
            "{report}"
        );
    }
}

fn bolt_lays_out_the_result() {
    let project = Project::copy_of("optimize");
    project.ok(&format!("pgokit optimize {SCRIPT} --bolt {RIGGED} -o ../fast -- 100000; ../fast 9; grep -q 'bolt_info' ../fast"));
}

fn recordings_from_production_take_the_place_of_training() {
    let project = Project::copy_of("optimize");
    project.ok(
        "clang-22 -O2 -g -fdebug-info-for-profiling -DOWN_FLAG main.c step.c -o ../deployed
         sampleprof record --overhead 20 --keep ../perf.data -o ../app.prof -- ../deployed 100000000
         clang-22 -O2 -g -fpseudo-probe-for-profiling -DOWN_FLAG main.c step.c -o ../probed
         sampleprof record --overhead 20 -o ../probes.prof -- ../probed 100000000",
    );
    for files in ["../app.prof", "../probes.prof", "../perf.data ../deployed"] {
        let report = project.report("optimize", &format!("{SCRIPT} --use {files}"));
        assert!(applied(&report) > 95.0, "{report}");
    }
}

fn failures_name_their_cause() {
    let project = Project::copy_of("optimize");
    let optimize = "pgokit optimize --build 'make CC=gcc' --binary app";
    project.fails(
        &format!("mkdir ../old; cp /bin/true ../old/app; {optimize} --train 'app 9' --test \"/proc/$$/cwd/../old/app 9\""),
        "which is none of the builds",
    );
    project.fails(
        "pgokit optimize --build 'make absent' --binary app",
        "No rule to make target",
    );
    project.fails(
        "pgokit optimize --build 'make CC=gcc' --binary other",
        "did not make other",
    );
    project.fails(
        "pgokit optimize --build make --binary app --root ../cache/absent",
        "absent",
    );
    project.fails("pgokit build --build make --binary app", "pgo-profiles");
    project.fails(
        &format!("{optimize} --train 'echo out of disk >&2; exit 3'"),
        "out of disk",
    );
    project.fails(&format!("{optimize} --train true"), "never ran");
    project.fails(&format!("{optimize} -o main.c"), "main.c");
    project.fails(
        &format!("{optimize} --train './app 9' --test 'cksum < app'"),
        "output",
    );
    project.ok("test ! -e pgo-profiles");
}

fn an_interrupt_leaves_the_project_as_it_was() {
    let project = Project::copy_of("optimize");
    let before = project.listing();
    let optimize =
        "env --default-signal=INT pgokit optimize --build 'make CC=gcc' --binary app -o fast";
    project.fails(
        &format!("{optimize} --train './app 9; kill -INT $PPID; sleep 1'"),
        "training",
    );
    assert_eq!(project.listing(), before);
    project.ok(&format!("test ! -e pgo-profiles; {optimize} {RIGGED} -- 9"));
}
