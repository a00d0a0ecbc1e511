//! Turning calling contexts into inlinees.

use std::collections::BTreeMap;

use crate::error::{Error, Result};
use crate::model::Own;
use crate::storage::{
    Entry, Frame, Kind, Meta, NameId, Normalizer, Rule, Store, Table, View, records,
};
use crate::{Attributes, Location, Profile, parallel};

/// The calls that lead to a context, each as its call site and callee.
fn calls(key: &[Frame]) -> impl Iterator<Item = (Location, NameId)> {
    let call_sites = [Location::default()]
        .into_iter()
        .chain(key.iter().map(|frame| frame.location));
    call_sites.zip(key.iter().map(|frame| frame.name))
}

/// Whether the context `inner` is reached through the context `outer`.
fn leads_to(outer: &[Frame], inner: &[Frame]) -> bool {
    outer.len() < inner.len() && calls(outer).eq(calls(&inner[..outer.len()]))
}

/// A context's record while its callees are being nested into it.
struct Caller {
    record: Entry,
    meta: Meta,
    /// Each line's count and call targets.
    lines: BTreeMap<Location, (u64, BTreeMap<NameId, u64>)>,
    /// Its vtable counts and inlinees.
    rest: Vec<Entry>,
}

impl Caller {
    fn new(body: &[Entry]) -> Self {
        let own = records(body).next().unwrap_or(body);
        let (rest, own) = (&body[own.len()..], Own::new(own));
        let lines = own.lines().map(|(line, targets)| {
            (
                line.location,
                (
                    line.count,
                    targets
                        .iter()
                        .map(|target| (target.name, target.count))
                        .collect(),
                ),
            )
        });
        Self {
            record: *own.record,
            meta: own.meta,
            lines: lines.collect(),
            rest: [own.vtables, rest].concat(),
        }
    }

    /// Takes in `callee` as an inlinee, in place of the call to it.
    fn inline(&mut self, call_site: Location, callee: &[Entry], added: Attributes) {
        self.record.count = self.record.count.saturating_add(callee[0].count);
        if let Some((count, targets)) = self.lines.get_mut(&call_site) {
            let calls = targets.remove(&callee[0].name).unwrap_or(0).min(*count);
            *count -= calls;
            self.record.count = self.record.count.saturating_sub(calls);
            if *count == 0 {
                self.lines.remove(&call_site);
            }
        }
        let meta = Meta::of(callee);
        self.rest.push(Entry::new(
            Kind::Record,
            1,
            call_site,
            callee[0].name,
            callee[0].count,
        ));
        self.rest.extend(
            Meta {
                attributes: meta.attributes | added.bits(),
                ..meta
            }
            .entry(2),
        );
        self.rest.extend(
            callee[1 + usize::from(meta != Meta::default())..]
                .iter()
                .map(|entry| entry.at_depth(entry.depth() + 1)),
        );
    }

    fn finish(self, normalizer: &mut Normalizer) -> Vec<Entry> {
        let mut body = vec![self.record];
        body.extend(self.meta.entry(1));
        for (location, (count, targets)) in self.lines {
            body.push(Entry::line(1, location, count));
            body.extend(
                targets
                    .into_iter()
                    .map(|(name, count)| Entry::new(Kind::Target, 1, location, name, count)),
            );
        }
        body.extend(self.rest);
        normalizer.normalize(&mut body, 0);
        body
    }
}

impl Profile {
    /// Makes a context-sensitive profile flat, with each context an inlinee of its caller's. A
    /// context whose caller has no record is added to the top-level function of its name.
    pub fn nest(&mut self) {
        if std::mem::take(&mut self.traits.contexts) {
            self.replace_store(nested(&self.callers_first(), false));
        }
    }

    /// Like [`nest`](Self::nest), but every inlinee is also added to the top-level function of
    /// its name, and marked [`Attributes::DUPLICATED_INTO_BASE`].
    ///
    /// That copies a context's counts once for each of its callers, so the result can dwarf the
    /// profile. If more than `max_copies` counts would be copied, that is an error and nothing
    /// changes.
    pub fn nest_with_base_profiles(&mut self, max_copies: usize) -> Result<()> {
        if !self.traits.contexts {
            return Ok(());
        }
        let order = self.callers_first();
        // Each open context, and in how many callers it is nested.
        let (mut open, mut copies) = (Vec::<(&[Frame], usize)>::new(), 0_usize);
        for function in &order {
            while open
                .pop_if(|(key, _)| !leads_to(key, function.key))
                .is_some()
            {}
            let caller = open
                .last()
                .filter(|(key, _)| key.len() + 1 == function.key.len());
            let depth = caller.map_or(0, |(_, depth)| depth + 1);
            copies = copies.saturating_add(depth.saturating_mul(function.body.len()));
            open.push((function.key, depth));
        }
        if copies > max_copies {
            return Err(Error::limit(max_copies, "counts copied into base profiles"));
        }
        let store = nested(&order, true);
        self.traits.contexts = false;
        self.replace_store(store);
        Ok(())
    }

    /// The contexts in a depth-first walk of the call tree. The order among callees decides whose
    /// attributes a sum keeps, so it has to be LLVM's: by a hash of the call.
    fn callers_first(&self) -> Vec<View<'_>> {
        let guids = parallel::map(self.names().collect(), |name| name.guid());
        let rank = |call @ (call_site, name): (Location, NameId)| {
            let place = call_site.packed().rotate_left(32).wrapping_mul(33);
            (guids[name as usize].wrapping_add(place), call)
        };
        let mut order: Vec<View<'_>> = self.store.iter().collect();
        parallel::sort_by(&mut order, |a, b| {
            match calls(a.key).zip(calls(b.key)).find(|(a, b)| a != b) {
                Some((a, b)) => rank(a).cmp(&rank(b)),
                None => a.key.len().cmp(&b.key.len()),
            }
        });
        order
    }
}

/// Nests contexts that come callers first.
fn nested(order: &[View<'_>], duplicate: bool) -> Store {
    let (mut top_level, mut normalizer) = (Table::default(), Normalizer::default());
    let added = if duplicate {
        Attributes::DUPLICATED_INTO_BASE
    } else {
        Attributes::default()
    };
    let mut open: Vec<(View<'_>, Caller)> = Vec::new();
    for next in order.iter().map(Some).chain([None]) {
        while let Some((function, record)) =
            open.pop_if(|(open, _)| next.is_none_or(|next| !leads_to(open.key, next.key)))
        {
            let (body, frames) = (record.finish(&mut normalizer), function.key.len());
            let caller = open
                .last_mut()
                .filter(|(caller, _)| caller.key.len() + 1 == frames);
            if duplicate || caller.is_none() {
                let key = &[Frame::leaf(function.leaf())];
                top_level.add(
                    View {
                        key,
                        body: &body,
                        ..function
                    },
                    Rule::FirstWins,
                );
            }
            if let Some((_, caller)) = caller {
                caller.inline(function.key[frames - 2].location, &body, added);
            }
        }
        open.extend(next.map(|next| (*next, Caller::new(next.body))));
    }
    top_level.into_store()
}
