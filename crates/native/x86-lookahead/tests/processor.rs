//! The interpreter against the real processor, one instruction at a time.
//!
//! Every opcode of the legacy and VEX maps is tried with each prefix, on registers and on memory.
//! Whatever the interpreter agrees to run is then run for real, from the same random states.
#![allow(unsafe_code, missing_docs)]

#[cfg(not(all(target_os = "linux", target_arch = "x86_64")))]
#[test]
#[ignore = "needs Linux on x86-64"]
fn every_instruction_does_what_the_processor_does() {}

#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod real;

#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
#[test]
fn every_instruction_does_what_the_processor_does() {
    real::compare_all();
}
