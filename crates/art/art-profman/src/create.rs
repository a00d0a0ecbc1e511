//! `--create-profile-from`: profman's own dialect of rules, as its `ProcessLine` reads them. It has
//! no wildcards, but annotations and inline caches.
//!
//! ```text
//! La/B;                            a class
//! {com.mail}HSLa/B;->add(I)V       a method, with the package that used it
//! HLa/B;->*                        a class, and all its methods that have code
//! HLa/B;->add(I)V+]La/C;La/D;      a method, with inline caches
//! ```

use compilation_profile::{DexId, Flags, Key, Profile, Type, check_descriptor};
use dex_index::{Class, DefinedMethod, decode_name, encode_name};
use pgokit_parse::text;

use crate::classpath::{Classpath, InstalledDex};
use crate::create_caches::parse_caches;
use crate::error::{Error, ErrorKind, Result};
use crate::merge::ProfileKind;

/// What was made from some rules, and the lines that were passed over.
#[derive(Debug)]
#[non_exhaustive]
pub struct Created<T> {
    /// The result.
    pub output: T,
    /// How many lines added nothing.
    pub skipped: usize,
    /// What was wrong with the first hundred of those.
    pub examples: Vec<Error>,
}

/// Gives each line that is neither blank nor a comment to `add`.
fn for_each_line<T>(
    rules: &[u8],
    output: T,
    mut add: impl FnMut(&mut T, &str) -> Result<()>,
) -> Created<T> {
    const MAX_EXAMPLES: usize = 100;
    let mut created = Created {
        output,
        skipped: 0,
        examples: Vec::new(),
    };
    for (number, line) in text::lines(rules) {
        let line = decode_name(line.trim_ascii());
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        if let Err(error) = add(&mut created.output, &line) {
            created.skipped += 1;
            if created.examples.len() < MAX_EXAMPLES {
                created.examples.push(error.at_line(number));
            }
        }
    }
    created
}

/// One line, cut into its parts.
struct Line<'t> {
    annotation: Option<&'t [u8]>,
    flags: Flags,
    class: &'t str,
    /// What follows `->`. It is empty for a class.
    member: &'t str,
}

impl<'t> Line<'t> {
    fn parse(text: &'t str) -> Result<Self> {
        let (annotation, rest) = match text.strip_prefix('{') {
            Some(rest) => rest
                .split_once('}')
                .ok_or_else(|| Error::bad_rule("an unclosed annotation in", text))?,
            None => ("", text),
        };
        let annotation = (!annotation.is_empty()).then_some(annotation.as_bytes());
        let Some((head, member)) = rest.split_once("->") else {
            return Ok(Self {
                annotation,
                flags: Flags::NONE,
                class: rest,
                member: "",
            });
        };
        let (letters, class) = head.split_at(head.find('L').unwrap_or(head.len()));
        let flags = Flags::from_letters(letters)
            .ok_or_else(|| Error::bad_rule("unknown flags", letters))?;
        Ok(Self {
            annotation,
            flags,
            class,
            member,
        })
    }

    fn dex_id(&self, dex: &InstalledDex<'_>) -> DexId {
        dex.id
            .with_key(Key::annotated(dex.id.key(), self.annotation))
    }
}

impl<'a> Classpath<'a> {
    /// A 015 profile, or a 016 profile that lists every dex. `rules` is decoded text.
    pub fn create_profile(&self, rules: &[u8], kind: ProfileKind) -> Result<Created<Profile>> {
        let mut profile = Profile::new(kind.newest_version());
        if kind == ProfileKind::Boot {
            for dex in &self.dexes {
                profile.add_dex(&dex.id)?;
            }
        }
        Ok(for_each_line(rules, profile, |profile, line| {
            self.add_line(profile, &Line::parse(line)?)
        }))
    }

    /// A `bprof` file, ART's `ProfileBootInfo`: the locations of the dex files used, each as a length
    /// byte and its text, a zero byte, then each rule's dex position and method id as two u32.
    pub fn create_method_order(&self, rules: &[u8]) -> Created<Vec<u8>> {
        let mut locations: Vec<&[u8]> = Vec::new();
        let mut created = for_each_line(rules, Vec::new(), |records: &mut Vec<u8>, line| {
            let (class, member) = line
                .split_once("->")
                .ok_or_else(|| Error::bad_rule("expected a method, found", line))?;
            let (dex, class) = self.definition(class)?;
            let method = required_method_id(dex, class, member)?;
            if !(1..=255).contains(&dex.location.len()) {
                let problem = "the dex location is outside the format's limit of 1 to 255 bytes";
                return Err(ErrorKind::BadRule(problem.to_owned()).into());
            }
            let known = locations
                .iter()
                .position(|&location| location == dex.location);
            let position = known.unwrap_or(locations.len());
            if known.is_none() {
                locations.push(&dex.location);
            }
            records.extend((position as u32).to_le_bytes());
            records.extend(method.to_le_bytes());
            Ok(())
        });
        let mut file = Vec::new();
        for location in locations {
            file.push(location.len() as u8);
            file.extend(location);
        }
        file.push(0);
        file.append(&mut created.output);
        created.output = file;
        created
    }

    /// The first dex that defines a class.
    fn definition(&self, descriptor: &str) -> Result<(&InstalledDex<'a>, Class<'a>)> {
        for dex in &self.dexes {
            if let Some(class) = dex
                .tables
                .find_type(descriptor)
                .and_then(|index| dex.tables.find_class(index))
            {
                return Ok((dex, class));
            }
        }
        Err(Error::bad_rule("no dex defines the class", descriptor))
    }

    fn add_line(&self, profile: &mut Profile, line: &Line<'_>) -> Result<()> {
        let encoded = encode_name(line.class);
        check_descriptor(&encoded)?;
        if line.member.is_empty() {
            // An array goes to the dex of its element, and a primitive type to the first.
            let element = line.class.trim_start_matches('[');
            let dex = match self.dexes.first() {
                Some(first) if element.len() == 1 => first,
                _ => self.definition(element)?.0,
            };
            return Ok(profile.add_class(&line.dex_id(dex), dex.type_of(line.class, &encoded))?);
        }
        let (dex, class) = self.definition(line.class)?;
        if line.member != "*" {
            return self.add_method(profile, dex, class, line);
        }
        let id = line.dex_id(dex);
        profile.add_class(&id, Type::Index(class.type_index()))?;
        for method in class.methods().filter(|method| method.has_code()) {
            profile.add_method(&id, method.index(), line.flags)?;
        }
        Ok(())
    }

    fn add_method(
        &self,
        profile: &mut Profile,
        dex: &InstalledDex<'a>,
        class: Class<'a>,
        line: &Line<'_>,
    ) -> Result<()> {
        let (member, caches) = line.member.split_once('+').unwrap_or((line.member, ""));
        if caches.contains('+') {
            return Err(Error::bad_rule("a second `+` in", caches));
        }
        let id = line.dex_id(dex);
        let method = required_method_id(dex, class, member)?;
        let body = if caches.is_empty() {
            None
        } else {
            inherited_definition(dex, class, member)
        };
        let Some(body) = body else {
            return Ok(profile.add_method(&id, method, line.flags)?);
        };
        // A line with bad caches adds nothing, so they are read first.
        let groups = parse_caches(self, dex, body, method, caches)?;
        profile.add_method(&id, method, line.flags)?;
        if !line.flags.contains(Flags::HOT) {
            return Ok(());
        }
        for group in groups.iter().filter(|group| !group.pcs.is_empty()) {
            profile.add_method(&id, body.index(), line.flags)?;
            let Some(cache) = group.cache(dex) else {
                continue;
            };
            for &pc in &group.pcs {
                if let Ok(pc) = u16::try_from(pc) {
                    profile.add_inline_cache(&id, body.index() as u16, pc, &cache)?;
                }
            }
        }
        Ok(())
    }
}

fn required_method_id(dex: &InstalledDex<'_>, class: Class<'_>, member: &str) -> Result<u32> {
    dex.method_id(class, member)
        .ok_or_else(|| Error::bad_rule("the class has no method", member))
}

/// The definition of `member` in `class` or in its nearest superclass within the dex.
fn inherited_definition<'a>(
    dex: &InstalledDex<'a>,
    class: Class<'a>,
    member: &str,
) -> Option<DefinedMethod<'a>> {
    // A damaged dex may have a cycle of superclasses.
    let mut lineage = std::iter::successors(Some(class), |class| class.superclass())
        .take(dex.tables.classes().len());
    lineage.find_map(|class| dex.tables.find_definition(dex.method_id(class, member)?))
}
