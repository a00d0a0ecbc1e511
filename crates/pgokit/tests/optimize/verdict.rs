//! What is handed over, and the comparison of two commands.

use crate::project::{Project, Test, tests};

pub(crate) const TESTS: &[Test] = tests! {
    a_slower_build_is_not_handed_over: GCC;
    two_commands_must_agree_where_the_first_agrees_with_itself: ;
};

fn a_slower_build_is_not_handed_over() {
    let project = Project::copy_of("optimize");
    let flags = "--build 'make CC=gcc' --binary app --budget 0";
    let slow = "--test 'case $PGOKIT_BINARY in */plain/*) ;; *) sleep 0.2;; esac'";
    let report = project.report("optimize", &format!("{flags} {slow} -- 1000"));
    assert!(
        report["program"].as_str().unwrap().contains("/plain/"),
        "{report}"
    );
    assert_eq!(report["timed_training_input"], false);
    project.ok("test ! -e pgo-profiles");
    assert_eq!(
        project.report("optimize", &format!("{flags} -- 1000"))["timed_training_input"],
        true
    );
}

fn two_commands_must_agree_where_the_first_agrees_with_itself() {
    let project = Project::copy_of("optimize");
    project.fails("pgokit compare --budget 0 'echo 1' 'echo 2'", "output");
    project.fails(
        "pgokit compare --budget 0 true 'exit 4'",
        "another exit code",
    );
    project.ok("pgokit compare --budget 0 --ignore-output 'echo 1' 'echo 2'");
    project.ok("pgokit compare --budget 0 'echo $$' 'echo 2'");
    let pairs = |flags: &str| {
        project.report("compare", &format!("{flags} true true"))["seconds"]
            .as_array()
            .unwrap()
            .len()
    };
    assert_eq!(pairs("--budget 0"), 3);
    assert!(pairs("--precision 100") < pairs("--precision 0 --budget 2"));
}
