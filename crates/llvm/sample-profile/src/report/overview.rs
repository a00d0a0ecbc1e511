//! A profile in a dozen lines.

use std::io::{self, Write};

use super::names::Key;
use crate::model::profile::Profile;
use crate::spelling::percent;

/// What kind of profile it is, such as `flat, line-based`.
pub fn kind_of(profile: &Profile) -> String {
    format!("{}, {}", profile.traits.keys(), profile.traits.locations())
}

/// Writes what kind of profile it is, and its hottest functions.
pub fn write_overview(mut out: impl Write, profile: &Profile) -> io::Result<()> {
    const SHOWN: usize = 10;
    let kind = kind_of(profile);
    let count = profile.len();
    let keys = if profile.is_context_sensitive() {
        "contexts"
    } else {
        "functions"
    };
    let total = profile.total();
    writeln!(
        out,
        "A {kind} profile of {count} {keys} and {total} samples. The hottest:"
    )?;
    for function in profile.functions().take(SHOWN) {
        let samples = function.record().total();
        let share = percent(samples, total);
        writeln!(
            out,
            "{share:6.1}% {samples:>12}  {}",
            Key::Readable(function)
        )?;
    }
    Ok(())
}
