//! Turning calling contexts into inlinees.

use std::collections::BTreeMap;

use foldhash::HashMap;

use crate::model::Own;
use crate::storage::{
    Entry, Frame, Kind, Meta, NameId, Normalizer, Rule, Store, Table, View, records,
};
use crate::{Attributes, Location, Profile};

/// A node in the trie of contexts.
#[derive(Default)]
struct Node<'a> {
    name: NameId,
    call_site: Location,
    function: Option<View<'a>>,
    children: Vec<usize>,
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
        self.nest_contexts(false);
    }

    /// Like [`nest`](Self::nest), but every inlinee is also added to the top-level function of
    /// its name, and marked [`Attributes::DUPLICATED_INTO_BASE`].
    pub fn nest_with_base_profiles(&mut self) {
        self.nest_contexts(true);
    }

    fn nest_contexts(&mut self, duplicate: bool) {
        if std::mem::take(&mut self.traits.contexts) {
            self.replace_store(self.nested(duplicate));
        }
    }

    fn nested(&self, duplicate: bool) -> Store {
        let nodes = self.context_trie();
        let (mut top_level, mut normalizer) = (Table::default(), Normalizer::default());
        let added = if duplicate {
            Attributes::DUPLICATED_INTO_BASE
        } else {
            Attributes::default()
        };
        let enter = |index: usize| {
            (
                &nodes[index],
                nodes[index].children.iter(),
                nodes[index]
                    .function
                    .map(|function| Caller::new(function.body)),
            )
        };
        let mut path = vec![enter(0)];
        while let Some((_, children, _)) = path.last_mut() {
            if let Some(&child) = children.next() {
                path.push(enter(child));
            } else if let Some((node, _, Some(record))) = path.pop() {
                let body = record.finish(&mut normalizer);
                let caller = path.last_mut().and_then(|(_, _, caller)| caller.as_mut());
                if duplicate || caller.is_none() {
                    let head = node.function.map_or(0, |function| function.head);
                    top_level.add(
                        View {
                            key: &[Frame::leaf(node.name)],
                            body: &body,
                            head,
                        },
                        Rule::FirstWins,
                    );
                }
                if let Some(caller) = caller {
                    caller.inline(node.call_site, &body, added);
                }
            }
        }
        top_level.into_store()
    }

    /// The trie, whose node 0 stands above all roots.
    fn context_trie(&self) -> Vec<Node<'_>> {
        let mut nodes = vec![Node::default()];
        let mut index = HashMap::default();
        for function in self.store.iter() {
            let (mut at, mut call_site) = (0, Location::default());
            for frame in function.key {
                let parent = at;
                at = *index
                    .entry((parent, call_site, frame.name))
                    .or_insert_with(|| {
                        let child = nodes.len();
                        nodes[parent].children.push(child);
                        nodes.push(Node {
                            name: frame.name,
                            call_site,
                            ..Node::default()
                        });
                        child
                    });
                call_site = frame.location;
            }
            nodes[at].function = Some(function);
        }
        // The order of the visit decides whose attributes a sum keeps, so it has to be LLVM's.
        let guids: Vec<u64> = self.names().map(|name| name.guid()).collect();
        let hashes: Vec<u64> = nodes
            .iter()
            .map(|node| {
                guids
                    .get(node.name as usize)
                    .unwrap_or(&0)
                    .wrapping_add(node.call_site.packed().rotate_left(32).wrapping_mul(33))
            })
            .collect();
        nodes
            .iter_mut()
            .for_each(|node| node.children.sort_by_key(|&child| hashes[child]));
        nodes
    }
}
