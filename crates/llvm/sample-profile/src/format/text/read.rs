//! Parsing a block of text.
//!
//! Lines are split by hand rather than with a grammar, since this loop is most of a merge's time.

use pgokit_parse::Position;

use crate::error::{Error, Result};
use crate::format::{Decoder, excerpt};
use crate::model::{Traits, parse_frames};
use crate::storage::{Entry, Frame, Kind, Meta, NameId, Store};
use crate::{Attributes, Location};

/// Parses whole functions. Lines in errors count from the start of `text`.
pub(crate) fn read(text: &[u8], decoder: &mut Decoder<'_>) -> Result<()> {
    let mut parser = Parser {
        decoder,
        parsed: Store::default(),
        names: Vec::new(),
        open: Vec::new(),
        head: 0,
        closed_indent: 0,
        line: 0,
    };
    // Names are stored NUL-ended, so a NUL could not be written back.
    let nul = memchr::memchr(0, text).unwrap_or(usize::MAX);
    let mut start = 0;
    for end in memchr::memchr_iter(b'\n', text).chain(
        text.last()
            .is_some_and(|&last| last != b'\n')
            .then_some(text.len()),
    ) {
        parser.line += 1;
        let parsed = if end > nul {
            Err(Error::malformed("the line holds a NUL byte"))
        } else {
            parser.parse_line(text[start..end].trim_ascii_end())
        };
        parsed.map_err(|error| error.at(Position::Line(parser.line)))?;
        start = end + 1;
    }
    parser.end_function();
    parser.hand_over();
    parser.decoder.piece.lines = parser.line;
    Ok(())
}

struct Parser<'a, 'b, 't> {
    decoder: &'a mut Decoder<'b>,
    /// The functions parsed so far. Their ids index `names`, which are looked up all at once.
    parsed: Store,
    names: Vec<&'t [u8]>,
    /// Where the entries of the records that are open start, outermost first.
    open: Vec<usize>,
    head: u64,
    /// The indent of the last metadata line, at which no samples may follow.
    closed_indent: usize,
    line: u64,
}

impl<'t> Parser<'_, '_, 't> {
    #[inline]
    fn parse_line(&mut self, line: &'t [u8]) -> Result<()> {
        let indent = line.iter().take_while(|&&byte| byte == b' ').count();
        match line.get(indent) {
            None | Some(b'#') => Ok(()),
            Some(b'\t') if indent == 0 && header(line).is_none() => Err(Error::malformed(
                "the line is indented with a tab; use one space for each level",
            )),
            _ if indent == 0 || self.open.is_empty() => self.parse_header(line),
            Some(first) => {
                self.open.truncate(indent);
                if *first == b'!' {
                    self.closed_indent = indent;
                    self.parse_metadata(&line[indent..])
                } else if indent == self.closed_indent {
                    Err(Error::malformed(
                        "samples follow the `!` lines, which must come last in a record",
                    ))
                } else {
                    self.parse_samples(&line[indent..])
                }
            }
        }
    }

    fn end_function(&mut self) {
        if !self.open.is_empty() {
            self.parsed.end_function(self.head);
            self.open.clear();
        }
    }

    #[inline]
    fn name(&mut self, name: &'t [u8]) -> NameId {
        self.names.push(name);
        (self.names.len() - 1) as NameId
    }

    /// Gives the decoder the functions parsed so far, with their real ids.
    fn hand_over(&mut self) {
        let decoder = &mut *self.decoder;
        let ids = decoder.names.intern_all(&self.names);
        let renamed: Vec<NameId> = ids.iter().map(|&id| decoder.renamed(id)).collect();
        for function in self.parsed.iter() {
            let Store {
                frames, entries, ..
            } = &mut decoder.piece.store;
            frames.extend(function.key.iter().map(|frame| Frame {
                name: renamed[frame.name as usize],
                ..*frame
            }));
            entries.extend(function.body.iter().map(|&(mut entry)| {
                let table = if entry.is(Kind::Vtable) {
                    &ids
                } else {
                    &renamed
                };
                entry.name = table[entry.name as usize] * NameId::from(entry.has_name());
                entry
            }));
            decoder.end_function(function.head);
        }
        self.parsed.clear();
        self.names.clear();
    }

    fn parse_header(&mut self, line: &'t [u8]) -> Result<()> {
        /// Few enough that their text is still in the nearest caches.
        const NAMES_AT_A_TIME: usize = 256;
        if self.open.is_empty() && line.contains(&b'\r') {
            return Err(Error::malformed(
                "lines end in a bare CR; save the file with LF or CRLF",
            ));
        }
        self.end_function();
        if self.names.len() >= NAMES_AT_A_TIME {
            self.hand_over();
        }
        let (key, total, head) = header(line)
            .filter(|_| line[0] != b' ')
            .ok_or_else(|| expected("a function's header, `NAME:TOTAL:HEAD`", line))?;
        let (decoder, contexts) = (&mut *self.decoder, key.starts_with(b"["));
        match decoder.piece.traits {
            None => {
                decoder.set_traits(Traits {
                    contexts,
                    ..decoder.assumed_traits()
                });
                decoder.piece.first_header = self.line;
            }
            Some(traits) if traits.contexts != contexts => return Err(mixed_keys()),
            Some(_) => {}
        }
        self.open.push(self.parsed.entries.len());
        (self.head, self.closed_indent) = (head, 0);
        let (mut depth, mut name) = (0, 0);
        let mut add_frame = |text, location| {
            (depth, name) = (depth + 1, self.name(text));
            self.parsed.frames.push(Frame { name, location });
            self.decoder.check_depth(depth)
        };
        match key {
            [b'[', frames @ .., b']'] => parse_frames(frames, add_frame)?,
            [b'[', ..] => return Err(Error::malformed("the context has no closing `]`")),
            _ => add_frame(key, Location::default())?,
        }
        self.parsed.entries.push(Entry::root(name, total));
        Ok(())
    }

    #[inline]
    fn parse_samples(&mut self, text: &'t [u8]) -> Result<()> {
        let depth = self.open.len() as u32;
        let (location, rest) = self.location(text)?;
        match number(rest) {
            Some((count, calls @ ([] | [b' ', ..]))) => {
                self.parsed
                    .entries
                    .push(Entry::line(depth, location, count));
                return self.parse_targets(Kind::Target, location, calls);
            }
            // An inlinee that is known only by its GUID.
            Some((_, [b':', total @ ..])) if total.iter().all(u8::is_ascii_digit) => {}
            _ if rest[0].is_ascii_digit() => {
                return Err(expected("a count from 0 to 2^64-1", rest));
            }
            _ if rest.starts_with(b"vtables ") => {
                return self.parse_targets(Kind::Vtable, location, &rest[7..]);
            }
            _ => {}
        }
        let (name, total) = last_number(rest)
            .ok_or_else(|| expected("a count, or an inlinee's `NAME:TOTAL`", rest))?;
        self.decoder.check_depth(self.open.len())?;
        self.open.push(self.parsed.entries.len());
        self.closed_indent = 0;
        let name = self.name(name);
        self.parsed
            .entries
            .push(Entry::new(Kind::Record, depth, location, name, total));
        Ok(())
    }

    /// Parses `LINE[.DISCRIMINATOR]: `. What follows is never empty.
    #[inline]
    fn location(&self, text: &'t [u8]) -> Result<(Location, &'t [u8])> {
        let parts = number(text).and_then(|(line, rest)| match rest {
            [b'.', rest @ ..] => {
                number(rest).map(|(discriminator, rest)| (line, Some(discriminator), rest))
            }
            _ => Some((line, None, rest)),
        });
        let Some((line, discriminator, [b':', b' ', rest @ ..])) = parts else {
            return Err(expected(
                "`LINE[.DISCRIMINATOR]: ` and a count or an inlinee",
                text,
            ));
        };
        match (
            u32::try_from(line),
            u32::try_from(discriminator.unwrap_or(0)),
        ) {
            (Ok(0x1_0000..), _) if discriminator.is_none() => {
                Err(expected("a line offset of at most 65535", text))
            }
            (Ok(line), Ok(discriminator)) => Ok((
                self.decoder.location(line, discriminator),
                rest.trim_ascii_start(),
            )),
            _ => Err(expected(
                "a line offset and a discriminator that fit 32 bits",
                text,
            )),
        }
    }

    /// Parses ` NAME:COUNT` pairs. Names may hold spaces and colons, so a name ends only at a
    /// colon that a whole number follows.
    #[inline]
    fn parse_targets(&mut self, kind: Kind, location: Location, mut text: &'t [u8]) -> Result<()> {
        while !text.is_empty() {
            text = text.trim_ascii_start();
            let split = |colon: usize| match number(&text[colon + 1..])? {
                (count, rest @ ([] | [b' ', ..])) => Some((&text[..colon], count, rest)),
                _ => None,
            };
            let (name, count, rest) = memchr::memchr_iter(b':', text)
                .find_map(split)
                .ok_or_else(|| expected("a call target, `NAME:COUNT`", text))?;
            let name = self.name(name);
            self.parsed.entries.push(Entry::new(
                kind,
                self.open.len() as u32,
                location,
                name,
                count,
            ));
            text = rest;
        }
        Ok(())
    }

    fn parse_metadata(&mut self, text: &[u8]) -> Result<()> {
        let value = |key: &[u8]| {
            number(text.strip_prefix(key)?.trim_ascii_start())
                .filter(|(_, rest)| rest.is_empty())
                .map(|(value, _)| value)
        };
        let (depth, traits) = (self.open.len() as u32, self.decoder.traits());
        let meta = if let Some(checksum) = value(b"!CFGChecksum:") {
            traits.probes |= depth == 1;
            Meta {
                checksum,
                attributes: 0,
            }
        } else if let Some(attributes) =
            value(b"!Attributes:").and_then(|bits| u32::try_from(bits).ok())
        {
            traits.preinlined |=
                Attributes::from_bits(attributes).contains(Attributes::SHOULD_BE_INLINED);
            Meta {
                checksum: 0,
                attributes,
            }
        } else if text == b"!Flat" {
            return Ok(());
        } else {
            return Err(expected(
                "`!CFGChecksum: NUMBER`, `!Attributes: NUMBER` or `!Flat`",
                text,
            ));
        };
        // Metadata belongs right after its record. From far away, sorting takes it there instead.
        const NEAR: usize = 1024;
        let (entries, record) = (&mut self.parsed.entries, self.open[self.open.len() - 1]);
        let old = Meta::of(&entries[record..]);
        match old.updated(meta).entry(depth) {
            Some(entry) if old != Meta::default() => entries[record + 1] = entry,
            Some(entry) if entries.len() - record < NEAR => entries.insert(record + 1, entry),
            entry => entries.extend(entry),
        }
        Ok(())
    }
}

/// The error for a file that has both kinds of key.
pub(crate) fn mixed_keys() -> Error {
    Error::malformed("contexts in `[...]` and plain function names cannot be mixed")
}

#[cold]
fn expected(what: &str, found: &[u8]) -> Error {
    Error::malformed(format!("expected {what}, found {}", excerpt(found)))
}

/// Splits `KEY:TOTAL:HEAD`.
pub(super) fn header(line: &[u8]) -> Option<(&[u8], u64, u64)> {
    let (rest, head) = last_number(line)?;
    let (key, total) = last_number(rest)?;
    Some((key, total, head))
}

/// Splits off a leading decimal number, if there is one and it fits.
#[inline(always)]
fn number(text: &[u8]) -> Option<(u64, &[u8])> {
    let (mut value, mut len) = (0_u64, 0);
    while let Some(digit @ 0..10) = text.get(len).map(|byte| byte.wrapping_sub(b'0')) {
        value = value.checked_mul(10)?.checked_add(digit.into())?;
        len += 1;
    }
    (len > 0).then(|| (value, &text[len..]))
}

/// Splits off a final `:NUMBER`.
#[inline]
fn last_number(text: &[u8]) -> Option<(&[u8], u64)> {
    let (rest, digits) = text.split_at(text.iter().rposition(|byte| !byte.is_ascii_digit())? + 1);
    Some((rest.strip_suffix(b":")?, number(digits)?.0))
}
