//! The `-Map` of gold and GNU ld. An output section starts in column 0, an input section in
//! column 1 (` .text.f 0xADDR 0xSIZE file`, wrapped after a long name), and a symbol is an
//! indented address and name. There are no alignments, symbol sizes or local symbols.

use std::io::Read;
use std::ops::Range;

use bstr::ByteSlice;

use super::section_names::{function_of_section, is_main_text};
use super::table::{Section, Symbols, alignment_of, file_id};
use crate::error::Error;
use crate::limits::{self, Limits};
use crate::text::{cut, for_each_line, in_radix, leading_hex};

pub(super) fn is_title(line: &[u8]) -> bool {
    matches!(
        line,
        b"Memory map" | b"Linker script and memory map" | b"Discarded input sections"
    ) || line.starts_with(b"Archive member included ")
}

fn first_word(text: &[u8]) -> (&[u8], &[u8]) {
    let text = text.trim_ascii_start();
    cut(text, b' ').map_or((text, &[]), |(word, rest)| (word, rest.trim_ascii_start()))
}

fn hex(text: &[u8]) -> Option<(u64, &[u8])> {
    let (digits, rest) = leading_hex(text.trim_ascii_start().strip_prefix(b"0x")?);
    let value = in_radix(digits, 16).filter(|_| matches!(rest, [] | [b' ', ..]))?;
    Some((value, rest.trim_ascii_start()))
}

/// Few names have an `=`, and searching for one byte is much cheaper than searching for three.
fn is_assignment(text: &[u8]) -> bool {
    text.find_byte(b'=').is_some() && text.contains_str(" = ")
}

#[derive(Default)]
struct Reader {
    symbols: Symbols,
    /// The current output section, if it holds code.
    output: Option<Vec<u8>>,
    /// Whether the last line was only a section's name, and if so, whether of an input section.
    wrapped: Option<bool>,
    wrapped_name: Vec<u8>,
    /// Whether the last section may get more symbols.
    is_open: bool,
    /// Its symbols, as spans of `pending_names`. Their sizes follow from each other's addresses.
    pending: Vec<(u64, Range<usize>)>,
    pending_names: Vec<u8>,
}

impl Reader {
    fn line(&mut self, line: &[u8]) -> Result<(), Error> {
        if let Some(is_input) = self.wrapped.take()
            && hex(line).is_some()
        {
            let name = std::mem::take(&mut self.wrapped_name);
            self.section(&name, is_input, line)?;
            self.wrapped_name = name;
            return Ok(());
        }
        if line.starts_with(b"  ") {
            if self.is_open
                && let Some((address, name)) = hex(line)
                && !(name.is_empty() || name.starts_with(b"(") || is_assignment(name))
            {
                let span = self.pending_names.len()..self.pending_names.len() + name.len();
                limits::check(
                    self.pending.len() + 1,
                    "functions",
                    self.symbols.limits.items,
                )?;
                limits::check(span.end, "bytes of names", self.symbols.limits.name_bytes)?;
                self.pending_names.extend_from_slice(name);
                self.pending.push((address, span));
            }
            return Ok(());
        }
        self.close()?;
        let (name, rest) = first_word(line);
        let is_input = line.starts_with(b" ");
        if !is_input {
            self.output = name.starts_with(b".text").then(|| name.to_vec());
        }
        if rest.is_empty() {
            self.wrapped = Some(is_input);
            name.clone_into(&mut self.wrapped_name);
        }
        self.section(name, is_input, rest)
    }

    fn section(&mut self, name: &[u8], is_input: bool, numbers: &[u8]) -> Result<(), Error> {
        let (Some(output), Some((address, rest))) = (&self.output, hex(numbers)) else {
            return Ok(());
        };
        let fixed = !is_main_text(output);
        if !is_input && !fixed {
            self.symbols.base.get_or_insert(address);
        }
        // `*fill*` and the patterns of a linker script are no sections.
        if is_input
            && !name.starts_with(b"*")
            && let Some((size @ 1.., file)) = hex(rest)
        {
            self.symbols.push_section(Section {
                name: Some(name.into()),
                address,
                size,
                align: alignment_of(address),
                file: file_id(file),
                fixed,
            })?;
            self.is_open = true;
        }
        Ok(())
    }

    /// Adds the symbols of the last input section.
    fn close(&mut self) -> Result<(), Error> {
        if !std::mem::take(&mut self.is_open) {
            return Ok(());
        }
        let Some(section) = self.symbols.sections.last() else {
            return Ok(());
        };
        let found = &mut self.pending;
        let names = &mut self.pending_names;
        let start = section.address;
        let end = section.address.saturating_add(section.size);
        found.retain(|(address, _)| (start..end).contains(address));
        if found.is_empty()
            && let Some(local) = section.name.as_deref().and_then(function_of_section)
        {
            local.clone_into(names);
            found.push((start, 0..local.len()));
        }
        found.sort_by_key(|(address, _)| *address);
        for (address, span) in &*found {
            let next = found.get(found.partition_point(|(other, _)| other <= address));
            let size = next.map_or(end, |(next, _)| *next) - address;
            self.symbols
                .push_symbol(&names[span.clone()], *address, size)?;
        }
        found.clear();
        names.clear();
        Ok(())
    }
}

pub(super) fn read(input: impl Read, limits: &Limits) -> Result<Symbols, Error> {
    let mut reader = Reader {
        symbols: Symbols::with_limits(limits),
        ..Reader::default()
    };
    for_each_line(input, limits, |line| reader.line(line))?;
    reader.close()?;
    if reader.symbols.sections.is_empty() {
        return Err(Error::malformed(
            "found no .text section of a gold or GNU ld link map",
        ));
    }
    reader.symbols.alignments_guessed = true;
    Ok(reader.symbols)
}
