//! Names in the runtime's spelling, and in Java's.

use std::borrow::Cow;
use std::fmt;

const PRIMITIVES: [(&str, &str); 9] = [
    ("V", "void"),
    ("Z", "boolean"),
    ("B", "byte"),
    ("C", "char"),
    ("S", "short"),
    ("I", "int"),
    ("J", "long"),
    ("F", "float"),
    ("D", "double"),
];

/// The name of a method. It displays as `La/B;->add(IJ)V`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Method<'a> {
    pub(crate) class: Cow<'a, str>,
    pub(crate) name: &'a str,
    pub(crate) signature: Cow<'a, str>,
}

impl<'a> Method<'a> {
    /// Splits `La/B;->add(IJ)V`.
    pub fn parse(text: &'a str) -> Option<Self> {
        let (class, member) = text.split_once("->")?;
        let (name, signature) = member.split_at(member.find('(')?);
        Some(Self {
            class: class.into(),
            name,
            signature: signature.into(),
        })
    }

    /// The descriptor of its class, such as `La/B;`.
    pub fn class(&self) -> &str {
        &self.class
    }

    /// The bare name, such as `add`.
    pub fn name(&self) -> &str {
        self.name
    }

    /// The parameters and result, such as `(IJ)V`.
    pub fn signature(&self) -> &str {
        &self.signature
    }

    /// The method as Java declares it: `void a.B.add(int, long)`.
    pub fn to_java(&self) -> String {
        let (parameters, result) = self
            .signature
            .trim_start_matches('(')
            .split_once(')')
            .unwrap_or_default();
        let parameters: Vec<_> = descriptors(parameters).map(java_type).collect();
        format!(
            "{} {}.{}({})",
            java_type(result),
            java_type(&self.class),
            self.name,
            parameters.join(", ")
        )
    }
}

impl fmt::Display for Method<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}->{}{}", self.class, self.name, self.signature)
    }
}

/// The lines of some text, which end in LF, CRLF or CR.
pub(crate) fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().flat_map(|line| line.split('\r'))
}

/// Cuts a signature into its descriptors and brackets.
pub(crate) fn descriptors(mut list: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let element = list.trim_start_matches('[');
        let length = match element.chars().next()? {
            'L' => element.find(';').map_or(element.len(), |end| end + 1),
            letter => letter.len_utf8(),
        };
        let (first, rest) = list.split_at(list.len() - element.len() + length);
        list = rest;
        Some(first)
    })
}

/// A type descriptor in Java's spelling: `[La/B;` is `a.B[]`.
pub fn java_type(descriptor: &str) -> String {
    let element = descriptor.trim_start_matches('[');
    let name = match PRIMITIVES.iter().find(|(letter, _)| *letter == element) {
        Some((_, name)) => name,
        None => element
            .strip_prefix('L')
            .and_then(|name| name.strip_suffix(';'))
            .unwrap_or(element),
    };
    name.replace('/', ".") + &"[]".repeat(descriptor.len() - element.len())
}

/// Appends the descriptor of a type in Java's spelling: `a.B[]` is `[La/B;`.
pub(crate) fn push_descriptor(out: &mut String, java: &str) {
    let java = java.trim();
    let element = java.trim_end_matches("[]");
    out.extend(std::iter::repeat_n('[', (java.len() - element.len()) / 2));
    match PRIMITIVES.iter().find(|(_, name)| *name == element) {
        Some((letter, _)) => out.push_str(letter),
        None => {
            out.push('L');
            for (position, part) in element.split('.').enumerate() {
                if position > 0 {
                    out.push('/');
                }
                out.push_str(part);
            }
            out.push(';');
        }
    }
}

pub(crate) fn descriptor(java: &str) -> String {
    let mut descriptor = String::with_capacity(java.len() + 2);
    push_descriptor(&mut descriptor, java);
    descriptor
}

/// A method as mappings declare it: `void [a.B.]add(int,long)`.
pub(crate) struct JavaMethod<'a> {
    result: &'a str,
    holder: Option<&'a str>,
    name: &'a str,
    parameters: &'a str,
}

impl<'a> JavaMethod<'a> {
    /// Modifiers before the result, and whatever follows the parameters, are passed over.
    pub(crate) fn parse(text: &'a str) -> Option<Self> {
        let (head, rest) = text.split_once('(')?;
        let (parameters, _) = rest.split_once(')')?;
        let (before, path) = head.trim().rsplit_once(char::is_whitespace)?;
        let result = before.split_whitespace().next_back()?;
        let (holder, name) = match path.rsplit_once('.') {
            Some((holder, name)) => (Some(holder), name),
            None => (None, path),
        };
        Some(Self {
            result,
            holder,
            name,
            parameters,
        })
    }

    pub(crate) fn has_holder(&self) -> bool {
        self.holder.is_some()
    }

    /// The method as `La/B;->add(IJ)V`. `class` is the descriptor to use if it names no holder.
    pub(crate) fn spell(&self, class: &str) -> String {
        let mut text = match self.holder {
            Some(holder) => descriptor(holder),
            None => class.to_owned(),
        };
        text.extend(["->", self.name, "("]);
        for parameter in self
            .parameters
            .split(',')
            .filter(|java| !java.trim().is_empty())
        {
            push_descriptor(&mut text, parameter);
        }
        text.push(')');
        push_descriptor(&mut text, self.result);
        text
    }
}

/// Decodes a name in modified UTF-8, which spells UTF-16 units one by one and NUL in two bytes.
pub fn decode_name(bytes: &[u8]) -> Cow<'_, str> {
    if let Ok(text) = str::from_utf8(bytes) {
        return text.into();
    }
    let mut units = Vec::new();
    let mut rest = bytes;
    let low = |byte: u8| u16::from(byte & 0x3f);
    loop {
        let (unit, length) = match *rest {
            [] => return String::from_utf16_lossy(&units).into(),
            [only @ ..0x80, ..] => (only.into(), 1),
            [first @ 0xc0..0xe0, second, ..] => (low(first) << 6 | low(second), 2),
            [first @ 0xe0..0xf0, second, third, ..] => {
                (u16::from(first) << 12 | low(second) << 6 | low(third), 3)
            }
            _ => (0xfffd, 1),
        };
        units.push(unit);
        rest = &rest[length..];
    }
}

/// Encodes a name in modified UTF-8.
pub fn encode_name(name: &str) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(name.len());
    for unit in name.encode_utf16() {
        let tail = |shift: u16| 0x80 | (unit >> shift & 0x3f) as u8;
        match unit {
            1..0x80 => bytes.push(unit as u8),
            0 | 0x80..0x800 => bytes.extend([0xc0 | (unit >> 6) as u8, tail(0)]),
            _ => bytes.extend([0xe0 | (unit >> 12) as u8, tail(6), tail(0)]),
        }
    }
    bytes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decodes_surrogate_pairs_and_nul() {
        let encoded = b"\xc3\xb6\xed\xa0\xb5\xed\xb2\xb3\xc0\x80";
        assert_eq!(decode_name(encoded), "ö𝒳\0");
        assert_eq!(encode_name("ö𝒳\0"), encoded);
    }

    #[test]
    fn spells_a_method_in_java() {
        let method = Method {
            class: "La/B;".into(),
            name: "f",
            signature: "([[ILa/Long;J)[La/B;".into(),
        };
        assert_eq!(method.to_java(), "a.B[] a.B.f(int[][], a.Long, long)");
    }
}
