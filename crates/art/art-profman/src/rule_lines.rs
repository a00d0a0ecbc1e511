//! `--dump-classes-and-methods`: profiles as sorted lines in profman's dialect of rules, as its
//! `GetClassNamesAndMethods` gives them.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::sync::Arc;

use compilation_profile::{Dex, InlineCache, Profile, Type};
use dex_index::encode_name;
use foldhash::HashSet;

use crate::classpath::{Classpath, InstalledDex};
use crate::dump::in_file_order;

/// The distinct rules of some profiles.
#[derive(Debug)]
pub struct RuleLines<'a> {
    classpath: &'a Classpath<'a>,
    /// Each is a class or method, and then the pieces of its inline caches.
    lines: BTreeSet<(String, Vec<Arc<str>>)>,
    /// Any number of caches may hold one long name, so the lines share their pieces.
    pieces: HashSet<Arc<str>>,
}

impl<'a> RuleLines<'a> {
    /// No rules yet. Names come from `classpath`, and entries for other dex files are left out.
    pub fn new(classpath: &'a Classpath<'a>) -> Self {
        Self {
            classpath,
            lines: BTreeSet::new(),
            pieces: HashSet::default(),
        }
    }

    /// Adds the classes and methods of `profile`.
    pub fn add(&mut self, profile: &Profile) {
        let classpath = self.classpath;
        for dex in &classpath.dexes {
            let Some(entry) = profile.dexes().find(|&entry| dex.owns(entry)) else {
                continue;
            };
            let classes = entry
                .classes()
                .filter_map(|class| classpath.descriptor(entry, class));
            let defined = entry
                .class_defs()
                .filter_map(|at| Some(dex.tables.class(at.into())?.descriptor().to_owned()));
            self.lines
                .extend(classes.chain(defined).map(|class| (class, Vec::new())));
            for (index, flags) in entry
                .methods()
                .filter(|(_, flags)| !flags.letters().is_empty())
            {
                if let Some(name) = dex.tables.method(index) {
                    let caches = self.caches_by_receiver(dex, entry, index);
                    self.lines.insert((format!("{flags}{name}"), caches));
                }
            }
        }
    }

    /// Writes the lines, sorted and in modified UTF-8.
    pub fn write(&self, mut out: impl Write) -> io::Result<()> {
        for (head, caches) in &self.lines {
            out.write_all(&encode_name(head))?;
            for piece in caches {
                out.write_all(&encode_name(piece))?;
            }
            writeln!(out)?;
        }
        Ok(())
    }

    fn piece(&mut self, separator: &str, name: &str) -> Arc<str> {
        let piece: Arc<str> = [separator, name].concat().into();
        if let Some(known) = self.pieces.get(&piece) {
            return Arc::clone(known);
        }
        self.pieces.insert(Arc::clone(&piece));
        piece
    }

    /// `+]Lreceiver;La;,Lb;`, with the sites that call methods of one class taken together.
    fn caches_by_receiver(
        &mut self,
        dex: &InstalledDex<'_>,
        entry: Dex<'_>,
        method: u32,
    ) -> Vec<Arc<str>> {
        let mut pieces = Vec::new();
        for (receiver, seen) in group_by_receiver(dex, entry, method) {
            pieces.push(self.piece(if pieces.is_empty() { "+]" } else { "]" }, &receiver));
            let types = in_file_order(entry, seen.types).into_iter();
            let names: Option<Vec<_>> = types
                .map(|kind| self.classpath.descriptor(entry, kind))
                .collect();
            match names {
                Some(names) if !seen.is_missing && !seen.is_megamorphic => {
                    for (position, name) in names.iter().enumerate() {
                        pieces.push(self.piece(if position == 0 { "" } else { "," }, name));
                    }
                }
                Some(_) if !seen.is_missing => pieces.push(self.piece("", "megamorphic_types")),
                _ => pieces.push(self.piece("", "missing_types")),
            }
        }
        pieces
    }
}

/// What some call sites have seen between them.
#[derive(Default)]
struct Seen<'a> {
    types: BTreeSet<Type<'a>>,
    is_megamorphic: bool,
    is_missing: bool,
}

/// The caches of a method, by the class that the call at each one's pc names.
fn group_by_receiver<'a>(
    dex: &InstalledDex<'_>,
    entry: Dex<'a>,
    method: u32,
) -> BTreeMap<String, Seen<'a>> {
    let mut groups: BTreeMap<String, Seen<'_>> = BTreeMap::new();
    // Most methods have no cache, and need not be decoded.
    if entry.inline_caches(method).next().is_none() {
        return groups;
    }
    let calls = dex
        .tables
        .find_definition(method)
        .map(|body| body.virtual_calls())
        .unwrap_or_default();
    for (pc, cache) in entry.inline_caches(method) {
        if cache != InlineCache::Types(Vec::new())
            && let Ok(position) = calls.binary_search_by_key(&pc.into(), |call| call.pc)
            && let Some(callee) = dex.tables.method(calls[position].method.into())
        {
            let seen = groups.entry(callee.class().to_owned()).or_default();
            match cache {
                InlineCache::Types(types) => seen.types.extend(types),
                InlineCache::Megamorphic => seen.is_megamorphic = true,
                InlineCache::Missing => seen.is_missing = true,
            }
        }
    }
    groups
}
