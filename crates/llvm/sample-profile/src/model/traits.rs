//! What kind of profile it is.

use crate::error::{ErrorKind, Result};

/// What holds for a profile as a whole.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Traits {
    pub(crate) contexts: bool,
    pub(crate) probes: bool,
    pub(crate) flow_sensitive: bool,
    pub(crate) preinlined: bool,
    /// Some name that is known only by its GUID holds `.__uniq.`.
    pub(crate) hidden_uniq: bool,
}

impl Traits {
    /// How functions are keyed, in words.
    pub(crate) fn keys(self) -> &'static str {
        if self.contexts {
            "context-sensitive"
        } else {
            "flat"
        }
    }

    /// What locations stand for, in words.
    pub(crate) fn locations(self) -> &'static str {
        if self.probes {
            "probe-based"
        } else {
            "line-based"
        }
    }

    /// Checks that counts of `self` and of `other` mean the same thing.
    pub(crate) fn check_compatible(self, other: Self) -> Result<()> {
        for describe in [Self::keys, Self::locations] {
            let found = describe(self);
            let expected = describe(other);
            if found != expected {
                return Err(ErrorKind::Incompatible { found, expected }.into());
            }
        }
        Ok(())
    }

    pub(crate) fn union(self, other: Self) -> Self {
        Self {
            contexts: self.contexts | other.contexts,
            probes: self.probes | other.probes,
            flow_sensitive: self.flow_sensitive | other.flow_sensitive,
            preinlined: self.preinlined | other.preinlined,
            hidden_uniq: self.hidden_uniq | other.hidden_uniq,
        }
    }
}
