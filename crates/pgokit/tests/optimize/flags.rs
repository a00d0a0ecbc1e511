//! Every flag of the three commands is used by one of these tests.

use clap::Subcommand;

use crate::project::{Project, Test, tests};

pub(crate) const TESTS: &[Test] = tests! {
    every_flag_is_in_a_test: ;
    the_common_flags_apply: GCC;
};

fn every_flag_is_in_a_test() {
    let tests = [
        include_str!("c_projects.rs"),
        include_str!("cargo_projects.rs"),
        include_str!("flags.rs"),
        include_str!("project.rs"),
        include_str!("verdict.rs"),
    ]
    .concat();
    let commands = optimize_cli::Command::augment_subcommands(clap::Command::new("pgokit"));
    let args = commands
        .get_subcommands()
        .flat_map(clap::Command::get_arguments);
    for flag in args.filter_map(clap::Arg::get_long) {
        assert!(tests.contains(&format!("--{flag}")), "no test has --{flag}");
    }
}

fn the_common_flags_apply() {
    let project = Project::copy_of("optimize");
    let flags = "--build 'make -C .. CC=gcc' --binary ../app --root .. --budget 0 --threads 1";
    project.ok(&format!("mkdir below; echo \"{flags}\" > below/flags"));
    let quiet =
        project.ok("cd below; pgokit optimize @flags --quiet --output fast -- 9; test -x fast");
    assert_eq!(quiet.said, "");
    let timed = project.ok("pgokit compare --budget 0 --time true true");
    assert!(timed.said.contains("time: "), "{}", timed.said);
}
