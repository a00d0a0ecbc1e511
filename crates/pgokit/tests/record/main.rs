//! `sampleprof record` on real programs. A test whose needs this machine lacks is reported as ignored.

#[cfg(target_os = "linux")]
mod bench;
#[cfg(target_os = "linux")]
mod complete;
#[cfg(target_os = "linux")]
mod counts;
mod gcc;
#[cfg(target_os = "linux")]
mod needs;
#[cfg(target_os = "linux")]
mod other_tools;
#[cfg(target_os = "linux")]
mod unchanged;

use libtest_mimic::{Arguments, Trial};

#[cfg(target_os = "linux")]
fn trials() -> Vec<Trial> {
    let machine = needs::Machine::probe();
    let tests = unchanged::TESTS
        .iter()
        .chain(complete::TESTS)
        .chain(counts::TESTS)
        .chain(gcc::TESTS)
        .chain(other_tools::TESTS);
    let trial = |&(name, needs, test): &needs::Test| {
        let trial = Trial::test(name, move || {
            test();
            Ok(())
        });
        match needs.iter().find(|&&need| !machine.has(need)) {
            Some(need) => trial
                .with_ignored_flag(true)
                .with_kind(format!("needs {need:?}")),
            None => trial,
        }
    };
    tests.map(trial).collect()
}

#[cfg(not(target_os = "linux"))]
fn trials() -> Vec<Trial> {
    vec![Trial::test("recording", || Err("needs Linux".into())).with_ignored_flag(true)]
}

fn main() -> std::process::ExitCode {
    libtest_mimic::run(&Arguments::from_args(), trials()).exit_code()
}
