//! `--dump-classes-and-methods`: profiles as sorted lines in profman's dialect of rules.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::sync::Arc;

use dex_index::encode_name;
use foldhash::HashSet;

use super::dump::in_file_order;
use super::{Classpath, Located};
use crate::{Dex, InlineCache, Profile, Type};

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
            let Some(entry) = profile.dexes().find(|&entry| dex.is(entry)) else {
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
            caches
                .iter()
                .try_for_each(|piece| out.write_all(&encode_name(piece)))?;
            writeln!(out)?;
        }
        Ok(())
    }

    fn piece(&mut self, separator: &str, name: &str) -> Arc<str> {
        let piece: Arc<str> = [separator, name].concat().into();
        self.pieces.get(&piece).cloned().unwrap_or_else(|| {
            self.pieces.insert(Arc::clone(&piece));
            piece
        })
    }

    /// `+]Lreceiver;La;,Lb;`, with the sites that call methods of one class taken together.
    fn caches_by_receiver(
        &mut self,
        dex: &Located<'_>,
        entry: Dex<'_>,
        method: u32,
    ) -> Vec<Arc<str>> {
        let mut caches = entry
            .inline_caches(method)
            .filter(|(_, cache)| *cache != InlineCache::Types(Vec::new()))
            .peekable();
        let definition = caches
            .peek()
            .and_then(|_| dex.tables.find_definition(method));
        let calls = definition
            .map(|definition| definition.virtual_calls())
            .unwrap_or_default();
        let mut groups: BTreeMap<String, Seen<'_>> = BTreeMap::new();
        for (pc, cache) in caches {
            let call = calls.binary_search_by_key(&pc.into(), |call| call.pc).ok();
            if let Some(callee) = call.and_then(|at| dex.tables.method(calls[at].method.into())) {
                let seen = groups.entry(callee.class().to_owned()).or_default();
                match cache {
                    InlineCache::Types(types) => seen.types.extend(types),
                    InlineCache::Megamorphic => seen.megamorphic = true,
                    InlineCache::Missing => seen.missing = true,
                }
            }
        }
        let mut pieces = Vec::new();
        for (receiver, seen) in groups {
            pieces.push(self.piece(if pieces.is_empty() { "+]" } else { "]" }, &receiver));
            let name = |(at, kind)| {
                let descriptor = self.classpath.descriptor(entry, kind)?;
                Some(self.piece(if at == 0 { "" } else { "," }, &descriptor))
            };
            let types = in_file_order(entry, seen.types).into_iter().enumerate();
            match types
                .map(name)
                .collect::<Option<Vec<_>>>()
                .filter(|_| !seen.missing)
            {
                None => pieces.push(self.piece("", "missing_types")),
                Some(_) if seen.megamorphic => pieces.push(self.piece("", "megamorphic_types")),
                Some(names) => pieces.extend(names),
            }
        }
        pieces
    }
}

/// What some call sites have seen between them.
#[derive(Default)]
struct Seen<'a> {
    types: BTreeSet<Type<'a>>,
    megamorphic: bool,
    missing: bool,
}
