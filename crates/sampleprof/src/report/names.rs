//! Names as people read them.

use sample_profile::{Function, Name};

pub(super) fn demangled(name: Name<'_>) -> String {
    pgokit_cli::demangle(&name.to_text())
}

/// A function's key with demangled names. Of a long context, only the last frames are given.
pub(crate) fn readable(function: Function<'_>) -> String {
    const MAX_FRAMES: usize = 32;
    let skipped = function.frames().len().saturating_sub(MAX_FRAMES);
    let mut text = if skipped > 0 {
        format!("({skipped} more) @ ")
    } else {
        String::new()
    };
    let mut frames = function.frames().skip(skipped);
    while let Some((name, location)) = frames.next() {
        text += &demangled(name);
        if frames.len() > 0 {
            text += &format!(":{location} @ ");
        }
    }
    text
}
