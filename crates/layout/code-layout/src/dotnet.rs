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

use crate::symbols::{SymbolId, Symbols};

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
    let mut outside = String::new();
    let mut inside = String::new();
    let mut depth = 0usize;
    for c in text.chars() {
        depth += usize::from(c == open);
        if depth == 0 {
            outside.push(c);
        } else {
            inside.push(c);
        }
        depth = depth.saturating_sub(usize::from(c == close));
    }
    (outside, inside)
}

/// How well a map's type arguments fit those of a profile, best first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    SameTypes,
    SharedInstantiation,
    /// The profile names no arguments, so any instantiation may be meant.
    AnyInstantiation,
}

fn fit(wanted: &str, mangled: &str) -> Option<Fit> {
    if wanted.is_empty() == mangled.is_empty() && has_types_in_order(wanted, mangled) {
        Some(Fit::SameTypes)
    } else if mangled.contains("__Canon") {
        Some(Fit::SharedInstantiation)
    } else {
        wanted.is_empty().then_some(Fit::AnyInstantiation)
    }
}

fn has_types_in_order(wanted: &str, mut mangled: &str) -> bool {
    for name in wanted
        .split(['[', ']', ','])
        .map(str::trim)
        .filter(|name| !name.is_empty())
    {
        match mangled.split_once(&mangle_type(name)) {
            Some((_, rest)) => mangled = rest,
            None => return false,
        }
    }
    true
}

/// A profile's name, mangled as crossgen2 would.
struct Wanted {
    /// `Type__Method`, without assembly and type arguments.
    key: String,
    type_arguments: String,
    assembly_prefix: Option<String>,
}

impl Wanted {
    fn new(name: &[u8]) -> Option<Self> {
        let name = parse(name.to_str().ok()?)?;
        let (owner, type_arguments) = split_arguments(name.owner, '[', ']');
        let (method, _) = split_arguments(name.method, '[', ']');
        let prefix = |assembly: &str| mangle(&assembly.replace("System.Private.", "S.P.")) + "_";
        Some(Self {
            key: format!("{}__{}", mangle_type(&owner), mangle(&method)),
            type_arguments,
            assembly_prefix: name.assembly.map(prefix),
        })
    }

    /// The candidate that fits best, unless two fit equally well.
    fn choose(&self, candidates: &[Candidate]) -> Option<SymbolId> {
        let mut ranked = Vec::new();
        for candidate in candidates {
            if let Some(fit) = fit(&self.type_arguments, &candidate.type_arguments) {
                let is_other_assembly = self.assembly_prefix.as_ref() != Some(&candidate.prefix);
                let rank = (
                    is_other_assembly,
                    candidate.prefix.len(),
                    fit,
                    candidate.type_arguments.len(),
                );
                ranked.push((rank, candidate.id));
            }
        }
        ranked.sort_unstable();
        match &ranked[..] {
            [(best, _), (second, _), ..] if best == second => None,
            [(_, id), ..] => Some(*id),
            [] => None,
        }
    }
}

/// A method of the map whose name ends in a wanted key.
struct Candidate {
    id: SymbolId,
    /// What precedes the key.
    prefix: String,
    type_arguments: String,
}

/// For each of `names`, the one method of crossgen2's map that fits it best. Overloads go to
/// the first, whose mangled name has no number, as they do in crossgen2.
pub(crate) fn bridge(names: &[&[u8]], symbols: &Symbols) -> Vec<Option<SymbolId>> {
    let wanted: Vec<Option<Wanted>> = names.iter().map(|name| Wanted::new(name)).collect();
    let mut candidates: HashMap<&str, Vec<Candidate>> = HashMap::default();
    for name in wanted.iter().flatten() {
        candidates.insert(&name.key, Vec::new());
    }
    for (id, symbol) in symbols.iter() {
        let (plain, type_arguments) = split_arguments(&symbol.name().to_str_lossy(), '<', '>');
        // The assembly's name comes first, and nothing marks its end.
        let word_starts = plain.match_indices('_').map(|(at, _)| at + 1);
        for start in std::iter::once(0)
            .chain(word_starts)
            .take(MAX_ASSEMBLY_WORDS)
        {
            if let Some(list) = candidates.get_mut(&plain[start..])
                && list.len() < MAX_CANDIDATES
            {
                list.push(Candidate {
                    id,
                    prefix: plain[..start].to_owned(),
                    type_arguments: type_arguments.clone(),
                });
            }
        }
    }
    let choose = |name: &Wanted| name.choose(&candidates[&*name.key]);
    wanted
        .iter()
        .map(|name| name.as_ref().and_then(choose))
        .collect()
}
