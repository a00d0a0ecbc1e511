//! `--create-profile-from`: profman's own dialect of rules, without wildcards but with annotations
//! and inline caches.

use dex_index::{Class, DefinedMethod, encode_name};
use pgokit_parse::text;

use super::{Classpath, Located};
use crate::error::Result;
use crate::model::build::check_descriptor;
use crate::{DexId, Error, Flags, InlineCache, Profile, Type, Version, key};

/// What was made from some rules, and the lines that were passed over, each with its reason.
#[derive(Debug)]
#[non_exhaustive]
pub struct Created<T> {
    /// The result.
    pub output: T,
    /// How many lines added nothing.
    pub skipped: usize,
    /// The first hundred of those.
    pub examples: Vec<Error>,
}

/// Gives each line that is neither blank nor a comment to `add`.
fn each_line<T>(
    rules: &[u8],
    output: T,
    mut add: impl FnMut(&mut T, &str) -> Result<()>,
) -> Created<T> {
    let mut created = Created {
        output,
        skipped: 0,
        examples: Vec::new(),
    };
    let lines = text::lines(rules).flat_map(|(_, line)| line.split(|&byte| byte == b'\r'));
    for (number, line) in (1..).zip(lines) {
        let line = dex_index::decode_name(line.trim_ascii());
        if !line.is_empty()
            && !line.starts_with('#')
            && let Err(error) = add(&mut created.output, &line)
        {
            created.skipped += 1;
            if created.examples.len() < 100 {
                created.examples.push(error.on_line(number));
            }
        }
    }
    created
}

fn unknown(what: &str, name: &str) -> Error {
    Error::malformed(format!(
        "{what} `{}`",
        name.chars().take(200).collect::<String>().escape_debug()
    ))
}

/// The type as the profile of `dex` names it. `encoded` is `descriptor` in modified UTF-8.
fn type_in<'t>(dex: &Located<'_>, descriptor: &str, encoded: &'t [u8]) -> Type<'t> {
    dex.tables
        .find_type(descriptor)
        .map_or(Type::Descriptor(encoded), Type::Index)
}

/// The types that a rule gives for some call sites. `None` stands for missing types.
struct Sites<'t> {
    pcs: Vec<u32>,
    types: Option<Vec<&'t str>>,
}

const MEGAMORPHIC: &str = "megamorphic_types";

impl<'a> Classpath<'a> {
    /// A 015 profile, or with `boot` a 016 profile that lists every dex. `rules` is decoded text.
    pub fn create_profile(&self, rules: &[u8], boot: bool) -> Result<Created<Profile>> {
        let mut profile = Profile::new(if boot { Version::V016 } else { Version::V015 });
        self.dexes
            .iter()
            .filter(|_| boot)
            .try_for_each(|dex| profile.add_dex(&dex.id))?;
        Ok(each_line(rules, profile, |profile, line| {
            self.add_line(profile, line)
        }))
    }

    /// A `bprof` file: the locations of the dex files used, then each rule's dex and method in order.
    pub fn create_method_order(&self, rules: &[u8]) -> Created<Vec<u8>> {
        let mut used: Vec<&[u8]> = Vec::new();
        let mut created = each_line(rules, Vec::new(), |records, line| {
            let (class, member) = line
                .split_once("->")
                .ok_or_else(|| unknown("expected a method, found", line))?;
            let (dex, class) = self.definition(class)?;
            let method = method_id(dex, class, member)?;
            if !(1..=255).contains(&dex.location.len()) {
                return Err(Error::limit(
                    "the dex location is outside the format's limit of 1 to 255 bytes",
                ));
            }
            let position = used
                .iter()
                .position(|&location| location == dex.location)
                .unwrap_or(used.len());
            if position == used.len() {
                used.push(&dex.location);
            }
            records.extend(
                [position as u32, method]
                    .iter()
                    .flat_map(|field| field.to_le_bytes()),
            );
            Ok(())
        });
        let head = used
            .iter()
            .flat_map(|location| [&[location.len() as u8], *location].concat());
        created.output = head.chain([0]).chain(created.output).collect();
        created
    }

    /// The first dex that defines a class.
    fn definition(&self, descriptor: &str) -> Result<(&Located<'a>, Class<'a>)> {
        let found = self.dexes.iter().find_map(|dex| {
            Some((
                dex,
                dex.tables.find_class(dex.tables.find_type(descriptor)?)?,
            ))
        });
        found.ok_or_else(|| unknown("no dex defines the class", descriptor))
    }

    fn add_line(&self, profile: &mut Profile, line: &str) -> Result<()> {
        let (annotation, line) = match line.strip_prefix('{') {
            Some(rest) => rest
                .split_once('}')
                .ok_or_else(|| unknown("an unclosed annotation in", line))?,
            None => ("", line),
        };
        let annotation = Some(annotation.as_bytes()).filter(|package| !package.is_empty());
        let id = |dex: &Located<'_>| dex.id.with_key(key::annotate(&dex.id.key, annotation));
        let (flags, class, member) = match line.split_once("->") {
            None => (Flags::NONE, line, ""),
            Some((head, member)) => {
                let (letters, class) = head.split_at(head.find('L').unwrap_or(head.len()));
                (
                    Flags::from_letters(letters)
                        .ok_or_else(|| unknown("unknown flags", letters))?,
                    class,
                    member,
                )
            }
        };
        let encoded = encode_name(class);
        check_descriptor(&encoded)?;
        if member.is_empty() {
            let element = class.trim_start_matches('[');
            let home = self.dexes.first().filter(|_| element.len() == 1);
            let dex = home.map_or_else(|| self.definition(element).map(|(dex, _)| dex), Ok)?;
            return profile.add_class(&id(dex), type_in(dex, class, &encoded));
        }
        let (dex, class) = self.definition(class)?;
        if member == "*" {
            let id = id(dex);
            profile.add_class(&id, Type::Index(class.type_index()))?;
            return class
                .methods()
                .filter(|method| method.has_code())
                .try_for_each(|method| profile.add_method(&id, method.index(), flags));
        }
        self.add_method(profile, dex, &id(dex), class, member, flags)
    }

    fn add_method(
        &self,
        profile: &mut Profile,
        dex: &Located<'a>,
        id: &DexId,
        class: Class<'a>,
        member: &str,
        flags: Flags,
    ) -> Result<()> {
        let (member, caches) = member.split_once('+').unwrap_or((member, ""));
        if caches.contains('+') {
            return Err(unknown("a second `+` in", caches));
        }
        let method = method_id(dex, class, member)?;
        let body = if caches.is_empty() {
            None
        } else {
            inherited(dex, class, member)
        };
        let all_sites = body.map_or(Ok(Vec::new()), |body| {
            self.sites(dex, body, body.index() == method, caches)
        })?;
        profile.add_method(id, method, flags)?;
        let Some(body) = body.filter(|_| flags.contains(Flags::HOT)) else {
            return Ok(());
        };
        for Sites { pcs, types } in all_sites.iter().filter(|sites| !sites.pcs.is_empty()) {
            profile.add_method(id, body.index(), flags)?;
            let encoded: Vec<_> = types
                .iter()
                .flatten()
                .map(|name| (*name, encode_name(name)))
                .collect();
            let cache = match types.as_deref() {
                None => InlineCache::Missing,
                Some([]) => continue,
                Some([MEGAMORPHIC, ..]) => InlineCache::Megamorphic,
                Some(_) => InlineCache::Types(
                    encoded
                        .iter()
                        .map(|(name, encoded)| type_in(dex, name, encoded))
                        .collect(),
                ),
            };
            for pc in pcs.iter().filter_map(|&pc| u16::try_from(pc).ok()) {
                profile.add_inline_cache(id, body.index() as u16, pc, &cache)?;
            }
        }
        Ok(())
    }

    /// Finds the call sites in `body` that each group of `caches` is for.
    fn sites<'t>(
        &self,
        dex: &Located<'_>,
        body: DefinedMethod<'_>,
        is_own: bool,
        caches: &'t str,
    ) -> Result<Vec<Sites<'t>>> {
        let calls = body.virtual_calls();
        let Some(groups) = caches.strip_prefix(']') else {
            let (true, [only]) = (is_own, calls.as_slice()) else {
                return Err(Error::malformed(
                    "types without `]receiver` need a method with exactly one virtual call",
                ));
            };
            let types = self.cached_types(caches)?;
            if types.is_none() && !caches.starts_with("missing_types") {
                return Err(unknown("no dex names one of", caches));
            }
            return Ok(vec![Sites {
                pcs: vec![only.pc],
                types,
            }]);
        };
        let group = |group: &'t str| {
            let element = group.trim_start_matches('[');
            let length = if element.starts_with('L') {
                element.find(';').map(|end| end + 1)
            } else {
                Some(1)
            };
            let parts = length
                .and_then(|length| group.split_at_checked(group.len() - element.len() + length));
            let (receiver, types) = parts
                .ok_or_else(|| unknown("expected a receiver's class after `]`, found", group))?;
            let on_receiver = |method: u16| {
                dex.tables
                    .method(method.into())
                    .is_some_and(|callee| callee.class() == receiver)
            };
            let pcs = calls
                .iter()
                .filter(|call| on_receiver(call.method))
                .map(|call| call.pc)
                .collect();
            let known = dex.tables.find_type(receiver).is_some();
            Ok(Sites {
                pcs,
                types: if known {
                    self.cached_types(types)?
                } else {
                    None
                },
            })
        };
        groups.split(']').map(group).collect()
    }

    fn cached_types<'t>(&self, list: &'t str) -> Result<Option<Vec<&'t str>>> {
        let names: Vec<_> = list.split(',').filter(|name| !name.is_empty()).collect();
        match names.first() {
            Some(&"missing_types") => return Ok(None),
            Some(&MEGAMORPHIC) => return Ok(Some(names)),
            _ => {}
        }
        for name in &names {
            check_descriptor(&encode_name(name))?;
            if self
                .dexes
                .iter()
                .all(|dex| dex.tables.find_type(name).is_none())
            {
                return Ok(None);
            }
        }
        Ok(Some(names))
    }
}

fn method_id(dex: &Located<'_>, class: Class<'_>, member: &str) -> Result<u32> {
    let (name, signature) = member.split_at(member.find('(').unwrap_or(0));
    dex.tables
        .find_method(class.type_index(), name, signature)
        .ok_or_else(|| unknown("the class has no method", member))
}

/// The definition of `member` in `class` or in its nearest superclass within the dex.
fn inherited<'a>(dex: &Located<'a>, class: Class<'a>, member: &str) -> Option<DefinedMethod<'a>> {
    // A damaged dex may have a cycle of superclasses.
    let mut lineage = std::iter::successors(Some(class), |class| class.superclass())
        .take(dex.tables.classes().len());
    lineage.find_map(|class| {
        dex.tables
            .find_definition(method_id(dex, class, member).ok()?)
    })
}
