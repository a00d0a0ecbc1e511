//! `pgokit optimize`, `build` and `compare`, and carried profiles, on real projects. A test whose
//! needs this machine lacks is reported as ignored.

#[cfg(target_os = "linux")]
#[allow(dead_code)]
#[path = "../record/bench.rs"]
mod bench;
#[cfg(target_os = "linux")]
mod c_projects;
#[cfg(target_os = "linux")]
mod cargo_projects;
#[cfg(target_os = "linux")]
mod flags;
#[cfg(target_os = "linux")]
mod project;
#[cfg(target_os = "linux")]
mod stale;
#[cfg(target_os = "linux")]
mod verdict;

use libtest_mimic::{Arguments, Trial};

#[cfg(target_os = "linux")]
fn trials() -> Vec<Trial> {
    let tests = [
        cargo_projects::TESTS,
        c_projects::TESTS,
        flags::TESTS,
        stale::TESTS,
        verdict::TESTS,
    ]
    .concat();
    let bench = bench::Bench::new();
    let trial = |(name, needs, test): project::Test| {
        let trial = Trial::test(name, move || {
            test();
            Ok(())
        });
        match needs.iter().find(|probe| bench.run(probe).code != Some(0)) {
            Some(probe) => trial
                .with_ignored_flag(true)
                .with_kind(format!("needs `{probe}` to succeed")),
            None => trial,
        }
    };
    tests.into_iter().map(trial).collect()
}

#[cfg(not(target_os = "linux"))]
fn trials() -> Vec<Trial> {
    vec![Trial::test("optimising", || Err("needs Linux".into())).with_ignored_flag(true)]
}

fn main() -> std::process::ExitCode {
    libtest_mimic::run(&Arguments::from_args(), trials()).exit_code()
}
