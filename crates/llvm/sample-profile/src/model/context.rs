//! Calling contexts and their text form, `main:3 @ parse:2.1 @ next`.

use std::fmt;
use std::io::{self, Write};
use std::str::FromStr;
use std::sync::Arc;

use nom::Parser;
use nom::branch::alt;
use nom::character::complete::{char, i32, u32};
use nom::combinator::{all_consuming, opt};
use nom::sequence::preceded;

use super::location::Location;
use super::name::Name;
use crate::error::{Error, Result};
use crate::spelling::excerpt;
use crate::storage::entry::{Frame, NameId};

/// A chain of calls from a root to a leaf function. It is never empty.
///
/// Contexts sort frame by frame, by name and then location, a prefix first.
///
/// ```
/// use sample_profile::{Context, Location};
///
/// let context: Context = "[main:3 @ ns::parse:2.1 @ next]".parse()?;
/// assert_eq!(context.leaf().to_string(), "next");
/// assert_eq!(context.frames().nth(1).unwrap().1, Location::new(2, 1));
/// assert_eq!(context.last_frames(2).to_string(), "ns::parse:2.1 @ next");
/// # Ok::<(), sample_profile::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Context(Vec<(Arc<[u8]>, Location)>);

impl Context {
    /// The context of `leaf` when reached through `callers`, root first, each with its call site.
    pub fn new<'a>(
        callers: impl IntoIterator<Item = (Name<'a>, Location)>,
        leaf: Name<'a>,
    ) -> Self {
        let frames = callers.into_iter().chain([(leaf, Location::default())]);
        let owned = frames.map(|(name, location)| (name.0.into(), location));
        Self(owned.collect())
    }

    /// The context of a stored key. It shares the names, so a long one may repeat at no cost.
    pub(crate) fn of_key(key: &[Frame], name: impl Fn(NameId) -> Arc<[u8]>) -> Self {
        let frames = key.iter().map(|frame| (name(frame.name), frame.location));
        Self(frames.collect())
    }

    /// Parses the text form, with or without its square brackets.
    pub fn parse(text: &[u8]) -> Result<Self> {
        let text = match text {
            [b'[', inner @ .., b']'] => inner,
            [b'[', ..] => return Err(Error::malformed("the context has no closing `]`")),
            _ => text,
        };
        let mut frames = Vec::new();
        parse_frames(text, |name, location| {
            frames.push((Name::new(name).0.into(), location));
            Ok(())
        })?;
        Ok(Self(frames))
    }

    /// Each function with the place of its call to the next, root first. The leaf is at location 0.
    pub fn frames(
        &self,
    ) -> impl ExactSizeIterator<Item = (Name<'_>, Location)> + DoubleEndedIterator {
        self.0
            .iter()
            .map(|(name, location)| (Name(name), *location))
    }

    /// The function that the context leads to.
    pub fn leaf(&self) -> Name<'_> {
        Name(&self.0[self.0.len() - 1].0)
    }

    /// The context of the last `count` frames; at least the leaf.
    pub fn last_frames(&self, count: usize) -> Self {
        Self(self.0[self.0.len().saturating_sub(count.max(1))..].to_vec())
    }

    /// Writes the text form, without brackets. Unlike `Display`, this keeps bytes that are not
    /// UTF-8. Neither holds the whole text, which can be far larger than the profile.
    pub fn write_text(&self, mut out: impl Write) -> io::Result<()> {
        self.spell(|text| out.write_all(text))
    }

    /// Hands the text form to `visit`, some whole frames at a time.
    fn spell<E>(&self, mut visit: impl FnMut(&[u8]) -> Result<(), E>) -> Result<(), E> {
        const PIECE_BYTES: usize = 1 << 16;
        let mut text = Vec::new();
        for (name, location) in self.frames().take(self.0.len() - 1) {
            name.push_to(&mut text);
            text.push(b':');
            location.push_to(&mut text);
            text.extend_from_slice(b" @ ");
            if text.len() > PIECE_BYTES {
                visit(&text)?;
                text.clear();
            }
        }
        self.leaf().push_to(&mut text);
        visit(&text)
    }
}

impl FromStr for Context {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::parse(text.as_bytes())
    }
}

impl fmt::Display for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.spell(|text| f.write_str(&String::from_utf8_lossy(text)))
    }
}

/// Hands each frame of `text`, which has no brackets, to `visit`. This reads what
/// `SampleContext::createCtxVectorFromStr` reads, and also names with `::` in them.
#[inline]
pub(crate) fn parse_frames<'t>(
    text: &'t [u8],
    mut visit: impl FnMut(&'t [u8], Location) -> Result<()>,
) -> Result<()> {
    let mut start = 0;
    for at in memchr::memchr_iter(b'@', text) {
        let is_separator = at > start && text[at - 1] == b' ' && text.get(at + 1) == Some(&b' ');
        if !is_separator {
            continue;
        }
        let frame = &text[start..at - 1];
        let (name, location) = split_frame(frame);
        if name.is_empty() || location.is_none() && name.contains(&b':') {
            return Err(Error::malformed(format!(
                "expected `NAME:LINE[.DISCRIMINATOR]` in the context, found {}",
                excerpt(frame)
            )));
        }
        visit(name, location.unwrap_or_default())?;
        start = at + 2;
    }
    let (leaf, _) = split_frame(&text[start..]);
    if leaf.is_empty() {
        return Err(Error::malformed("the context has no function at its end"));
    }
    visit(leaf, Location::default())
}

/// Splits off the location that follows the last single colon, if there is one.
#[inline]
pub(crate) fn split_frame(frame: &[u8]) -> (&[u8], Option<Location>) {
    let is_in_location = |byte: &&u8| matches!(byte, b'0'..=b'9' | b'.' | b'-');
    let location_len = frame.iter().rev().take_while(is_in_location).count();
    let (before, digits) = frame.split_at(frame.len() - location_len);
    if let Some(name) = before.strip_suffix(b":")
        && !name.ends_with(b":")
        && let Some(location) = parse_location(digits)
    {
        return (name, Some(location));
    }
    (frame, None)
}

/// `LINE[.DISCRIMINATOR]`, where a negative line wraps around.
#[inline]
fn parse_location(text: &[u8]) -> Option<Location> {
    let line = alt((u32::<_, ()>, i32.map(i32::cast_unsigned)));
    let discriminator = opt(preceded(char('.'), u32));
    let (_, (line, discriminator)) = all_consuming((line, discriminator)).parse(text).ok()?;
    Some(Location::new(line, discriminator.unwrap_or(0)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn odd_names_survive() {
        for text in [
            "a::b:1 @ c::d",
            "-[A b:c:]:2.5 @ -[A d:]",
            "f@plt:4294967295 @ ns::7",
            "only",
        ] {
            assert_eq!(text.parse::<Context>().unwrap().to_string(), text);
        }
        assert_eq!(
            "[a:-1.0 @ b:3]".parse::<Context>().unwrap().to_string(),
            "a:4294967295 @ b"
        );
    }

    #[test]
    fn broken_contexts_are_refused() {
        for text in [
            "",
            "[]",
            "[a:1 @ b",
            "a:1 @ ",
            " @ b",
            "a:x @ b",
            "a:99999999999 @ b",
            "a:1 @ @ b @ ",
        ] {
            assert!(text.parse::<Context>().is_err(), "{text}");
        }
    }
}
