//! The parts of a profile key such as `base.apk!classes2.dex:com.example.mail`.

use std::fmt;

/// A key, split into the APK's name, the dex within it and the annotation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Key<'a> {
    base: &'a [u8],
    apk: Option<&'a [u8]>,
    dex: Option<&'a [u8]>,
    annotation: Option<&'a [u8]>,
}

/// The `N` of `classesN.dex`, which is 1 for `classes.dex`.
fn dex_number(name: &[u8]) -> Option<u32> {
    match name.strip_prefix(b"classes")?.strip_suffix(b".dex")? {
        [] => Some(1),
        digits if digits.iter().all(u8::is_ascii_digit) => {
            str::from_utf8(digits).ok()?.parse().ok()
        }
        _ => None,
    }
}

impl<'a> Key<'a> {
    /// Splits `key`. Any bytes are a key, so this cannot fail.
    pub fn parse(key: &'a [u8]) -> Self {
        let (base, annotation) = match key.iter().rposition(|&b| b == b':') {
            Some(at) if dex_number(&key[at + 1..]).is_none() => (&key[..at], Some(&key[at + 1..])),
            _ => (key, None),
        };
        let (apk, dex) = match base.iter().rposition(|b| b"!:".contains(b)) {
            Some(at) if dex_number(&base[at + 1..]).is_some() => {
                (Some(&base[..at]), Some(&base[at + 1..]))
            }
            None if dex_number(base).is_some() => (None, Some(base)),
            _ => (Some(base), None),
        };
        Self {
            base,
            apk,
            dex,
            annotation,
        }
    }

    /// The key that ART gives the dex at `location`: the last part of the path.
    pub fn of_location(location: &[u8]) -> &[u8] {
        location.rsplit(|&b| b == b'/').next().unwrap_or(location)
    }

    /// `base` with the annotation of a package, if there is one.
    pub fn annotated(base: &[u8], annotation: Option<&[u8]>) -> Vec<u8> {
        match annotation {
            Some(package) => [base, b":", package].concat(),
            None => base.to_vec(),
        }
    }

    /// The key without its annotation.
    pub fn base(&self) -> &'a [u8] {
        self.base
    }

    /// The APK's name. Build tools leave it out and write plain `classes2.dex`.
    pub fn apk(&self) -> Option<&'a [u8]> {
        self.apk
    }

    /// Which dex of the APK this is, counting from 1.
    pub fn number(&self) -> u32 {
        self.dex.and_then(dex_number).unwrap_or(1)
    }

    /// The package that used a boot dex.
    pub fn annotation(&self) -> Option<&'a [u8]> {
        self.annotation
    }

    /// The key with `separator`, and with `apk_name` if it names no APK yet.
    pub(crate) fn respell(&self, apk_name: Option<&[u8]>, separator: u8) -> Vec<u8> {
        let base = match (self.apk, apk_name, self.dex) {
            (None, Some(apk), _) if self.number() == 1 => apk.to_vec(),
            (Some(apk), _, Some(dex)) | (None, Some(apk), Some(dex)) => {
                [apk, &[separator], dex].concat()
            }
            _ => self.base.to_vec(),
        };
        Self::annotated(&base, self.annotation)
    }

    /// Orders keys as an APK orders its code, with `classes2.dex` before `classes10.dex`.
    pub(crate) fn rank(key: &'a [u8]) -> impl Ord + 'a {
        let parts = Self::parse(key);
        (parts.apk, parts.number(), key)
    }
}

/// Shows a key or descriptor as one ASCII word: a backslash, a blank or any other byte outside
/// the printable range becomes `\xNN`.
#[derive(Clone, Copy, Debug)]
pub struct Escaped<'a>(pub &'a [u8]);

impl fmt::Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for &byte in self.0 {
            if byte.is_ascii_graphic() && byte != b'\\' {
                fmt::Write::write_char(f, char::from(byte))?;
            } else {
                write!(f, "\\x{byte:02x}")?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn respelled(key: &str, apk: Option<&str>, separator: u8) -> String {
        String::from_utf8(Key::parse(key.as_bytes()).respell(apk.map(str::as_bytes), separator))
            .unwrap()
    }

    #[test]
    fn the_old_separator_is_not_an_annotation() {
        let key = Key::parse(b"base.apk:classes12.dex");
        assert_eq!(
            (key.apk(), key.number(), key.annotation()),
            (Some(&b"base.apk"[..]), 12, None)
        );
        let key = Key::parse(b"core.jar!classes2.dex:com.mail");
        assert_eq!(
            (key.base(), key.annotation()),
            (&b"core.jar!classes2.dex"[..], Some(&b"com.mail"[..]))
        );
    }

    #[test]
    fn only_bare_dex_names_take_the_apk_name() {
        assert_eq!(respelled("classes.dex", Some("a.apk"), b'!'), "a.apk");
        assert_eq!(
            respelled("classes2.dex:p", Some("a.apk"), b'!'),
            "a.apk!classes2.dex:p"
        );
        assert_eq!(
            respelled("b.apk!classes2.dex", Some("a.apk"), b':'),
            "b.apk:classes2.dex"
        );
        assert_eq!(respelled("classes2.dex", None, b':'), "classes2.dex");
    }
}
