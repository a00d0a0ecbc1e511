//! The `-Map` of gold and GNU ld. An output section starts in column 0, an input section in
//! column 1 (` .text.f 0xADDR 0xSIZE file`, wrapped after a long name), and a symbol is an
//! indented address and name. There are no alignments, symbol sizes or local symbols.

use std::io::Read;

use bstr::ByteSlice;

use super::{Files, Section, alignment_of, function_of_section};
use crate::text::{for_each_line, in_radix};
use crate::{Error, Symbols};

pub(super) fn is_title(line: &[u8]) -> bool {
    matches!(
        line,
        b"Memory map" | b"Linker script and memory map" | b"Discarded input sections"
    ) || line.starts_with(b"Archive member included ")
}

fn first_word(text: &[u8]) -> (&[u8], &[u8]) {
    let text = text.trim_ascii_start();
    text.split_once_str(" ")
        .map_or((text, &[]), |(word, rest)| (word, rest.trim_ascii_start()))
}

fn hex(text: &[u8]) -> Option<(u64, &[u8])> {
    let (word, rest) = first_word(text);
    Some((in_radix(word.strip_prefix(b"0x")?, 16)?, rest))
}

#[derive(Default)]
struct Reader {
    symbols: Symbols,
    files: Files,
    /// The current output section, if it holds code.
    output: Option<Vec<u8>>,
    /// A section's name whose numbers are on the next line, and whether it is an input section.
    wrapped: Option<(Vec<u8>, bool)>,
    /// The symbols of the open input section. Their sizes follow from each other's addresses.
    pending: Option<Vec<(u64, Vec<u8>)>>,
}

impl Reader {
    fn line(&mut self, line: &[u8]) -> Result<(), Error> {
        if let (Some((name, is_input)), Some(_)) = (self.wrapped.take(), hex(line)) {
            return self.section(&name, is_input, line);
        }
        if line.starts_with(b"  ") {
            if let (Some(pending), Some((address, name))) = (&mut self.pending, hex(line))
                && !(name.is_empty() || name.starts_with(b"(") || name.contains_str(" = "))
            {
                pending.push((address, name.to_vec()));
            }
            return Ok(());
        }
        self.close()?;
        let ((name, rest), is_input) = (first_word(line), line.starts_with(b" "));
        if !is_input {
            self.output = name.starts_with(b".text").then(|| name.to_vec());
        }
        if rest.is_empty() {
            self.wrapped = Some((name.to_vec(), is_input));
        }
        self.section(name, is_input, rest)
    }

    fn section(&mut self, name: &[u8], is_input: bool, numbers: &[u8]) -> Result<(), Error> {
        let (Some(output), Some((address, rest))) = (&self.output, hex(numbers)) else {
            return Ok(());
        };
        let fixed = output != b".text";
        if !is_input && !fixed {
            self.symbols.base.get_or_insert(address);
        }
        if let (true, Some((size @ 1.., file))) = (is_input && !name.starts_with(b"*"), hex(rest)) {
            let (name, align, file) = (
                Some(name.into()),
                alignment_of(address),
                self.files.id(file),
            );
            self.symbols.push_section(Section {
                name,
                address,
                size,
                align,
                file,
                fixed,
            })?;
            self.pending = Some(Vec::new());
        }
        Ok(())
    }

    fn close(&mut self) -> Result<(), Error> {
        let (Some(mut found), Some(section)) = (self.pending.take(), self.symbols.sections.last())
        else {
            return Ok(());
        };
        let (start, end) = (
            section.address,
            section.address.saturating_add(section.size),
        );
        found.retain(|(address, _)| (start..end).contains(address));
        if found.is_empty() {
            found.extend(
                section
                    .name
                    .as_deref()
                    .and_then(function_of_section)
                    .map(|local| (start, local.to_vec())),
            );
        }
        found.sort_by_key(|(address, _)| *address);
        found.iter().try_for_each(|(address, name)| {
            let next = found.get(found.partition_point(|(other, _)| other <= address));
            self.symbols.push_symbol(
                name,
                *address,
                next.map_or(end, |(next, _)| *next) - address,
            )
        })
    }
}

pub(super) fn read(input: impl Read) -> Result<Symbols, Error> {
    let mut reader = Reader::default();
    for_each_line(input, |line| reader.line(line))?;
    reader.close()?;
    if reader.symbols.sections.is_empty() {
        return Err(Error::malformed(
            "found no .text section of a gold or GNU ld link map",
        ));
    }
    Ok(Symbols {
        alignments_guessed: true,
        ..reader.symbols
    })
}
