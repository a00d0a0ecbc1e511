//! The flame graph of a profile's contexts and inlinees.

use foldhash::HashMap;
use pgokit_report::{Flame, Section};
use sample_profile::Profile;
use sample_profile::report::CallTree;

pub(crate) fn flame_graph(title: &str, profile: &Profile) -> Section {
    let tree = CallTree::new(profile);
    let mut flame = Flame::new(title, tree.samples(), "samples", &["function", "inlined"]);
    let mut boxes = HashMap::default();
    let mut nodes = tree.heaviest_first();
    while !flame.is_full()
        && let Some(node) = nodes.next()
    {
        let parent = node.parent.and_then(|parent| boxes.get(&parent).copied());
        let kind = usize::from(node.is_inlined);
        boxes.insert(
            node.id,
            flame.node(parent, &node.name.demangled(), node.samples, kind),
        );
    }
    Section::from(flame)
        .with_left_out(nodes.len())
        .ending_in("thinnest boxes")
}
