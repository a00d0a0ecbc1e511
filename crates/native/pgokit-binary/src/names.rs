//! How symbol names relate to the names in a profile.

use md5::{Digest, Md5};
use memchr::memrchr;

/// LLVM's identifier for a function: the first eight bytes of the MD5 of its name.
pub fn guid(name: &[u8]) -> u64 {
    u128::from_le_bytes(Md5::digest(name).into()) as u64
}

/// The name under which a compiler looks up a function: without the final `.llvm.N` of
/// link-time promotion and the `.part.N` of function splitting.
pub(crate) fn canonical_name(name: &[u8]) -> &[u8] {
    without(without(name, b".llvm"), b".part")
}

/// Drops a final `MARKER.N`.
fn without<'a>(name: &'a [u8], marker: &[u8]) -> &'a [u8] {
    memrchr(b'.', name)
        .and_then(|dot| name[..dot].strip_suffix(marker))
        .unwrap_or(name)
}

/// The name of the source function that a symbol is a piece or a clone of.
pub(crate) fn origin(mut name: &[u8]) -> &[u8] {
    const PIECES: [&[u8]; 5] = [b".cleanup", b".destroy", b".resume", b".cold", b".warm"];
    const CLONES: [&[u8]; 6] = [
        b".llvm",
        b".part",
        b".isra",
        b".constprop",
        b".lto_priv",
        b".cold",
    ];
    while memrchr(b'.', name).is_some() {
        let rest = CLONES
            .iter()
            .fold(name, |name, marker| without(name, marker));
        let rest = PIECES
            .iter()
            .find_map(|piece| rest.strip_suffix(*piece))
            .unwrap_or(rest);
        if rest.len() == name.len() {
            break;
        }
        name = rest;
    }
    name
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn suffixes() {
        assert_eq!(canonical_name(b"f.part.0.llvm.77"), b"f");
        assert_eq!(canonical_name(b"f.__uniq.12.llvm.77"), b"f.__uniq.12");
        assert_eq!(canonical_name(b"f.llvm.1.cold"), b"f.llvm.1.cold");
        assert_eq!(origin(b"f.constprop.0.isra.0.cold"), b"f");
        assert_eq!(origin(b"_ZN3a..b1fE"), b"_ZN3a..b1fE");
        assert_eq!(guid(b"main"), 15822663052811949562);
    }
}
