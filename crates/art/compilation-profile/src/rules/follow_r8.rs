//! What R8 adds to a profile as it rewrites the code, worked out from the finished app.

use dex_index::{CallKind, Class, CompilerVersion, DefinedMethod, Mapping, MethodOrigin};
use foldhash::HashMap;

use super::select::Selection;

/// The first R8 whose `ArtProfile` goes through `toProfileWithSuperclasses`.
const ADDS_HOLDERS_FROM: CompilerVersion = CompilerVersion { major: 8, minor: 6 };

/// A method that R8 made.
#[derive(Clone, Copy)]
struct Synthesized<'a> {
    /// The position of its dex in the app.
    dex: usize,
    class: Class<'a>,
    method: DefinedMethod<'a>,
}

/// Adds to `selection` what the R8 that wrote `mapping` would have.
pub(super) fn extend(selection: &mut Selection<'_>, mapping: &Mapping) {
    add_synthesized_callees(selection, mapping);
    if mapping.compiler_version() >= Some(ADDS_HOLDERS_FROM) {
        add_holders_and_supertypes(selection);
    }
}

/// R8 adds a method that it makes, such as an outline or a lambda's constructor, if the method that
/// it was made for is in the profile: see its `ProfileCollectionAdditions`. The mapping does not
/// say which that was, so we take it to be any that calls it.
fn add_synthesized_callees(selection: &mut Selection<'_>, mapping: &Mapping) {
    let files = selection.app.dexes();
    let mut synthesized: HashMap<String, Synthesized<'_>> = HashMap::default();
    let mut to_visit = Vec::new();
    for (dex, file) in files.iter().enumerate() {
        for class in file.dex().classes() {
            for method in class.methods() {
                if matches!(mapping.origin(method.name()), MethodOrigin::Synthesized(_)) {
                    synthesized
                        .entry(method.name().to_string())
                        .or_insert(Synthesized { dex, class, method });
                }
                if !selection.dexes[dex].methods[method.index() as usize].is_empty() {
                    to_visit.push((dex, method));
                }
            }
        }
    }
    if synthesized.is_empty() {
        return;
    }
    // For each dex, what each of its method ids refers to, if R8 made that.
    let mut targets: Vec<Vec<Option<Synthesized<'_>>>> = Vec::new();
    for file in files {
        let target = |index| {
            synthesized
                .get(&file.dex().method(index)?.to_string())
                .copied()
        };
        targets.push((0..file.dex().method_count()).map(target).collect());
    }

    while let Some((dex, caller)) = to_visit.pop() {
        let flags = selection.dexes[dex].methods[caller.index() as usize];
        for call in caller
            .calls()
            .into_iter()
            .filter(|call| call.kind == CallKind::Direct)
        {
            let Some(&Some(callee)) = targets[dex].get(usize::from(call.method)) else {
                continue;
            };
            let selected = &mut selection.dexes[callee.dex];
            let mut reached = vec![callee];
            let holder = callee.class.descriptor();
            if mapping.is_synthesized_class(holder) {
                selected.classes[usize::from(callee.class.type_index())] = true;
                reached.extend(
                    synthesized
                        .get(&format!("{holder}-><clinit>()V"))
                        .filter(|init| init.dex == callee.dex),
                );
            }
            for Synthesized { dex, method, .. } in reached {
                let own_flags = &mut selected.methods[method.index() as usize];
                if !own_flags.contains(flags) {
                    *own_flags |= flags;
                    to_visit.push((dex, method));
                }
            }
        }
    }
}

/// Adds the class of each selected method, and every supertype that the app defines.
fn add_holders_and_supertypes(selection: &mut Selection<'_>) {
    let mut unselected = HashMap::default();
    let mut to_visit = Vec::new();
    for (dex, file) in selection.app.dexes().iter().enumerate() {
        let selected = &selection.dexes[dex];
        for class in file.dex().classes() {
            let holds_a_method = class
                .methods()
                .any(|method| !selected.methods[method.index() as usize].is_empty());
            if holds_a_method || selected.classes[usize::from(class.type_index())] {
                to_visit.push((dex, class));
            } else {
                unselected.entry(class.descriptor()).or_insert((dex, class));
            }
        }
    }
    while let Some((dex, class)) = to_visit.pop() {
        selection.dexes[dex].classes[usize::from(class.type_index())] = true;
        for supertype in class.supertypes() {
            to_visit.extend(unselected.remove(supertype));
        }
    }
}
