//! llvm-profgen's flags that we lack. Each is known by name, so that it can be refused with a reason.

const DISASSEMBLY: &str = "use llvm-objdump -d -l to see code";

const FLAGS: &[(&str, &str)] = &[
    ("kernel", "only user-space binaries can be profiled"),
    ("data-access-perftrace", "vtable counts are not collected"),
    (
        "load-function-from-symbol",
        "with probes, symbols always stand in for missing debug info",
    ),
    ("show-disassembly-only", DISASSEMBLY),
    ("disassemble-functions", DISASSEMBLY),
    ("show-source-locations", DISASSEMBLY),
    ("show-canonical-fname", DISASSEMBLY),
    ("show-pseudo-probe", "probes cannot be listed"),
    (
        "show-mmap-events",
        "`perf script --show-mmap-events` lists mappings",
    ),
    (
        "show-detailed-warning",
        "dropped samples are counted by cause instead",
    ),
    (
        "generate-merged-base-profiles",
        "write --gen-cs-nested-profile=0, then give it to `merge`",
    ),
    (
        "sort-profiled-scc-member",
        "the members of a recursive cycle keep the order they are found in",
    ),
    ("color", "messages have no colour"),
];

/// Why the flag with this name is refused, if it is one of them.
pub(crate) fn reason(name: &str) -> Option<&'static str> {
    FLAGS.iter().find(|flag| flag.0 == name).map(|flag| flag.1)
}
