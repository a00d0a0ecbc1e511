//! Turning a profile back into rules.

use std::collections::BTreeMap;

use dex_index::{Method, MethodOrigin};

use super::glob;
use super::parse::{self, Dialect};
use super::rule::Rule;
use super::set::Rules;
use crate::error::Result;
use crate::limits::Limits;
use crate::model::cache::Type;
use crate::model::dex::Dex;
use crate::model::flags::Flags;
use crate::model::profile::Profile;
use crate::names::{DexNames, Names};

/// What rules that are made from a profile are for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum NameUse {
    /// The same build: one rule for each method and class.
    SameBuild,
    /// Another build, which R8 may have merged differently: a rule for everything in the source
    /// code that a method or class stands for, and none for what R8 made.
    OtherBuild,
}

/// The rules that a profile stands for.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RulesOfProfile {
    /// The rules, sorted, as one source. They have no inline caches.
    pub rules: Rules,
    /// Methods and classes that no rule can stand for: primitive and array types, methods with only
    /// boot flags, and names with characters that mean something in a rule.
    pub left_out: usize,
}

#[derive(Default)]
struct Collector {
    flags: BTreeMap<String, Flags>,
    left_out: usize,
}

impl Collector {
    /// Adds a rule if reading it back gives exactly this name.
    fn add(&mut self, name: Option<String>, flags: Flags) {
        let limits = Limits::default();
        let reads_back = |name: &String| {
            let line = format!("{}{name}", flags.letters());
            line.len() < limits.line_bytes
                && glob::is_literal(name)
                && matches!(parse::rule(&line, Dialect::Baseline, &limits), Ok(Some(rule)) if *rule.pattern == *name)
        };
        match name.filter(reads_back) {
            Some(name) => *self.flags.entry(name).or_default() |= flags,
            None => self.left_out += 1,
        }
    }

    fn add_for_same_build(&mut self, entry: Dex<'_>, names: DexNames<'_>) {
        for (index, flags) in entry.methods() {
            self.add(names.method(index).as_ref().map(Method::to_string), flags);
        }
        for class in entry.classes() {
            self.add(names.class(class), Flags::NONE);
        }
        for position in entry.class_defs() {
            self.add(names.class_def(position), Flags::NONE);
        }
    }

    fn add_for_other_build(&mut self, entry: Dex<'_>, names: DexNames<'_>) {
        let Some(mapping) = names.app().mapping() else {
            return self.add_for_same_build(entry, names);
        };
        let dex = names.dex();
        for (index, flags) in entry.methods() {
            match dex.method(index).map(|method| mapping.origin(method)) {
                Some(MethodOrigin::Source(methods)) => {
                    for method in methods {
                        self.add(Some(method.to_string()), flags);
                    }
                }
                Some(_) => {}
                None => self.left_out += 1,
            }
        }
        let defined = entry
            .class_defs()
            .filter_map(|position| dex.class(position.into()));
        for class in entry
            .classes()
            .chain(defined.map(|class| Type::Index(class.type_index())))
        {
            let descriptor = match class {
                Type::Index(index) => dex.type_descriptor(index).unwrap_or_default(),
                _ => "",
            };
            if !mapping.is_synthesized_class(descriptor) {
                self.add(names.class(class), Flags::NONE);
            }
            for merged in mapping.classes_merged_into(descriptor) {
                self.add(Some(merged.to_owned()), Flags::NONE);
            }
        }
    }
}

impl Rules {
    /// The rules for a profile's methods and classes, by their original names.
    ///
    /// # Errors
    /// Fails if `names` lacks a dex that has data in the profile.
    pub fn of_profile(
        profile: &Profile,
        names: &Names<'_>,
        name_use: NameUse,
    ) -> Result<RulesOfProfile> {
        let mut collector = Collector::default();
        for entry in profile.dexes().filter(|entry| !entry.is_empty()) {
            match name_use {
                NameUse::SameBuild => collector.add_for_same_build(entry, names.require(entry)?),
                NameUse::OtherBuild => collector.add_for_other_build(entry, names.require(entry)?),
            }
        }
        let mut rules = Self::new();
        rules.sources = 1;
        for (line, (name, flags)) in (1..).zip(collector.flags) {
            rules.rules.push(Rule {
                source: 0,
                line,
                flags,
                pattern: name.into(),
                has_inline_caches: false,
            });
        }
        Ok(RulesOfProfile {
            rules,
            left_out: collector.left_out,
        })
    }
}
