//! The library through its public interface.

mod formats;
mod orders;
mod startup;

use code_layout::{Calls, CallsFormat, Symbols, SymbolsFormat};

fn symbols(text: &str) -> Symbols {
    Symbols::read(text.as_bytes(), SymbolsFormat::detect(text.as_bytes())).unwrap()
}

fn calls(text: &str) -> Calls {
    Calls::read(text.as_bytes(), CallsFormat::detect(text.as_bytes())).unwrap()
}

fn text(name: &[u8]) -> &str {
    str::from_utf8(name).unwrap()
}

fn seeded(cases: u32) -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        cases,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}

/// A static `f` in each of two files, an alias, a demangled name, and code outside `.text`.
const LLD_MAP: &str = "\
     VMA      LMA     Size Align Out     In      Symbol
    1000     1000       c0    32 .text
    1000     1000       10    16         a.o:(.text.f)
    1000     1000        0     1                 $x
    1000     1000       10     1                 f
    1010     1010       21    16         a.o:(.text.main)
    1010     1010       21     1                 main
    1010     1010       21     1                 entry
    1040     1040       40    32         lib.a(b.o):(.text.hot._ZN1n1gEv)
    1040     1040       40     1                 n::g()
    1080     1080       40    16         lib.a(b.o):(.text.f)
    1080     1080       40     1                 f
    2000     2000        8     4 .text.boot
    2000     2000        8     4         a.o:(.text.boot)
    2000     2000        8     1                 boot
    3000     3000        8     8 .data
    3000     3000        8     8         a.o:(.data)
    3000     3000        8     1                 table
";
