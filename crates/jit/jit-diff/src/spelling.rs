//! Pairs methods across runtimes that spell primitive types differently.
//!
//! Up to .NET 9 the JIT prints its own types: `ubyte` for `byte` (and, in 9, for `bool`), `byte`
//! for `sbyte`, `ushort` for `char`, `ulong` for a pointer. Overloads then share a name that a
//! later runtime tells apart, so only the whole group of them can be compared.

use indexmap::IndexMap;

use crate::listing::Methods;

/// `name` with one spelling for each family of types.
pub(crate) fn canonical(name: &str) -> String {
    const OPENS: [char; 4] = ['(', '[', ',', ':'];
    const CLOSES: [char; 7] = [')', ']', '[', ',', ':', ' ', '&'];
    let mut result = String::with_capacity(name.len());
    for piece in name.split_inclusive(|c| OPENS.contains(&c) || CLOSES.contains(&c)) {
        // A word before `(` keeps it, so a method called `byte` is left alone.
        let word = piece.strip_suffix(CLOSES).unwrap_or(piece);
        result.push_str(match word {
            _ if !result.ends_with(OPENS) => word,
            "bool" | "byte" | "sbyte" => "ubyte",
            "char" => "ushort",
            "ptr" | "nuint" => "ulong",
            "nint" => "long",
            _ => word,
        });
        result.push_str(&piece[word.len()..]);
    }
    result
}

/// Merges each group of overloads that the sides spell differently under its first base name.
/// Returns those names.
pub(crate) fn unify(sides: [&mut Methods; 2]) -> foldhash::HashSet<Box<str>> {
    let mut groups: IndexMap<String, [Vec<Box<str>>; 2], foldhash::fast::RandomState> =
        IndexMap::default();
    for (side, methods) in sides.iter().enumerate() {
        for name in methods.keys() {
            groups.entry(canonical(name)).or_default()[side].push(name.clone());
        }
    }
    let mut renames = foldhash::HashMap::default();
    for [base, diff] in groups.values() {
        let agree = base.len() == diff.len() && base.iter().all(|name| sides[1].contains_key(name));
        if let (Some(first), false) = (base.first(), agree || diff.is_empty()) {
            renames.extend(base.iter().chain(diff).map(|name| (name, first)));
        }
    }
    for methods in sides {
        for (name, method) in std::mem::take(methods) {
            let name = renames.get(&name).map_or(name, |&first| first.clone());
            methods.entry(name).or_default().absorb(&method);
        }
    }
    renames.into_values().cloned().collect()
}

#[cfg(test)]
mod tests {
    use super::canonical;

    #[test]
    fn only_whole_type_names_change() {
        assert_eq!(
            canonical("T`1[char]:byte(bool,byte[],My.char,ptr):bool:this (Tier1)"),
            "T`1[ushort]:byte(ubyte,ubyte[],My.char,ulong):ubyte:this (Tier1)"
        );
        assert_eq!(
            canonical("bool:chars():char (FullOpts)"),
            "bool:chars():ushort (FullOpts)"
        );
    }
}
