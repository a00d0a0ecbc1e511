//! The classes and methods of an app that some rules select.

use dex_index::{App, MethodOrigin};

use super::outcome::Outcome;
use super::patterns::Patterns;
use crate::error::Result;
use crate::key::Key;
use crate::model::cache::Type;
use crate::model::flags::Flags;
use crate::model::identity::DexId;
use crate::model::profile::Profile;
use crate::version::Version;

/// Which names of an app some rules use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Naming {
    /// Those of the source code, which the mapping gives.
    Original,
    /// Those in the dex files, as in rules that R8 has rewritten.
    InDex,
}

/// What is selected in one dex.
pub(super) struct DexSelection {
    /// By method id.
    pub(super) methods: Vec<Flags>,
    /// By type id.
    pub(super) classes: Vec<bool>,
}

/// What is selected in each dex of an app.
pub(super) struct Selection<'a> {
    pub(super) app: &'a App,
    pub(super) dexes: Vec<DexSelection>,
}

fn count_match(outcome: &mut Outcome<'_>) {
    *outcome = Outcome::Matched(outcome.matches() + 1);
}

impl<'a> Selection<'a> {
    pub(super) fn new(app: &'a App) -> Self {
        let dexes = app.dexes().iter().map(|file| DexSelection {
            methods: vec![Flags::NONE; file.dex().method_count() as usize],
            classes: vec![false; file.dex().type_count() as usize],
        });
        Self {
            app,
            dexes: dexes.collect(),
        }
    }

    /// Selects the classes and methods that the app defines and `patterns` match, and returns the
    /// outcome of each pattern so far.
    pub(super) fn add(&mut self, patterns: &Patterns<'_>, naming: Naming) -> Vec<Outcome<'a>> {
        let app = self.app;
        let mapping = app.mapping().filter(|_| naming == Naming::Original);
        let mut outcomes = vec![Outcome::Stale; patterns.len()];
        let mut search = patterns.search();
        for (file, selected) in app.dexes().iter().zip(&mut self.dexes) {
            for class in file.dex().classes() {
                let descriptor = class.descriptor();
                let name = mapping.map_or(descriptor, |mapping| mapping.original_class(descriptor));
                let is_selected = &mut selected.classes[usize::from(class.type_index())];
                // A class that R8 made is in no source file, so no wildcard was meant to match it.
                let is_synthesized =
                    mapping.is_some_and(|mapping| mapping.is_synthesized_class(descriptor));
                for &id in search.class(name) {
                    if !is_synthesized || patterns.is_literal(id) {
                        count_match(&mut outcomes[id]);
                        *is_selected = true;
                    }
                }
                for merged in mapping
                    .into_iter()
                    .flat_map(|mapping| mapping.classes_merged_into(descriptor))
                {
                    for &id in search.class(merged) {
                        if outcomes[id] == Outcome::Stale {
                            outcomes[id] = Outcome::Merged(name);
                        }
                        *is_selected = true;
                    }
                }

                for method in class.methods() {
                    let origin = match mapping {
                        Some(mapping) => mapping.origin(method.name()),
                        None => MethodOrigin::Source(vec![method.name()]),
                    };
                    let is_synthesized = matches!(origin, MethodOrigin::Synthesized(_));
                    for name in origin.names() {
                        for id in search
                            .method(name)
                            .filter(|&id| !is_synthesized || patterns.is_literal(id))
                        {
                            count_match(&mut outcomes[id]);
                            selected.methods[method.index() as usize] |= patterns.flags(id);
                        }
                    }
                }
            }
        }
        outcomes
    }

    /// The selection as a 015 profile. Dex files with nothing selected are left out.
    pub(super) fn to_profile(&self, apk_name: Option<&[u8]>) -> Result<Profile> {
        let mut profile = Profile::new(Version::V015);
        for (file, selected) in self.app.dexes().iter().zip(&self.dexes) {
            let key = Key::parse(file.name().as_bytes()).respell(apk_name, b'!');
            let dex = DexId::of(file).with_key(key);
            for (index, &flags) in (0..).zip(&selected.methods) {
                if !flags.is_empty() {
                    profile.add_method(&dex, index, flags)?;
                }
            }
            for (index, &is_selected) in (0..=u16::MAX).zip(&selected.classes) {
                if is_selected {
                    profile.add_class(&dex, Type::Index(index))?;
                }
            }
        }
        Ok(profile)
    }
}
