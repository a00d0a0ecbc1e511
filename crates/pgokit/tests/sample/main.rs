//! `sampleprof`, run as its users run it.

#[path = "../common/flags.rs"]
mod flags;
mod gen_flags;
mod gen_inputs;
mod generate;
mod profile_flags;
mod profiles;
mod safety;

#[test]
fn knows_its_version() {
    let output = std::process::Command::new(env!("CARGO_BIN_EXE_sampleprof"))
        .arg("--version")
        .output()
        .unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).contains(env!("CARGO_PKG_VERSION")));
}
