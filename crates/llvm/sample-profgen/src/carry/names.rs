//! Which function of a build each function of a profile has become.

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};
use pgokit_binary::Binary;
use sample_profile::{Name, Profile};

use super::lines::{Alignment, Callee, Lines, align};
use super::outline::{FIRST_NEGATIVE_LINE, Id, Outline, Outlines};
use crate::error::Error;

/// Of more instantiations of one generic function than this, only the first are weighed.
const MAX_CANDIDATES: usize = 64;

/// A function of the profile, as found in the build.
pub(super) struct Partner<'p> {
    pub(super) outline: &'p Outline,
    pub(super) is_renamed: bool,
    found: &'p Found,
}

impl Partner<'_> {
    /// Where a line is now.
    pub(super) fn line(&self, old: u32) -> u32 {
        self.found
            .alignment
            .moved_to
            .get(&old)
            .copied()
            .unwrap_or(old)
    }

    /// Whether the code of an old line is still there. Optimisation drops different lines in
    /// different builds, so one that is missing counts unless most of the function's are.
    pub(super) fn has_line(&self, old: u32) -> bool {
        self.found.is_mostly_there
            || old >= FIRST_NEGATIVE_LINE
            || self.outline.lines.contains_key(&self.line(old))
    }

    /// Whether probes with this checksum mean the same in the build, as far as it tells.
    pub(super) fn has_checksum(&self, checksum: u64) -> bool {
        self.outline.checksums.is_empty() || self.outline.checksums.contains(&checksum)
    }
}

struct Found {
    id: Id,
    alignment: Alignment,
    is_mostly_there: bool,
}

pub(super) struct Pairing {
    old: Outlines,
    new: Outlines,
    /// For each old function.
    found: Vec<Option<Found>>,
    /// The new functions that are some old one's partner.
    taken: HashSet<Id>,
    /// The new functions by stable name.
    namesakes: HashMap<u64, Vec<Id>>,
    old_stable_names: HashSet<u64>,
    uses_probes: bool,
}

impl Pairing {
    pub(super) fn new(profile: &Profile, binaries: &mut [Binary<'_>]) -> Result<Self, Error> {
        let old = Outlines::of_profile(profile);
        let mut new = Outlines::default();
        for binary in binaries {
            if binary.code_span().is_empty() {
                return Err(Error::stripped());
            }
            new.add_binary(binary, &old, profile.is_probe_based())?;
        }
        let mut namesakes: HashMap<u64, Vec<Id>> = HashMap::default();
        for id in new.ids() {
            namesakes.entry(new[id].stable).or_default().push(id);
        }
        let mut pairing = Self {
            found: old.ids().map(|_| None).collect(),
            old_stable_names: old.ids().map(|id| old[id].stable).collect(),
            old,
            new,
            taken: HashSet::default(),
            namesakes,
            uses_probes: profile.is_probe_based(),
        };
        pairing.pair_all();
        Ok(pairing)
    }

    /// What the function called `name` in the profile has become.
    pub(super) fn partner(&self, name: Name<'_>) -> Option<Partner<'_>> {
        let guid = name.guid();
        let found = self.found[self.old.with_guid(guid)?.0].as_ref()?;
        Some(Partner {
            outline: &self.new[found.id],
            is_renamed: self.new.guid(found.id) != guid,
            found,
        })
    }

    fn pair_all(&mut self) {
        let mut certain = VecDeque::new();
        for old in self.old.ids() {
            let by_stable_name = match self.candidates(old) {
                &[only] => Some(only),
                _ => None,
            };
            if let Some(new) = self.new.with_guid(self.old.guid(old)).or(by_stable_name) {
                self.pair(old, new);
                certain.push_back(old);
            }
        }
        self.pair_callees(certain);
        // The instantiations of a generic function that no known caller tells apart, hottest first.
        for old in self.old.ids() {
            if self.found[old.0].is_none()
                && let Some(new) = self.best_candidate(old)
            {
                self.pair(old, new);
                self.pair_callees([old].into());
            }
        }
    }

    fn candidates(&self, old: Id) -> &[Id] {
        self.namesakes
            .get(&self.old[old].stable)
            .map_or(&[], Vec::as_slice)
    }

    fn best_candidate(&self, old: Id) -> Option<Id> {
        let candidates = self.candidates(old);
        let free = candidates.iter().filter(|id| !self.taken.contains(id));
        let best = free
            .take(MAX_CANDIDATES)
            .min_by_key(|&&new| std::cmp::Reverse(self.fit(old, new)));
        best.or(candidates.first()).copied()
    }

    /// How alike two functions are. Instantiations have the same lines, but call other functions.
    fn fit(&self, old: Id, new: Id) -> (usize, i32) {
        let new_callees: HashSet<Id> = self.new[new].lines.values().flatten().copied().collect();
        let old_callees = self.old[old].lines.values().flatten();
        let shared = old_callees.filter(|callee| {
            self.found[callee.0]
                .as_ref()
                .is_some_and(|found| new_callees.contains(&found.id))
        });
        (shared.count(), self.align(old, new).score)
    }

    /// Pairs the callees of paired functions by where they are called, and so on down.
    fn pair_callees(&mut self, mut pending: VecDeque<Id>) {
        while let Some(caller) = pending.pop_front() {
            let calls: Vec<(u32, Id)> = (self.old[caller].lines.iter())
                .flat_map(|(&line, callees)| callees.iter().map(move |&callee| (line, callee)))
                .collect();
            for (line, callee) in calls {
                if self.found[callee.0].is_none()
                    && let Some(new) = self.callee_in_build(caller, line, callee)
                {
                    self.pair(callee, new);
                    pending.push_back(callee);
                }
            }
        }
    }

    /// What the build calls where the profile's `caller` called `callee`.
    fn callee_in_build(&self, caller: Id, line: u32, callee: Id) -> Option<Id> {
        let found = self.found[caller.0].as_ref()?;
        let called = self.new[found.id]
            .lines
            .get(found.alignment.moved_to.get(&line)?)?;
        let wanted = self.old_callee(callee);
        let mut fitting = called
            .iter()
            .copied()
            .filter(|&new| self.new_callee(new) == wanted);
        if wanted != Callee::Unmatched {
            return fitting.min_by_key(|&new| {
                (
                    self.taken.contains(&new),
                    std::cmp::Reverse(self.fit(callee, new)),
                )
            });
        }
        // A rename: the only new function on that line, and with lines like the old one's.
        let new = fitting
            .next()
            .filter(|new| fitting.next().is_none() && !self.taken.contains(new))?;
        self.found_as(callee, new).is_mostly_there.then_some(new)
    }

    fn old_callee(&self, id: Id) -> Callee {
        match self.new.with_guid(self.old.guid(id)) {
            // A profile of GUIDs has no stable names of its own.
            Some(new) => Callee::Known(self.new[new].stable),
            None if self.candidates(id).is_empty() => Callee::Unmatched,
            None => Callee::Known(self.old[id].stable),
        }
    }

    fn new_callee(&self, id: Id) -> Callee {
        let stable = self.new[id].stable;
        let is_known = self.old_stable_names.contains(&stable)
            || self.old.with_guid(self.new.guid(id)).is_some();
        if is_known {
            Callee::Known(stable)
        } else {
            Callee::Unmatched
        }
    }

    fn align(&self, old: Id, new: Id) -> Alignment {
        // Probes do not move with lines, and a changed flow graph is for the compiler to salvage.
        if self.uses_probes {
            let moved_to = self.old[old]
                .lines
                .keys()
                .map(|&probe| (probe, probe))
                .collect();
            return Alignment { moved_to, score: 0 };
        }
        let lines = |outline: &Outline, callee: fn(&Self, Id) -> Callee| -> Lines {
            let with_callees = outline
                .lines
                .iter()
                .map(|(&line, ids)| (line, ids.iter().map(|&id| callee(self, id)).collect()));
            with_callees.collect()
        };
        align(
            &lines(&self.old[old], Self::old_callee),
            &lines(&self.new[new], Self::new_callee),
        )
    }

    fn found_as(&self, old: Id, new: Id) -> Found {
        let alignment = self.align(old, new);
        let lines = &self.new[new].lines;
        let present = alignment
            .moved_to
            .values()
            .filter(|line| lines.contains_key(line))
            .count();
        let is_mostly_there =
            self.uses_probes || lines.is_empty() || 2 * present >= alignment.moved_to.len();
        Found {
            id: new,
            alignment,
            is_mostly_there,
        }
    }

    fn pair(&mut self, old: Id, new: Id) {
        self.found[old.0] = Some(self.found_as(old, new));
        self.taken.insert(new);
    }
}
