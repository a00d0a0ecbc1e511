//! The names that perf gives to events, such as `cycles:u` or `cpu_atom/cycles/upp`.

use bstr::ByteSlice;

/// The event without its PMU and modifiers. On a hybrid processor perf opens one event for each
/// kind of core, and these then have the same base name.
pub(crate) fn base_name(name: &[u8]) -> &[u8] {
    let name = name.split_str("/").nth(1).unwrap_or(name);
    name.split_str(":").next().unwrap_or(name)
}

/// Whether the event's samples show where a program faults, misses or sleeps, and not where it runs.
pub(crate) fn is_incident(name: &[u8]) -> bool {
    const WORDS: [&str; 6] = ["fault", "miss", "misp", "switch", "migration", "mem-"];
    let name = base_name(name).to_ascii_lowercase();
    name == b"cs" || WORDS.iter().any(|word| name.contains_str(word))
}
