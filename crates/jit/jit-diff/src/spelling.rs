//! How runtimes spell primitive types in method names.
//!
//! Up to .NET 9 the JIT prints its own types: `ubyte` for `byte` (and, in 9, for `bool`), `byte`
//! for `sbyte`, `ushort` for `char`, `ulong` for a pointer. Overloads then share a name that a
//! later runtime tells apart, so only the whole group of them can be compared.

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
