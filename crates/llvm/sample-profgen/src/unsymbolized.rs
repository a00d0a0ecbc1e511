//! [`Counts`] as text: llvm-profgen's "unsymbolized profile".
//!
//! A block is a number and that many `FIRST-LAST:COUNT` ranges, then a number and that many
//! `FROM->TO:COUNT` branches. With call stacks, a `[context]` line heads each block.

use std::collections::BTreeMap;
use std::io::{self, Write};

use address_profile::AddressCounts;
use bstr::ByteSlice;
use pgokit_binary::{Binary, Location};

use crate::autofdo_text::{self, is_autofdo_text};
use crate::contexts::{Contexts, LineContext};
use crate::count_lines::{CountLines, address, number};
use crate::symbolizer::{Frame, Names, Symbolizer};
use crate::{AddressBase, Counts, Error, ErrorKind, Options, Usage};

fn base(binary: &Binary<'_>, choice: AddressBase) -> u64 {
    const PAGE: u64 = 4096;
    let first = binary.segments().iter().find(|segment| match choice {
        AddressBase::FirstExecutableSegment => segment.executable,
        AddressBase::FirstSegment => true,
        AddressBase::Zero => false,
    });
    first.map_or(0, |segment| segment.address / PAGE * PAGE)
}

impl<'a> Counts<'a> {
    /// Writes the counts as llvm-profgen's `--skip-symbolization` does.
    pub fn write_unsymbolized(&self, mut out: impl Write) -> io::Result<()> {
        let base = base(&self.symbols.binary, self.options.address_base);
        let mut blocks: Vec<(Vec<u8>, &AddressCounts)> = match &self.contexts {
            Contexts::Flat(counts) => return write_block(&mut out, counts, base, ""),
            Contexts::Frames(contexts) => (contexts.iter())
                .map(|(frames, context)| {
                    (frames_text(frames, &self.symbols.names), &context.counts)
                })
                .collect(),
            Contexts::Calls(contexts) => {
                let text = |call: &u64| format!("{:#x}", call.wrapping_sub(base));
                let key = |calls: &[u64]| bstr::join(" @ ", calls.iter().map(text));
                contexts
                    .iter()
                    .map(|(calls, counts)| (key(calls), counts))
                    .collect()
            }
        };
        blocks.sort_by(|a, b| a.0.cmp(&b.0));
        for (key, counts) in blocks {
            out.write_all(&[b"[", &key[..], b"]\n"].concat())?;
            write_block(&mut out, counts, base, "  ")?;
        }
        Ok(())
    }

    /// Reads what [`write_unsymbolized`](Self::write_unsymbolized) wrote or, told by its content,
    /// the AutoFDO text of `simpleperf inject`.
    pub fn read_unsymbolized(
        mut binary: Binary<'a>,
        text: &[u8],
        options: &Options,
    ) -> Result<Self, Error> {
        if binary.code_span().is_empty() {
            return Err(Error::stripped());
        }
        if !text.contains(&b'\n') && text.trim_ascii().contains(&b'\r') {
            let expected = "line feeds, but lines end in carriage returns alone";
            return Err(Error::from(ErrorKind::Expected(expected)).at_line(1));
        }
        options.prepare(&mut binary);
        if is_autofdo_text(text) {
            let counts = autofdo_text::read(&binary, text)?;
            return Ok(Self {
                symbols: Symbolizer::new(binary, options),
                contexts: Contexts::Flat(counts),
                options: options.clone(),
                usage: Usage::of_counts(),
                has_stacks: false,
            });
        }
        let base = base(&binary, options.address_base);
        let mut symbols = Symbolizer::new(binary, options);
        let mut input = CountLines::new(text, base);
        let has_contexts = input.peek().is_some_and(|line| line.starts_with(b"["));
        let mut contexts = match (has_contexts, symbols.binary.uses_probes()) {
            (false, _) => Contexts::Flat(AddressCounts::default()),
            (true, false) => Contexts::Frames(Default::default()),
            (true, true) => Contexts::Calls(BTreeMap::new()),
        };
        while input.peek().is_some() {
            let counts = match &mut contexts {
                Contexts::Flat(counts) => counts,
                Contexts::Frames(contexts) => {
                    let frames = input.line("a context such as [main:3 @ work]", |line| {
                        parse_frames(line, &mut symbols.names)
                    })?;
                    &mut contexts
                        .entry(frames)
                        .or_insert_with(LineContext::default)
                        .counts
                }
                Contexts::Calls(contexts) => {
                    let calls = input.line("a context such as [0x1a4 @ 0x2b0]", |line| {
                        parts(line)?.map(|call| address(call, base)).collect()
                    })?;
                    contexts.entry(calls).or_default()
                }
            };
            input.ranges(counts)?;
            input.branches(counts)?;
        }
        let usage = Usage::of_counts();
        Ok(Self {
            symbols,
            contexts,
            options: options.clone(),
            usage,
            has_stacks: has_contexts,
        })
    }
}

fn write_block(
    out: &mut impl Write,
    counts: &AddressCounts,
    base: u64,
    indent: &str,
) -> io::Result<()> {
    let mut counts = counts.clone();
    counts.compact();
    for (counts, joint) in [(counts.ranges(), "-"), (counts.branches(), "->")] {
        writeln!(out, "{indent}{}", counts.iter().len())?;
        for ((a, b), count) in counts.iter() {
            let a = a.wrapping_sub(base);
            let b = b.wrapping_sub(base);
            writeln!(out, "{indent}{a:x}{joint}{b:x}:{count}")?;
        }
    }
    Ok(())
}

fn frames_text(frames: &[Frame], names: &Names) -> Vec<u8> {
    let mut text = Vec::new();
    for (index, frame) in frames.iter().enumerate() {
        text.extend(names.text(frame.name));
        if index + 1 < frames.len() {
            let place = match frame.location {
                Location {
                    line,
                    discriminator: 0,
                } => format!(":{line} @ "),
                Location {
                    line,
                    discriminator,
                } => format!(":{line}.{discriminator} @ "),
            };
            text.extend(place.bytes());
        }
    }
    text
}

fn parts(line: &[u8]) -> Option<impl Iterator<Item = &[u8]>> {
    let inner = line.strip_prefix(b"[")?.strip_suffix(b"]")?;
    Some(inner.split_str(" @ ").filter(|_| !inner.is_empty()))
}

fn parse_frames(line: &[u8], names: &mut Names) -> Option<Vec<Frame>> {
    let mut parts = parts(line)?.peekable();
    let mut frames = Vec::new();
    while let Some(mut name) = parts.next() {
        let mut location = Location::default();
        if parts.peek().is_some() {
            let place;
            (name, place) = name.rsplit_once_str(":")?;
            let (line, discriminator) = place.split_once_str(".").unwrap_or((place, b"0"));
            location = Location {
                line: number(line)?,
                discriminator: number(discriminator)?,
            };
        }
        if name.is_empty() {
            return None;
        }
        frames.push(Frame {
            name: names.intern(name),
            location,
        });
    }
    Some(frames)
}
