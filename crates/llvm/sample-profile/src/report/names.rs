//! Names as people read them.

use std::fmt::{self, Display};

use crate::model::profile::Function;

/// A function's key, spelled out only as it is written.
pub(super) enum Key<'a> {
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
            f.write_str(&name.demangled())?;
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
