//! The calls in an LLVM or GCC sample profile.

use std::borrow::Cow;

use foldhash::HashMap;
use pgokit_symbol::{Suffix, guid};
use sample_profile::{Name, Profile};

use super::table::Calls;
use crate::error::Error;
use crate::symbols::Symbols;

impl Calls {
    /// The call targets of a sample profile. If it was written with MD5 names, `symbols` turn
    /// those back into names.
    pub fn from_sample_profile(profile: &Profile, symbols: &Symbols) -> Result<Self, Error> {
        let mut by_guid = HashMap::default();
        if profile.names().any(is_guid) {
            by_guid = names_by_guid(symbols);
        }
        let spell = |name: Name<'_>| -> Vec<u8> {
            if is_guid(name)
                && let Some(known) = by_guid.get(&name.guid())
            {
                return known.to_vec();
            }
            name.to_text().into_owned()
        };
        let edges = profile.call_edges().into_iter();
        Self::from_pairs(edges.map(|edge| (spell(edge.caller), spell(edge.callee), edge.count)))
    }
}

fn is_guid(name: Name<'_>) -> bool {
    name.to_text().iter().all(u8::is_ascii_digit)
}

/// Each spelling that a profile may have hashed: the symbol, and the symbol without its suffixes.
fn names_by_guid(symbols: &Symbols) -> HashMap<u64, Cow<'_, [u8]>> {
    let mut names = HashMap::default();
    for symbol in symbols.list() {
        let mut name = Cow::Borrowed(symbol.link_name());
        names.insert(guid(&name), name.clone());
        for suffix in [Suffix::PROMOTED, Suffix::UNIQUE] {
            if suffix.is_in(&name) {
                name = suffix.remove(&name).into_owned().into();
                names.insert(guid(&name), name.clone());
            }
        }
    }
    names
}
