//! Cargo projects, with the slips that otherwise give no PGO at all.

use crate::project::{Project, RIGGED, Test, applied, tests};

pub(crate) const TESTS: &[Test] = tests! {
    the_demo_is_optimised_and_left_as_it_was: ;
    counts_outlive_a_version_bump_strip_and_lto: ;
    samples_outlive_a_version_bump_strip_and_lto: PERF_EVENTS;
    cargo_test_and_the_dev_profile_train_the_program: ;
    the_users_rustflags_are_kept: ;
    a_second_round_rebuilds: ;
    the_order_for_start_up_outlives_a_version_bump: ;
    a_folder_of_profiles_counts_each_once: ;
    cargos_own_flags_choose_what_is_built: ;
};

fn the_demo_is_optimised_and_left_as_it_was() {
    let project = Project::copy_of("calc");
    let expected = project.ok("cargo run -q --release 500").printed;
    let before = project.listing();
    project.ok(&format!(
        "cargo pgokit optimize {RIGGED} -o ../fast --html ../page.html -- 2000"
    ));
    assert_eq!(project.ok("../fast 500").printed, expected);
    assert!(project.0.read("page.html").contains("instrument"));
    assert_eq!(project.listing(), before);
    project.ok("test -s pgo-profiles/calc.profdata; ! cmp -s ../fast target/release/calc");
}

fn the_order_for_start_up_outlives_a_version_bump() {
    let project = Project::copy_of("calc");
    let trained = project.report("optimize", &format!("--startup {RIGGED} -- 2000"));
    project.ok("sed -i 's/0.1.0/0.2.0/' Cargo.toml");
    for report in [trained, project.report("build", "")] {
        let pages = |when: &str| report["candidates"][0]["startup"][when].as_u64().unwrap();
        assert!(2 * pages("pages_after") < pages("pages_before"), "{report}");
    }
    project.fails(
        "pgokit optimize --startup --train 'cargo test'",
        "does not start the program",
    );
    project.ok(&format!(
        "pgokit optimize {RIGGED} -- 2000; test ! -e pgo-profiles/calc.trace"
    ));
}

fn outlives_changes(method: &str) {
    let project = Project::copy_of("calc");
    let fresh = project.report("optimize", &format!("--method {method} {RIGGED} -- 60000"));
    assert!(applied(&fresh) > 95.0, "{fresh}");
    project.ok("sed -i 's/0.1.0/0.2.0/' Cargo.toml
         printf '[profile.release]\\nstrip = true\\nlto = true\\n' >> Cargo.toml
         sed -i 's|^        let mut left = self.operand|// One\\n// Two\\n&|' src/main.rs");
    let carried = project.report("build", "-o ../fast --min-applied 90");
    assert!(applied(&carried) > 90.0, "{carried}");
    project.ok("../fast 5; ! grep -q '\\.symtab' ../fast");
}

fn counts_outlive_a_version_bump_strip_and_lto() {
    outlives_changes("instrument");
}

fn samples_outlive_a_version_bump_strip_and_lto() {
    outlives_changes("sample");
}

fn cargo_test_and_the_dev_profile_train_the_program() {
    let project = Project::copy_of("calc");
    for workload in ["cargo test", "cargo run 500"] {
        let report = project.report("optimize", &format!("--train '{workload}' {RIGGED}"));
        assert!(applied(&report) > 90.0, "{workload}: {report}");
    }
}

fn the_users_rustflags_are_kept() {
    let project = Project::copy_of("calc");
    project.ok("mkdir .cargo; echo '#[cfg(not(mine))] compile_error!(\"a flag was lost\");' >> src/main.rs");
    let optimize = format!("pgokit optimize {RIGGED} -- 100");
    project.fails(&optimize, "a flag was lost");
    project.ok(&format!("RUSTFLAGS='--cfg mine' {optimize}"));
    for table in ["build", "target.'cfg(unix)'"] {
        project.ok(&format!(
            "printf \"[{table}]\\nrustflags = ['--cfg=mine']\\n\" > .cargo/config.toml; {optimize}"
        ));
    }
}

fn a_second_round_rebuilds() {
    let project = Project::copy_of("calc");
    project.ok(&format!(
        "pgokit optimize {RIGGED} --profiles ../kept -o ../first -- 0
         pgokit optimize {RIGGED} --profiles ../kept -o ../second -- 2000
         if cmp -s ../first ../second; then exit 1; fi
         pgokit optimize --use ../kept/calc.profdata --work-dir ../work -o ../third
         test -d ../work/pgokit-builds; test -s pgo-profiles/calc.profdata"
    ));
}

fn a_folder_of_profiles_counts_each_once() {
    let project = Project::copy_of("calc");
    project.ok(&format!(
        "pgokit optimize {RIGGED} --profiles ../kept -- 100
         ln -s calc.profdata ../kept/latest
         pgokit optimize --use ../kept
         cmp ../kept/calc.profdata pgo-profiles/calc.profdata"
    ));
}

fn cargos_own_flags_choose_what_is_built() {
    let project = Project::copy_of("calc");
    project.ok(
        "mkdir src/bin examples; cp src/main.rs src/bin/other.rs; cp src/main.rs examples/sample.rs
         printf '[features]\\ndefault = [\"unwanted\"]\\nunwanted = []\\nwanted = []\\n[profile.dist]\\ninherits = \"release\"\\n' >> Cargo.toml
         echo '#[cfg(any(feature = \"unwanted\", not(feature = \"wanted\")))] compile_error!(\"wrong features\");' >> src/bin/other.rs",
    );
    let features = "--no-default-features --features wanted";
    project.fails(
        &format!("pgokit optimize {features}"),
        "choose one with --bin: calc, other",
    );
    project.fails(
        "pgokit optimize --bin other --all-features",
        "wrong features",
    );
    project.fails("pgokit optimize --package absent", "absent");
    project.fails("pgokit optimize --bin calc --target nowhere", "nowhere");
    project.fails("pgokit optimize --example absent", "absent");
    project.fails(
        "pgokit optimize --bin calc --profile dev",
        "does not optimise",
    );
    project.fails(
        "rm Cargo.lock; pgokit optimize --bin calc --locked",
        "--locked",
    );
    let report = project.report(
        "optimize",
        &format!("--manifest-path Cargo.toml --bin other --profile dist {features} {RIGGED} -- 9"),
    );
    assert!(
        report["program"].as_str().unwrap().ends_with("/dist/other"),
        "{report}"
    );
}
