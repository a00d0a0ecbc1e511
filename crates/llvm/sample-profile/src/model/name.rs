//! Function names, and the GUIDs that stand in for them.

use std::borrow::Cow;
use std::fmt;

use crate::spelling::push_decimal;

/// The name of a function or vtable, or just its GUID if the profile was written with MD5 names.
///
/// GUIDs sort as numbers, and before all names.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Name<'a>(pub(crate) &'a [u8]);

/// How a GUID is stored among names: a NUL, which no name holds, and the number, big-endian.
pub(crate) fn guid_name(guid: u64) -> [u8; 9] {
    let mut name = [0; 9];
    name[1..].copy_from_slice(&guid.to_be_bytes());
    name
}

impl<'a> Name<'a> {
    /// A name. It ends at its first NUL, as it would in a binary profile.
    pub fn new(name: &'a [u8]) -> Self {
        Self(memchr::memchr(0, name).map_or(name, |end| &name[..end]))
    }

    #[inline]
    fn stored_guid(self) -> Option<u64> {
        match *self.0 {
            [0, a, b, c, d, e, f, g, h] => Some(u64::from_be_bytes([a, b, c, d, e, f, g, h])),
            _ => None,
        }
    }

    /// The name, or `None` if only the GUID is known.
    pub fn as_bytes(self) -> Option<&'a [u8]> {
        self.stored_guid().is_none().then_some(self.0)
    }

    /// The name as a text profile spells it, where a GUID is a decimal number.
    pub fn to_text(self) -> Cow<'a, [u8]> {
        match self.stored_guid() {
            Some(guid) => Cow::Owned(guid.to_string().into_bytes()),
            None => Cow::Borrowed(self.0),
        }
    }

    /// The readable name, if it is a mangled Rust or C++ one, and otherwise the name itself.
    pub fn demangled(self) -> String {
        pgokit_symbol::demangle(&self.to_text())
    }

    /// The first eight bytes of the name's MD5, little-endian.
    ///
    /// A name that is a decimal number of more than 32 bits is a GUID that went through a text
    /// profile, so it is not hashed again.
    pub fn guid(self) -> u64 {
        match self.stored_guid().or_else(|| self.decimal_guid()) {
            Some(guid) => guid,
            None => pgokit_symbol::guid(self.0),
        }
    }

    fn decimal_guid(self) -> Option<u64> {
        if !matches!(self.0, [b'1'..=b'9', ..]) {
            return None;
        }
        let number: u64 = str::from_utf8(self.0).ok()?.parse().ok()?;
        (number > u32::MAX.into()).then_some(number)
    }

    /// Appends [`to_text`](Self::to_text).
    #[inline]
    pub(crate) fn push_to(self, out: &mut Vec<u8>) {
        match self.stored_guid() {
            Some(guid) => push_decimal(out, guid),
            None => out.extend_from_slice(self.0),
        }
    }
}

impl<'a> From<&'a str> for Name<'a> {
    fn from(name: &'a str) -> Self {
        Self::new(name.as_bytes())
    }
}

impl fmt::Display for Name<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        String::from_utf8_lossy(&self.to_text()).fmt(f)
    }
}

impl fmt::Debug for Name<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        bstr::BStr::new(&self.to_text()).fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_guid_is_the_same_in_every_spelling() {
        let guid = 15_822_663_052_811_949_562;
        assert_eq!(Name::new(b"main").guid(), guid);
        assert_eq!(Name(&guid_name(guid)).guid(), guid);
        assert_eq!(Name::new(&Name(&guid_name(guid)).to_text()).guid(), guid);
        assert_ne!(Name::new(b"1023").guid(), 1023);
    }
}
