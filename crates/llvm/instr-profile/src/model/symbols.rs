//! From keys back to names.

use foldhash::HashMap;

use super::profile::Profile;

/// The names of a profile's functions and vtables, by key.
#[derive(Debug)]
pub struct Symbols<'a>(HashMap<u64, &'a [u8]>);

impl<'a> Symbols<'a> {
    /// The names in `profile`.
    pub fn new(profile: &'a Profile) -> Self {
        let functions = profile
            .records
            .iter()
            .map(|record| (record.key, record.name()));
        let others = profile.vtable_names.iter().chain(&profile.other_names);
        let others = others.map(|name| (pgokit_symbol::guid(name), &**name));
        Self(functions.chain(others).collect())
    }

    /// The name with this key, if the profile has it.
    pub fn name(&self, key: u64) -> Option<&'a [u8]> {
        self.0.get(&key).copied()
    }
}
