//! Parsing a block of text, by the rules of LLVM's `SampleProfileReaderText::readImpl`.
//!
//! Lines are split by hand rather than with a grammar, since this loop is most of a merge's time.

use super::line_ends;
use crate::error::{Error, Result};
use crate::format::decoder::Decoder;
use crate::model::context::parse_frames;
use crate::model::location::Location;
use crate::model::record::Attributes;
use crate::model::traits::Traits;
use crate::spelling::excerpt;
use crate::storage::entry::{Entry, Frame, Kind, Meta, NameId};
use crate::storage::store::Store;

/// What we write for a profile without functions. An empty file will not do, since that is also
/// what a failed copy leaves.
pub(super) const EMPTY_PROFILE: &str = "# This sample profile has no functions.";

/// Line ends are found for this much text at a time, which is still in the nearest cache when it
/// is parsed.
const CHUNK_BYTES: usize = 8 << 10;

/// Parses whole functions. Lines in errors count from the start of `text`.
pub(crate) fn read(text: &[u8], decoder: &mut Decoder<'_>) -> Result<()> {
    decoder.piece.is_empty_profile = text.starts_with(EMPTY_PROFILE.as_bytes());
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
    let first_nul = memchr::memchr(0, text).unwrap_or(usize::MAX);
    let is_unterminated = text.last().is_some_and(|&last| last != b'\n');
    let mut ends = Vec::new();
    let mut start = 0;
    for (offset, chunk) in (0..).step_by(CHUNK_BYTES).zip(text.chunks(CHUNK_BYTES)) {
        line_ends::find(chunk, &mut ends);
        if is_unterminated && offset + chunk.len() == text.len() {
            ends.push(chunk.len());
        }
        for end in ends.iter().map(|end| offset + end) {
            parser.line += 1;
            let parsed = if end > first_nul {
                Err(Error::malformed("the line holds a NUL byte"))
            } else {
                parser.parse_line(text[start..end].trim_ascii_end())
            };
            parsed.map_err(|error| error.at_line(parser.line))?;
            start = end + 1;
        }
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
            let store = &mut decoder.piece.store;
            store.frames.extend(function.key.iter().map(|frame| Frame {
                name: renamed[frame.name as usize],
                ..*frame
            }));
            store
                .entries
                .extend(function.body.iter().map(|&(mut entry)| {
                    let table = if entry.is(Kind::Vtable) {
                        &ids
                    } else {
                        &renamed
                    };
                    // Entries without a name hold index 0, which exists, so this needs no branch.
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
        let (key, total, head) = match header(line) {
            Some(parts) if line[0] != b' ' => parts,
            _ => return Err(expected("a function's header, `NAME:TOTAL:HEAD`", line)),
        };
        let decoder = &mut *self.decoder;
        let contexts = key.starts_with(b"[");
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
        self.head = head;
        self.closed_indent = 0;
        let mut frames = 0;
        let mut name = 0;
        let mut add_frame = |text, location| {
            frames += 1;
            name = self.name(text);
            self.parsed.frames.push(Frame { name, location });
            self.decoder.limits.check_depth(frames)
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
                return self.parse_targets(Kind::Vtable, location, &rest["vtables".len()..]);
            }
            _ => {}
        }
        let (name, total) = last_number(rest)
            .ok_or_else(|| expected("a count, or an inlinee's `NAME:TOTAL`", rest))?;
        self.decoder.limits.check_depth(self.open.len())?;
        self.open.push(self.parsed.entries.len());
        self.closed_indent = 0;
        let name = self.name(name);
        let inlinee = Entry::inlinee(depth, location, name, total);
        self.parsed.entries.push(inlinee);
        Ok(())
    }

    /// Parses `LINE[.DISCRIMINATOR]: `. What follows is never empty.
    #[inline]
    fn location(&self, text: &'t [u8]) -> Result<(Location, &'t [u8])> {
        let Some((line, discriminator, [b':', b' ', rest @ ..])) = split_location(text) else {
            let what = "`LINE[.DISCRIMINATOR]: ` and a count or an inlinee";
            return Err(expected(what, text));
        };
        if line > 0xffff && discriminator.is_none() {
            return Err(expected("a line offset of at most 65535", text));
        }
        let discriminator = discriminator.unwrap_or(0);
        if line.max(discriminator) > u32::MAX.into() {
            let what = "a line offset and a discriminator that fit 32 bits";
            return Err(expected(what, text));
        }
        let location = self.decoder.location(line as u32, discriminator as u32);
        Ok((location, rest.trim_ascii_start()))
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
            let depth = self.open.len() as u32;
            let entry = Entry::new(kind, depth, location, self.name(name), count);
            self.parsed.entries.push(entry);
            text = rest;
        }
        Ok(())
    }

    fn parse_metadata(&mut self, text: &[u8]) -> Result<()> {
        let depth = self.open.len() as u32;
        let traits = self.decoder.traits();
        let mut meta = Meta::default();
        if let Some(checksum) = number_after(b"!CFGChecksum:", text) {
            traits.probes |= depth == 1;
            meta.checksum = checksum;
        } else if let Some(bits) = number_after(b"!Attributes:", text)
            && let Ok(bits) = u32::try_from(bits)
        {
            traits.preinlined |=
                Attributes::from_bits(bits).contains(Attributes::SHOULD_BE_INLINED);
            meta.attributes = bits;
        } else if text == b"!Flat" {
            return Ok(());
        } else {
            let what = "`!CFGChecksum: NUMBER`, `!Attributes: NUMBER` or `!Flat`";
            return Err(expected(what, text));
        }
        // Metadata belongs right after its record. From far away, sorting takes it there instead.
        const NEAR: usize = 1024;
        let entries = &mut self.parsed.entries;
        let record = self.open[self.open.len() - 1];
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

/// Whether the first line of `text` is a function's header.
pub(crate) fn starts_with_header(text: &[u8]) -> bool {
    let first = &text[..memchr::memchr(b'\n', text).unwrap_or(text.len())];
    !first.contains(&0) && header(first.trim_ascii_end()).is_some()
}

/// Splits `KEY:TOTAL:HEAD`.
fn header(line: &[u8]) -> Option<(&[u8], u64, u64)> {
    let (rest, head) = last_number(line)?;
    let (key, total) = last_number(rest)?;
    Some((key, total, head))
}

/// Splits off a leading `LINE[.DISCRIMINATOR]`.
#[inline(always)]
fn split_location(text: &[u8]) -> Option<(u64, Option<u64>, &[u8])> {
    let (line, rest) = number(text)?;
    let [b'.', rest @ ..] = rest else {
        return Some((line, None, rest));
    };
    let (discriminator, rest) = number(rest)?;
    Some((line, Some(discriminator), rest))
}

/// The number in a line `KEY NUMBER`.
fn number_after(key: &[u8], line: &[u8]) -> Option<u64> {
    let (value, rest) = number(line.strip_prefix(key)?.trim_ascii_start())?;
    rest.is_empty().then_some(value)
}

/// Splits off a leading decimal number, if there is one and it fits.
#[inline(always)]
pub(super) fn number(text: &[u8]) -> Option<(u64, &[u8])> {
    let mut value = 0_u64;
    let mut len = 0;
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
