//! Turning calling contexts into inlinees, as LLVM's `ProfileConverter::convertCSProfiles` does.

use std::collections::BTreeMap;

use super::by_leaf::Part;
use crate::error::{Error, Result};
use crate::model::location::Location;
use crate::model::profile::Profile;
use crate::model::record::{Attributes, Own};
use crate::storage::combine::Rule;
use crate::storage::entry::{Entry, Frame, Meta, NameId, records};
use crate::storage::forest::Normalizer;
use crate::storage::store::View;
use crate::storage::table::Table;

impl Profile {
    /// Makes a context-sensitive profile flat, with each context an inlinee of its caller's. A
    /// context whose caller has no record is added to the top-level function of its name.
    pub fn nest(&mut self) {
        if self.traits.contexts {
            let nested = Nester::new(BaseProfiles::OnlyOrphans).run(&self.callers_first());
            self.replace_with_nested(nested);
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
        if count_copies(&order) > max_copies {
            return Err(Error::limit(max_copies, "counts copied into base profiles"));
        }
        let nested = Nester::new(BaseProfiles::All).run(&order);
        self.replace_with_nested(nested);
        Ok(())
    }

    fn replace_with_nested(&mut self, nested: Part) {
        self.traits.contexts = false;
        self.replace_store(nested.store, nested.mismatched_samples);
    }

    /// The contexts in a depth-first walk of the call tree. The order among callees decides whose
    /// attributes a sum keeps, so it has to be LLVM's: by `FunctionSamples::getCallSiteHash`.
    fn callers_first(&self) -> Vec<View<'_>> {
        let guids = pgokit_parallel::map(self.names().collect(), |name| name.guid());
        let rank = |call @ (call_site, name): (Location, NameId)| {
            let place = call_site.packed().rotate_left(32).wrapping_mul(33);
            (guids[name as usize].wrapping_add(place), call)
        };
        let mut order: Vec<View<'_>> = self.store.iter().collect();
        pgokit_parallel::sort_by(&mut order, |a, b| {
            match calls(a.key).zip(calls(b.key)).find(|(a, b)| a != b) {
                Some((a, b)) => rank(a).cmp(&rank(b)),
                None => a.key.len().cmp(&b.key.len()),
            }
        });
        order
    }
}

/// The calls that lead to a context, each as its call site and callee.
fn calls(key: &[Frame]) -> impl Iterator<Item = (Location, NameId)> {
    let locations = key.iter().map(|frame| frame.location);
    let call_sites = [Location::default()].into_iter().chain(locations);
    call_sites.zip(key.iter().map(|frame| frame.name))
}

/// Whether the context `inner` is reached through the context `outer`.
fn leads_to(outer: &[Frame], inner: &[Frame]) -> bool {
    outer.len() < inner.len() && calls(outer).eq(calls(&inner[..outer.len()]))
}

/// How many entries go into base profiles, for contexts that come callers first.
fn count_copies(order: &[View<'_>]) -> usize {
    let mut copies = 0_usize;
    // Each open context, and in how many callers it is nested.
    let mut open = Vec::<(&[Frame], usize)>::new();
    for function in order {
        while open
            .pop_if(|(key, _)| !leads_to(key, function.key))
            .is_some()
        {}
        let depth = match open.last() {
            Some((key, depth)) if key.len() + 1 == function.key.len() => depth + 1,
            _ => 0,
        };
        copies = copies.saturating_add(depth.saturating_mul(function.body.len()));
        open.push((function.key, depth));
    }
    copies
}

/// Which contexts are added to the top-level function of their name.
#[derive(Clone, Copy, PartialEq, Eq)]
enum BaseProfiles {
    /// Those whose caller has no record.
    OnlyOrphans,
    All,
}

struct Nester<'a> {
    base_profiles: BaseProfiles,
    top_level: Table,
    normalizer: Normalizer,
    /// The path from the root of the call tree to the current context.
    open: Vec<Caller<'a>>,
}

impl<'a> Nester<'a> {
    fn new(base_profiles: BaseProfiles) -> Self {
        Self {
            base_profiles,
            top_level: Table::default(),
            normalizer: Normalizer::default(),
            open: Vec::new(),
        }
    }

    /// Nests contexts that come callers first.
    fn run(mut self, order: &[View<'a>]) -> Part {
        for next in order {
            while let Some(done) = self
                .open
                .pop_if(|open| !leads_to(open.context.key, next.key))
            {
                self.close(done);
            }
            self.open.push(Caller::new(*next));
        }
        while let Some(done) = self.open.pop() {
            self.close(done);
        }
        self.top_level.into()
    }

    fn close(&mut self, done: Caller<'a>) {
        let context = done.context;
        let body = done.into_body(&mut self.normalizer);
        let is_copied = self.base_profiles == BaseProfiles::All;
        if let Some(caller) = self.open.last_mut()
            && caller.context.key.len() + 1 == context.key.len()
        {
            let call_site = context.key[context.key.len() - 2].location;
            if !is_copied {
                return caller.inline(call_site, &body, Attributes::default());
            }
            caller.inline(call_site, &body, Attributes::DUPLICATED_INTO_BASE);
        }
        let key = [Frame::leaf(context.leaf())];
        let function = View::new(&key, &body, context.head);
        self.top_level.add(function, Rule::FirstWins);
    }
}

/// A context's record while its callees are being nested into it.
struct Caller<'a> {
    context: View<'a>,
    total: u64,
    lines: BTreeMap<Location, CallerLine>,
    vtables_and_inlinees: Vec<Entry>,
}

struct CallerLine {
    count: u64,
    targets: BTreeMap<NameId, u64>,
}

impl<'a> Caller<'a> {
    fn new(context: View<'a>) -> Self {
        let own_entries = records(context.body).next().unwrap_or(context.body);
        let inlinees = &context.body[own_entries.len()..];
        let own = Own::new(own_entries);
        let mut lines = BTreeMap::new();
        for (line, targets) in own.lines() {
            let targets = targets.iter().map(|target| (target.name, target.count));
            let counts = CallerLine {
                count: line.count,
                targets: targets.collect(),
            };
            lines.insert(line.location, counts);
        }
        Self {
            context,
            total: context.total(),
            lines,
            vtables_and_inlinees: [own.vtables, inlinees].concat(),
        }
    }

    /// Takes in `callee` as an inlinee, in place of the call to it.
    fn inline(&mut self, call_site: Location, callee: &[Entry], added: Attributes) {
        let record = callee[0];
        self.total = self.total.saturating_add(record.count);
        if let Some(line) = self.lines.get_mut(&call_site) {
            let calls = line.targets.remove(&record.name).unwrap_or(0);
            let calls = calls.min(line.count);
            line.count -= calls;
            self.total = self.total.saturating_sub(calls);
            if line.count == 0 {
                self.lines.remove(&call_site);
            }
        }
        let mut meta = Meta::of(callee);
        let contents = &callee[meta.header_len()..];
        meta.attributes |= added.bits();
        let out = &mut self.vtables_and_inlinees;
        out.push(Entry::inlinee(1, call_site, record.name, record.count));
        out.extend(meta.entry(2));
        out.extend(
            contents
                .iter()
                .map(|entry| entry.at_depth(entry.depth() + 1)),
        );
    }

    fn into_body(self, normalizer: &mut Normalizer) -> Vec<Entry> {
        let mut body = vec![Entry::root(self.context.body[0].name, self.total)];
        body.extend(Meta::of(self.context.body).entry(1));
        for (location, line) in self.lines {
            body.push(Entry::line(1, location, line.count));
            for (name, count) in line.targets {
                body.push(Entry::target(1, location, name, count));
            }
        }
        body.extend(self.vtables_and_inlinees);
        normalizer.normalize(&mut body, 0);
        body
    }
}
