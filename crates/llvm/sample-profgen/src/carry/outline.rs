//! The lines of each function and what they call, according to a profile or a binary.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::fast::RandomState;
use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;
use pgokit_binary::{Binary, Flow, FunctionId, ScopeId, Site};
use pgokit_symbol::{guid, stable_name};
use sample_profile::{Name, Profile};

use crate::error::Error;

/// Offsets from here on are lines above the function's own, or line 0. They follow no edit of the
/// function, so they are left as they are.
pub(super) const FIRST_NEGATIVE_LINE: u32 = 1 << 15;

/// A function of one [`Outlines`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Id(pub(super) usize);

/// What all copies of one function, inlined or not, have between them.
#[derive(Debug, Default)]
pub(super) struct Outline {
    /// `None` if only the GUID is known.
    pub(super) name: Option<Box<[u8]>>,
    /// The GUID of the name without what changes from build to build.
    pub(super) stable: u64,
    /// Each line, with the functions that are called or inlined there. It is empty for a function
    /// of which only the name is known.
    pub(super) lines: BTreeMap<u32, BTreeSet<Id>>,
    /// The checksums of its flow graph that probes give; there can be several of one name.
    pub(super) checksums: BTreeSet<u64>,
}

/// Functions by GUID, in order of first appearance.
#[derive(Debug, Default)]
pub(super) struct Outlines(IndexMap<u64, Outline, RandomState>);

impl std::ops::Index<Id> for Outlines {
    type Output = Outline;

    fn index(&self, id: Id) -> &Outline {
        &self.0[id.0]
    }
}

impl Outlines {
    pub(super) fn ids(&self) -> impl Iterator<Item = Id> + use<> {
        (0..self.0.len()).map(Id)
    }

    pub(super) fn guid(&self, id: Id) -> u64 {
        self.0.get_index(id.0).map_or(0, |(&guid, _)| guid)
    }

    pub(super) fn with_guid(&self, guid: u64) -> Option<Id> {
        self.0.get_index_of(&guid).map(Id)
    }

    fn add(&mut self, name: Name<'_>) -> Id {
        let own = name.guid();
        let entry = self.0.entry(own);
        let id = Id(entry.index());
        entry.or_insert_with(|| Outline {
            name: name.as_bytes().map(Box::from),
            stable: name.as_bytes().map_or(own, |name| guid(&stable_name(name))),
            ..Outline::default()
        });
        id
    }

    fn add_line(&mut self, function: Id, line: u32, callee: Option<Id>) {
        if line < FIRST_NEGATIVE_LINE {
            self.0[function.0]
                .lines
                .entry(line)
                .or_default()
                .extend(callee);
        }
    }

    pub(super) fn of_profile(profile: &Profile) -> Self {
        let mut outlines = Self::default();
        for function in profile.functions() {
            let mut caller: Option<(Id, u32)> = None;
            for (name, location) in function.frames() {
                let id = outlines.add(name);
                if let Some((caller, line)) = caller {
                    outlines.add_line(caller, line, Some(id));
                }
                caller = Some((id, location.line()));
            }
            // The records from the top level down to the current one.
            let mut path: Vec<Id> = Vec::new();
            for record in function.record().walk() {
                let id = outlines.add(record.name());
                path.truncate(record.depth());
                if let Some(&caller) = path.last() {
                    outlines.add_line(caller, record.call_site().line(), Some(id));
                }
                path.push(id);
                for line in record.lines() {
                    outlines.add_line(id, line.location().line(), None);
                    for (target, _) in line.calls() {
                        let target = outlines.add(target);
                        outlines.add_line(id, line.location().line(), Some(target));
                    }
                }
            }
        }
        outlines
    }

    /// Adds the functions of `binary` that may be those of `profile`. Decoding the rest would take
    /// most of the time for a large program.
    pub(super) fn add_binary(
        &mut self,
        binary: &mut Binary<'_>,
        profile: &Outlines,
        uses_probes: bool,
    ) -> Result<(), Error> {
        let wanted: HashSet<u64> = profile
            .ids()
            .flat_map(|id| [profile.guid(id), profile[id].stable])
            .collect();
        let mut functions = Vec::new();
        for name in binary.symbol_names().collect::<Vec<_>>() {
            let id = self.add(Name::new(name));
            if wanted.contains(&self.guid(id)) || wanted.contains(&self[id].stable) {
                functions.extend(binary.function_named(name));
            }
        }
        let mut reader = BinaryReader {
            outlines: self,
            binary,
            uses_probes,
            scopes: HashMap::default(),
            callees: BTreeSet::new(),
        };
        let mut done = BTreeSet::new();
        for function in functions {
            if done.insert(function) {
                reader.add_function(function);
            }
        }
        // A function that was renamed is found through its callers.
        for function in std::mem::take(&mut reader.callees) {
            if done.insert(function) {
                reader.add_function(function);
            }
        }
        if !uses_probes {
            reader.add_statements(done);
        }
        // What is still missing may be inlined into code that was not read.
        if profile
            .ids()
            .any(|id| self.with_guid(profile.guid(id)).is_none())
        {
            for name in binary.source_names() {
                self.add(Name::new(name));
            }
        }
        Ok(binary.check()?)
    }
}

struct BinaryReader<'r, 'a> {
    outlines: &'r mut Outlines,
    binary: &'r mut Binary<'a>,
    uses_probes: bool,
    scopes: HashMap<ScopeId, Id>,
    callees: BTreeSet<FunctionId>,
}

impl BinaryReader<'_, '_> {
    fn add_function(&mut self, function: FunctionId) {
        if self.uses_probes {
            for scope in self.binary.probe_scopes(function).to_vec() {
                let id = self.add_scope(scope);
                self.outlines.0[id.0]
                    .checksums
                    .extend(self.binary.scope(scope).checksum);
            }
            return;
        }
        for range in self.binary.function(function).ranges.clone() {
            for instruction in self.binary.instructions(range).collect::<Vec<_>>() {
                let Some(site) = self.binary.site(instruction.address) else {
                    continue;
                };
                let mut callee = None;
                if let Flow::Call(Some(target)) | Flow::Jump(Some(target)) = instruction.flow
                    && let Some(target) = self.binary.function_at(target)
                    && target != function
                {
                    self.callees.insert(target);
                    callee = Some(
                        self.outlines
                            .add(Name::new(self.binary.function(target).name)),
                    );
                }
                let id = self.add_scope(site.scope);
                self.outlines.add_line(id, site.location.line, callee);
            }
        }
    }

    /// GCC's code has counts for statements without instructions too.
    fn add_statements(&mut self, functions: BTreeSet<FunctionId>) {
        for statement in self.binary.statements(functions).into_values().flatten() {
            let id = self.add_scope(statement.site.scope);
            self.outlines
                .add_line(id, statement.site.location.line, None);
        }
    }

    /// The function of a scope. On first sight, the calls that it is inlined through are added too.
    fn add_scope(&mut self, innermost: ScopeId) -> Id {
        let mut scope = innermost;
        let mut inlined: Option<(Id, Site)> = None;
        loop {
            let is_new = !self.scopes.contains_key(&scope);
            let name = Name::new(self.binary.scope(scope).name);
            let id = *self
                .scopes
                .entry(scope)
                .or_insert_with(|| self.outlines.add(name));
            if let Some((callee, site)) = inlined {
                self.outlines.add_line(id, site.location.line, Some(callee));
            }
            match self.binary.scope(scope).caller {
                Some(site) if is_new => {
                    inlined = Some((id, site));
                    scope = site.scope;
                }
                _ => return self.scopes[&innermost],
            }
        }
    }
}
