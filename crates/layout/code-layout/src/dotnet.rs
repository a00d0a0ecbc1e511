//! Bridges the three spellings of a .NET method:
//!
//! | Where | Spelling |
//! |---|---|
//! | call-chain JSON | ``Ns.Cache`1[System.Int32]!Get`` or ``lib.ni.dll!Ns.Cache`1[System.Int32].Get`` |
//! | perf map | ``instance int32 [lib] Ns.Cache`1[System.Int32]::Get(string)[Tier1]`` |
//! | crossgen2's maps | `lib_Ns_Cache_1<Int32>__Get` |
//!
//! Mangling turns all punctuation into `_`, so it cannot be undone; profile names are mangled instead.

use bstr::ByteSlice;
use foldhash::HashMap;

use crate::Symbol;

/// Types whose mangled name has neither assembly nor namespace, and what it is.
const SHORT_TYPES: [(&str, &str); 16] = [
    ("Boolean", "Bool"),
    ("Byte", "UInt8"),
    ("SByte", "Int8"),
    ("Char", "Char"),
    ("Int16", "Int16"),
    ("UInt16", "UInt16"),
    ("Int32", "Int32"),
    ("UInt32", "UInt32"),
    ("Int64", "Int64"),
    ("UInt64", "UInt64"),
    ("Single", "Single"),
    ("Double", "Double"),
    ("IntPtr", "IntPtr"),
    ("UIntPtr", "UIntPtr"),
    ("Object", "Object"),
    ("String", "String"),
];
/// An assembly's name has at most this many words, and a method this many instantiations to choose from.
const MAX_ASSEMBLY_WORDS: usize = 16;
const MAX_CANDIDATES: usize = 256;

struct MethodName<'n> {
    assembly: Option<&'n str>,
    owner: &'n str,
    method: &'n str,
}

fn parse(name: &str) -> Option<MethodName<'_>> {
    if let Some((before, after)) = name.split_once("::") {
        let (start, owner) = before.rsplit_once("] ")?;
        return Some(MethodName {
            assembly: Some(start.rsplit_once('[')?.1),
            owner,
            method: after.split_once('(')?.0,
        });
    }
    let (left, right) = name.split_once('!')?;
    let Some(file) = left
        .strip_suffix(".dll")
        .or_else(|| left.strip_suffix(".exe"))
    else {
        return Some(MethodName {
            assembly: None,
            owner: left,
            method: right,
        });
    };
    // The name of a constructor starts with a dot of its own.
    let owner = right.rsplit_once('.')?.0;
    let owner = owner.strip_suffix('.').unwrap_or(owner);
    Some(MethodName {
        assembly: Some(file.strip_suffix(".ni").unwrap_or(file)),
        owner,
        method: &right[owner.len() + 1..],
    })
}

/// `name` as call-chain JSON spells it, if it comes from a perf map; else unchanged.
pub(crate) fn callchain_name(name: &str) -> String {
    match parse(name) {
        Some(MethodName { owner, method, .. }) if name.contains("::") => {
            format!("{owner}!{method}")
        }
        _ => name.to_owned(),
    }
}

fn mangle(text: &str) -> String {
    text.chars()
        .map(|c| if c.is_ascii_alphanumeric() { c } else { '_' })
        .collect()
}

fn mangle_type(name: &str) -> String {
    let short = SHORT_TYPES
        .iter()
        .find(|(long, _)| name.strip_prefix("System.") == Some(long));
    short.map_or_else(|| mangle(name), |(_, short)| (*short).to_owned())
}

/// The text outside and inside the brackets `open` and `close`.
fn split_arguments(text: &str, open: char, close: char) -> (String, String) {
    let (mut parts, mut depth) = ((String::new(), String::new()), 0usize);
    for c in text.chars() {
        depth += usize::from(c == open);
        (if depth == 0 {
            &mut parts.0
        } else {
            &mut parts.1
        })
        .push(c);
        depth = depth.saturating_sub(usize::from(c == close));
    }
    parts
}

/// How well the mangled type arguments `found` fit those of a profile: 0 if they name the same
/// types in order, 1 if they are the shared instantiation.
fn fit(wanted: &str, found: &str) -> Option<u8> {
    let mut rest = found;
    let mut types = wanted
        .split(['[', ']', ','])
        .map(str::trim)
        .filter(|name| !name.is_empty());
    let same = types.all(|name| {
        rest.split_once(&mangle_type(name))
            .map(|(_, after)| rest = after)
            .is_some()
    });
    match (
        same && wanted.is_empty() == found.is_empty(),
        found.contains("__Canon"),
    ) {
        (true, _) => Some(0),
        (false, true) => Some(1),
        (false, false) => wanted.is_empty().then_some(2),
    }
}

/// For each of `names`, the one method of crossgen2's map that fits it best. Overloads go to
/// the first, whose mangled name has no number, as they do in crossgen2.
pub(crate) fn bridge(names: &[&[u8]], symbols: &[Symbol]) -> Vec<Option<u32>> {
    let wanted: Vec<_> = names
        .iter()
        .map(|name| {
            let name = parse(name.to_str().ok()?)?;
            let (owner, arguments) = split_arguments(name.owner, '[', ']');
            let key = format!(
                "{}__{}",
                mangle_type(&owner),
                mangle(&split_arguments(name.method, '[', ']').0)
            );
            Some((
                key,
                arguments,
                name.assembly
                    .map(|assembly| mangle(&assembly.replace("System.Private.", "S.P.")) + "_"),
            ))
        })
        .collect();
    let mut candidates: HashMap<&str, Vec<(u32, String, String)>> = wanted
        .iter()
        .flatten()
        .map(|(key, ..)| (&**key, Vec::new()))
        .collect();
    for (index, symbol) in (0..).zip(symbols) {
        let (plain, arguments) = split_arguments(&symbol.name().to_str_lossy(), '<', '>');
        // The assembly's name comes first, and nothing marks its end.
        for start in std::iter::once(0)
            .chain(plain.match_indices('_').map(|(at, _)| at + 1))
            .take(MAX_ASSEMBLY_WORDS)
        {
            if let Some(list) = candidates
                .get_mut(&plain[start..])
                .filter(|list| list.len() < MAX_CANDIDATES)
            {
                list.push((index, plain[..start].to_owned(), arguments.clone()));
            }
        }
    }
    let best = |(key, arguments, assembly): &(String, String, Option<String>)| {
        let ranked = candidates[&**key]
            .iter()
            .filter_map(|(index, prefix, found)| {
                Some((
                    (
                        assembly.as_ref() != Some(prefix),
                        prefix.len(),
                        fit(arguments, found)?,
                        found.len(),
                    ),
                    *index,
                ))
            });
        let mut ranked: Vec<_> = ranked.collect();
        ranked.sort_unstable();
        ranked
            .first()
            .filter(|first| ranked.get(1).is_none_or(|second| second.0 != first.0))
            .map(|first| first.1)
    };
    wanted
        .iter()
        .map(|name| name.as_ref().and_then(best))
        .collect()
}
