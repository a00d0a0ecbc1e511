//! Which functions of a program the names in a profile mean.

use std::borrow::Cow;

use bstr::ByteSlice;
use foldhash::HashMap;
use pgokit_symbol::Suffix;
use smallvec::SmallVec;

use crate::dotnet;
use crate::symbols::{SymbolId, Symbols};

/// Of more statics of one name than this, only the first are told apart by their object file.
const MAX_NAMESAKES: usize = 32;

/// The functions that one name may mean.
pub(crate) type Matches = SmallVec<[SymbolId; 2]>;

/// For each of `names`, the functions that it may mean. With `numbers_locals`, a name may end in
/// BOLT's `/N` or `/file/N`.
pub(crate) fn match_names(
    symbols: &Symbols,
    names: &[&[u8]],
    numbers_locals: bool,
) -> Vec<Matches> {
    let mut matches = vec![Matches::new(); names.len()];
    match_open_names(symbols, names, &[], &mut matches);
    let mut bare_names = names.to_vec();
    if numbers_locals {
        for name in &mut bare_names {
            *name = name.split_once_str("/").map_or(name, |(bare, _)| bare);
        }
        match_open_names(symbols, &bare_names, &[], &mut matches);
    }
    for ignored in [&[Suffix::PROMOTED][..], &[Suffix::PROMOTED, Suffix::UNIQUE]] {
        match_open_names(symbols, &bare_names, ignored, &mut matches);
    }
    if symbols.is_from_crossgen2() {
        let open = open_names(&matches);
        let wanted: Vec<&[u8]> = open.iter().map(|&index| names[index]).collect();
        for (index, found) in open.into_iter().zip(dotnet::bridge(&wanted, symbols)) {
            matches[index].extend(found);
        }
    }
    matches
}

fn open_names(matches: &[Matches]) -> Vec<usize> {
    (0..matches.len())
        .filter(|&index| matches[index].is_empty())
        .collect()
}

fn without<'n>(name: &'n [u8], suffixes: &[Suffix]) -> Cow<'n, [u8]> {
    let mut name = Cow::Borrowed(name);
    for suffix in suffixes {
        if let Cow::Owned(shorter) = suffix.remove(&name) {
            name = Cow::Owned(shorter);
        }
    }
    name
}

/// Matches the names that have no match yet, comparing without the `ignored` suffixes.
fn match_open_names(
    symbols: &Symbols,
    names: &[&[u8]],
    ignored: &[Suffix],
    matches: &mut [Matches],
) {
    let open = open_names(matches);
    if open.is_empty() {
        return;
    }
    let key = |index: usize| without(names[index], ignored);
    let mut found: HashMap<_, _> = open
        .iter()
        .map(|&index| (key(index), Matches::new()))
        .collect();
    for (id, symbol) in symbols.iter() {
        let mut add = |name| {
            if let Some(list) = found.get_mut(&without(name, ignored))
                && list.len() < MAX_NAMESAKES
            {
                list.push(id);
            }
        };
        add(symbol.name());
        if symbol.link_name() != symbol.name() {
            add(symbol.link_name());
        }
    }
    for index in open {
        let list = &found[&key(index)];
        // Dropping a suffix is a guess, so it must lead to one function, or to its aliases.
        let is_one_function = list
            .iter()
            .all(|&id| symbols[id].address() == symbols[list[0]].address());
        if ignored.is_empty() || is_one_function {
            matches[index] = list.clone();
        }
    }
}
