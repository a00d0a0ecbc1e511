//! Giving one name to the methods that the two sides name differently, before they are paired.

use std::borrow::Cow;

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexMap;

use crate::listing::{Listing, Methods};
use crate::options::Options;
use crate::{spelling, tier};

/// The names in the listings of base and of diff that stand for one method.
pub(crate) type ListedNames = [Vec<Box<str>>; 2];

pub(crate) struct Renamed {
    /// Of base and of diff.
    pub(crate) methods: [Methods; 2],
    /// For each new name, the old ones.
    pub(crate) listed_names: HashMap<Box<str>, ListedNames>,
}

/// The methods to compare, under the names by which they pair up.
pub(crate) fn apply(listings: [Listing; 2], options: &Options) -> Renamed {
    // A method that one side could not measure must not look removed or added.
    let interleaved = listings.iter().flat_map(|listing| &listing.interleaved);
    let unmeasured: foldhash::HashSet<String> = interleaved
        .map(|name| key(name, options).into_owned())
        .collect();
    let mut methods = listings.map(|listing| listing.methods);
    for side in &mut methods {
        if !unmeasured.is_empty() {
            side.retain(|name, _| !unmeasured.contains(&*key(name, options)));
        }
        if options.pair_tiers {
            keep_most_optimised(side);
        }
    }
    let mut listed_names = HashMap::default();
    if options.pair_tiers || options.normalize_types {
        listed_names = groups_to_rename(&methods, options);
        rename(&mut methods, &listed_names);
    }
    Renamed {
        methods,
        listed_names,
    }
}

/// What is left of a name when the differences that the options allow are taken out.
fn key<'n>(name: &'n str, options: &Options) -> Cow<'n, str> {
    let name = if options.pair_tiers {
        tier::split(name).0
    } else {
        name
    };
    if options.normalize_types {
        spelling::canonical(name).into()
    } else {
        name.into()
    }
}

/// Drops the listings that a later tier of the same method replaced.
fn keep_most_optimised(methods: &mut Methods) {
    let mut best: HashMap<Box<str>, tier::Optimisation> = HashMap::default();
    for name in methods.keys() {
        let level = tier::optimisation(name);
        let highest = best.entry(tier::split(name).0.into()).or_insert(level);
        *highest = level.max(*highest);
    }
    methods.retain(|name, _| best[tier::split(name).0] == tier::optimisation(name));
}

/// The groups of names with one key that are on both sides but differ, each by its new name.
fn groups_to_rename(methods: &[Methods; 2], options: &Options) -> HashMap<Box<str>, ListedNames> {
    let mut groups: IndexMap<Cow<'_, str>, ListedNames, RandomState> = IndexMap::default();
    for (side, methods) in methods.iter().enumerate() {
        for name in methods.keys() {
            groups.entry(key(name, options)).or_default()[side].push(name.clone());
        }
    }
    let mut renamed = HashMap::default();
    for [base, diff] in groups.into_values() {
        let (Some(first_base), Some(first_diff)) = (base.first(), diff.first()) else {
            continue;
        };
        let agree =
            base.len() == diff.len() && base.iter().all(|name| methods[1].contains_key(name));
        if !agree {
            renamed.insert(shared_name(first_base, first_diff), [base, diff]);
        }
    }
    renamed
}

/// The base name, with both tiers if they differ.
fn shared_name(base: &str, diff: &str) -> Box<str> {
    match (tier::split(base), tier::split(diff)) {
        ((stem, Some(base_tier)), (_, Some(diff_tier))) if base_tier != diff_tier => {
            format!("{stem} ({base_tier} vs {diff_tier})").into()
        }
        _ => base.into(),
    }
}

fn rename(methods: &mut [Methods; 2], groups: &HashMap<Box<str>, ListedNames>) {
    for (side, methods) in methods.iter_mut().enumerate() {
        let mut new_names = HashMap::default();
        for (new_name, listed) in groups {
            for name in &listed[side] {
                new_names.insert(name, new_name);
            }
        }
        for (name, method) in std::mem::take(methods) {
            let name = match new_names.get(&name) {
                Some(&new_name) => new_name.clone(),
                None => name,
            };
            methods.entry(name).or_default().absorb(&method);
        }
    }
}
