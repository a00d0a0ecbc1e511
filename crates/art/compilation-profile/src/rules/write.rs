//! Writing a profile back as rules.

use std::collections::BTreeMap;
use std::io::{self, Write};

use crate::names::Names;
use crate::{Flags, Profile};

/// What [`write()`] did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Written {
    /// Lines written.
    pub rules: usize,
    /// Methods and classes that no rule can stand for: their dex is not in the apps, they are
    /// primitive types, or they have only boot flags.
    pub left_out: usize,
}

/// Writes one rule for each method and class, sorted by name. Inline caches are not written.
pub fn write(profile: &Profile, names: &Names<'_>, mut out: impl Write) -> io::Result<Written> {
    let (mut rules, mut left_out) = (BTreeMap::<String, Flags>::new(), 0);
    for entry in profile.dexes() {
        let Some(dex) = names.of(entry) else {
            left_out += entry.methods().count() + entry.count_classes();
            continue;
        };
        let methods = entry.methods().map(|(index, flags)| {
            dex.method(index)
                .filter(|_| !flags.letters().is_empty())
                .map(|method| (method.to_string(), flags))
        });
        let classes = entry
            .classes()
            .map(|class| dex.class(class))
            .chain(entry.class_defs().map(|at| dex.class_def(at)));
        for rule in methods.chain(classes.map(|class| Some((class?, Flags::NONE)))) {
            let is_rule =
                |name: &str| name.starts_with('L') || name.starts_with('[') && !name.contains("->");
            match rule.filter(|(name, _)| {
                is_rule(name) && !name.contains(|c: char| c.is_control() || "*?#".contains(c))
            }) {
                Some((name, flags)) => *rules.entry(name).or_default() |= flags,
                None => left_out += 1,
            }
        }
    }
    rules
        .iter()
        .try_for_each(|(name, flags)| writeln!(out, "{}{name}", flags.letters()))?;
    Ok(Written {
        rules: rules.len(),
        left_out,
    })
}
