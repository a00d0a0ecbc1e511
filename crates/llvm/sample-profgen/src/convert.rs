//! Between a [`Tree`] and a finished [`Profile`].

use pgokit_binary::Location;
use sample_profile::{Attributes, Name, Profile, ProfileBuilder, RecordId, Summary};

use crate::accumulate::Accumulate;
use crate::symbolizer::{Frame, Names};
use crate::tree::{NodeId, ROOT, Record, Tree};

/// Every unit has initialisers of these names, so their counts say nothing about any one of them.
const AMBIGUOUS: [&[u8]; 2] = [b"__cxx_global_var_init", b"__tls_init"];

pub(crate) fn is_ambiguous(name: &[u8]) -> bool {
    AMBIGUOUS.iter().any(|prefix| name.starts_with(prefix))
}

fn outward(location: Location) -> sample_profile::Location {
    sample_profile::Location::new(location.line, location.discriminator)
}

fn inward(location: sample_profile::Location) -> Location {
    Location {
        line: location.line(),
        discriminator: location.discriminator(),
    }
}

fn fill(builder: &mut ProfileBuilder, id: RecordId, record: &Record, names: &Names) {
    builder.add_total(id, record.total);
    builder.add_head(id, record.head);
    builder.set_checksum(id, record.checksum);
    let bit = |set: bool, attribute: Attributes| if set { attribute.bits() } else { 0 };
    let bits = bit(record.was_inlined, Attributes::WAS_INLINED)
        | bit(record.should_inline, Attributes::SHOULD_BE_INLINED);
    builder.set_attributes(id, Attributes::from_bits(bits));
    for (&location, line) in &record.body {
        builder.add_count(id, outward(location), line.count);
        for (&target, &count) in &line.targets {
            builder.add_call(id, outward(location), Name::new(names.text(target)), count);
        }
    }
}

/// Adds the children of the root as functions, and all below them as inlinees.
pub(crate) fn add_functions(builder: &mut ProfileBuilder, tree: &Tree, names: &Names) {
    let mut ids = vec![None; tree.nodes.len()];
    for index in tree.attached() {
        let node = &tree.nodes[index];
        let Some(record) = &node.record else { continue };
        let name = names.text(node.name);
        let id = match ids[node.parent] {
            _ if node.parent == ROOT => builder.function(Name::new(name)),
            Some(caller) if !is_ambiguous(name) => {
                builder.inlinee(caller, outward(node.call), Name::new(name))
            }
            _ => continue,
        };
        fill(builder, id, record, names);
        ids[index] = Some(id);
    }
}

/// Adds each record under its context.
pub(crate) fn add_contexts(builder: &mut ProfileBuilder, tree: &Tree, names: &Names) {
    let name = |id: NodeId| Name::new(names.text(tree.nodes[id].name));
    let mut callers = Vec::new();
    for id in tree.attached() {
        let Some(record) = &tree.nodes[id].record else {
            continue;
        };
        let path =
            std::iter::successors(Some(&tree.nodes[id]), |node| Some(&tree.nodes[node.parent]));
        let calls = path.take_while(|node| node.parent != ROOT);
        callers.extend(calls.map(|node| (name(node.parent), outward(node.call))));
        let target = builder.context(callers.drain(..).rev(), name(id));
        fill(builder, target, record, names);
    }
}

/// The summary of the lines, once the contexts of each function are added up.
pub(crate) fn summary_by_leaf(tree: &Tree, names: &Names) -> Summary {
    let mut counts = foldhash::HashMap::<_, u64>::default();
    for node in &tree.nodes {
        for (&location, line) in node.record.iter().flat_map(|record| &record.body) {
            counts
                .entry((node.name, location))
                .or_default()
                .accumulate(line.count);
        }
    }
    let mut builder = ProfileBuilder::new();
    for ((name, location), count) in counts {
        let function = builder.function(Name::new(names.text(name)));
        builder.add_count(function, outward(location), count);
    }
    builder.finish().summary()
}

/// The tree of a context-sensitive profile. `rename` gives the name for a GUID.
pub(crate) fn read_contexts<'n>(
    profile: &Profile,
    names: &mut Names,
    rename: impl Fn(u64) -> Option<&'n [u8]>,
) -> Tree {
    let mut intern = |name: Name<'_>| match name.as_bytes().or_else(|| rename(name.guid())) {
        Some(text) => names.intern(text),
        None => names.intern(&name.to_text()),
    };
    let mut tree = Tree::new();
    for function in profile.functions() {
        let frame = |(name, at)| Frame {
            name: intern(name),
            location: inward(at),
        };
        let frames: Vec<Frame> = function.frames().map(frame).collect();
        let Some((leaf, callers)) = frames.split_last() else {
            continue;
        };
        let source = function.record();
        let node = tree.descend(callers, leaf.name);
        let record = tree.record(node);
        record.total = source.total();
        record.head = function.head();
        record.checksum = source.checksum();
        record.was_inlined = source.attributes().contains(Attributes::WAS_INLINED);
        record.should_inline = source.attributes().contains(Attributes::SHOULD_BE_INLINED);
        for line in source.lines() {
            let location = inward(line.location());
            record.line(location).count = line.count();
            for (name, count) in line.calls() {
                record.add_target(location, intern(name), count);
            }
        }
    }
    tree
}
