//! Type descriptors, by the rules of ART's `IsValidDescriptor`.

use nom::branch::alt;
use nom::bytes::complete::{tag, take_while_m_n, take_while1};
use nom::character::complete::one_of;
use nom::combinator::{all_consuming, recognize, verify};
use nom::multi::many0_count;
use nom::{IResult, Parser};

use crate::error::Error;
use crate::key::Escaped;

/// Whether the bytes past ASCII form the two- and three-byte sequences of modified UTF-8.
fn well_formed(mut name: &[u8]) -> bool {
    loop {
        name = match name {
            [] => return true,
            [0..=0x7f, rest @ ..]
            | [0xc2..=0xdf, 0x80..=0xbf, rest @ ..]
            | [0xe0..=0xef, 0x80..=0xbf, 0x80..=0xbf, rest @ ..] => rest,
            _ => return false,
        };
    }
}

fn simple_name(input: &[u8]) -> IResult<&[u8], &[u8], ()> {
    let allowed = |b: u8| b.is_ascii_alphanumeric() || b"_$ -".contains(&b) || !b.is_ascii();
    verify(take_while1(allowed), well_formed).parse(input)
}

/// Fails unless `text` is a type descriptor in modified UTF-8 that a profile may store.
pub fn check_descriptor(text: &[u8]) -> Result<(), Error> {
    if is_valid(text) {
        return Ok(());
    }
    let shown = Escaped(&text[..text.len().min(200)]);
    Err(Error::malformed(format!(
        "`{shown}` is not a type descriptor"
    )))
}

fn is_valid(descriptor: &[u8]) -> bool {
    let class = recognize((
        tag("L"),
        simple_name,
        many0_count((tag("/"), simple_name)),
        tag(";"),
    ));
    let element = alt((recognize(one_of("ZBCSIJFD")), class));
    let field = recognize((take_while_m_n(0, 255, |b| b == b'['), element));
    descriptor.len() <= usize::from(u16::MAX)
        && all_consuming(alt((tag("V"), field)))
            .parse(descriptor)
            .is_ok()
}

#[cfg(test)]
mod tests {
    #[test]
    fn accepts_what_art_accepts() {
        for good in ["V", "I", "[[D", "La/B$1;", "[LGröße;"] {
            assert!(super::is_valid(good.as_bytes()), "{good}");
        }
        for bad in ["", "[V", "La.b;", "La//B;", "L;", "La", "La;;", "II", "L𝒳;"] {
            assert!(!super::is_valid(bad.as_bytes()), "{bad}");
        }
    }
}
