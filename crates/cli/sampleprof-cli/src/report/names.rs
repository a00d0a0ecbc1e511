//! Names as people read them.

use std::fmt::{self, Display};
use std::io::{Cursor, Write};

use sample_profile::{Function, Name};

pub(super) fn demangled(name: Name<'_>) -> String {
    pgokit_cli::demangle(&name.to_text())
}

/// A function's key, spelled out only as it is written.
pub(crate) enum Key<'a> {
    /// As in a text profile.
    Exact(Function<'a>),
    /// With demangled names. Of a long context, only the last frames are given.
    Readable(Function<'a>),
}

impl Display for Key<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const MAX_FRAMES: usize = 32;
        let function = match self {
            Self::Exact(function) => return function.context().fmt(f),
            Self::Readable(function) => function,
        };
        let skipped = function.frames().len().saturating_sub(MAX_FRAMES);
        if skipped > 0 {
            write!(f, "({skipped} more) @ ")?;
        }
        let mut frames = function.frames().skip(skipped);
        while let Some((name, location)) = frames.next() {
            f.write_str(&demangled(name))?;
            if frames.len() > 0 {
                write!(f, ":{location} @ ")?;
            }
        }
        Ok(())
    }
}

impl serde::Serialize for Key<'_> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// The start of a function's readable key: more than a page shows of it.
pub(crate) fn label(function: Function<'_>) -> String {
    let mut text = Cursor::new([0; 4096]);
    // This fails once the buffer is full.
    let _ = write!(text, "{}", Key::Readable(function));
    String::from_utf8_lossy(&text.get_ref()[..text.position() as usize]).into_owned()
}
