//! The inline caches after the `+` of a rule: profman's `InlineCacheSegment`.
//!
//! ```text
//! La/D;,La/E;                      the types at the method's only virtual call
//! ]La/C;La/D;,La/E;]La/F;La/G;     the types at each call on La/C;, and at each on La/F;
//! ]La/C;megamorphic_types          or missing_types
//! ```

use compilation_profile::{InlineCache, check_descriptor};
use dex_index::{DefinedMethod, encode_name};

use crate::classpath::{Classpath, InstalledDex};
use crate::error::{Error, ErrorKind, Result};

const MISSING: &str = "missing_types";
const MEGAMORPHIC: &str = "megamorphic_types";

/// What a rule says that some call sites have seen.
pub(crate) struct SiteGroup<'t> {
    pub(crate) pcs: Vec<u32>,
    seen: Seen<'t>,
}

enum Seen<'t> {
    Missing,
    Megamorphic,
    /// Each descriptor, as it is and in modified UTF-8.
    Types(Vec<(&'t str, Vec<u8>)>),
}

impl SiteGroup<'_> {
    /// The cache for a method of `dex`, unless the rule lists no type.
    pub(crate) fn cache(&self, dex: &InstalledDex<'_>) -> Option<InlineCache<'_>> {
        match &self.seen {
            Seen::Missing => Some(InlineCache::Missing),
            Seen::Megamorphic => Some(InlineCache::Megamorphic),
            Seen::Types(types) if types.is_empty() => None,
            Seen::Types(types) => Some(InlineCache::Types(
                types
                    .iter()
                    .map(|(name, encoded)| dex.type_of(name, encoded))
                    .collect(),
            )),
        }
    }
}

/// Finds the call sites in `body` that each part of `caches` is for. `method` is the id that the rule
/// names, which may inherit that body.
pub(crate) fn parse_caches<'t>(
    classpath: &Classpath<'_>,
    dex: &InstalledDex<'_>,
    body: DefinedMethod<'_>,
    method: u32,
    caches: &'t str,
) -> Result<Vec<SiteGroup<'t>>> {
    let calls = body.virtual_calls();
    let Some(segments) = caches.strip_prefix(']') else {
        if body.index() != method || calls.len() != 1 {
            let problem = "types without `]receiver` need a method with exactly one virtual call";
            return Err(ErrorKind::BadRule(problem.to_owned()).into());
        }
        let seen = parse_types(classpath, caches)?;
        if matches!(seen, Seen::Missing) && !caches.starts_with(MISSING) {
            return Err(Error::bad_rule("no dex names one of", caches));
        }
        return Ok(vec![SiteGroup {
            pcs: vec![calls[0].pc],
            seen,
        }]);
    };
    let mut groups = Vec::new();
    for segment in segments.split(']') {
        let (receiver, types) = split_receiver(segment).ok_or_else(|| {
            Error::bad_rule("expected a receiver's class after `]`, found", segment)
        })?;
        if dex.tables.find_type(receiver).is_none() {
            continue;
        }
        let is_on_receiver = |callee: u16| {
            dex.tables
                .method(callee.into())
                .is_some_and(|name| name.class() == receiver)
        };
        let pcs = calls
            .iter()
            .filter(|call| is_on_receiver(call.method))
            .map(|call| call.pc)
            .collect();
        groups.push(SiteGroup {
            pcs,
            seen: parse_types(classpath, types)?,
        });
    }
    Ok(groups)
}

/// Splits off the descriptor that `segment` starts with.
fn split_receiver(segment: &str) -> Option<(&str, &str)> {
    let element = segment.trim_start_matches('[');
    let length = if element.starts_with('L') {
        element.find(';')? + 1
    } else {
        1
    };
    segment.split_at_checked(segment.len() - element.len() + length)
}

/// A type that no dex names makes the cache missing.
fn parse_types<'t>(classpath: &Classpath<'_>, list: &'t str) -> Result<Seen<'t>> {
    let mut types = Vec::new();
    for name in list.split(',').filter(|name| !name.is_empty()) {
        match name {
            MISSING if types.is_empty() => return Ok(Seen::Missing),
            MEGAMORPHIC if types.is_empty() => return Ok(Seen::Megamorphic),
            _ => {}
        }
        let encoded = encode_name(name);
        check_descriptor(&encoded)?;
        if classpath
            .dexes
            .iter()
            .all(|dex| dex.tables.find_type(name).is_none())
        {
            return Ok(Seen::Missing);
        }
        types.push((name, encoded));
    }
    Ok(Seen::Types(types))
}
