//! Reading extbinary, as LLVM's `SampleProfileReaderExtBinaryBase` does.

use foldhash::HashSet;
use pgokit_parse::inflate::Inflater;
use pgokit_parse::{Cursor, Position};

use super::layout::{flag, kind};
use super::read::{self, count, location, pick, table_len};
use super::read_functions::{StoredContext, Tables};
use super::section::{Section, sections};
use crate::error::{Error, ErrorKind, Result};
use crate::format::decoder::Decoder;
use crate::model::location::Location;
use crate::model::name::guid_name;
use crate::model::traits::Traits;
use crate::storage::entry::{Entry, Frame, Meta};

pub(crate) fn read_extensible(file: &[u8], decoder: &mut Decoder<'_>) -> Result<()> {
    decoder.set_traits(Traits::default());
    decoder.max_items = file.len().saturating_add(decoder.limits.surplus_items);
    let mut reader = Reader {
        decoder,
        tables: Tables::default(),
        file_len: file.len(),
        inflated: 0,
        has_metadata: false,
    };
    let mut inflated = Vec::new();
    for section in sections(file)? {
        let is_known = matches!(
            section.kind,
            kind::SUMMARY..=kind::CONTEXTS | kind::FUNCTIONS
        );
        if section.size == 0 || !is_known {
            continue;
        }
        let payload = &file[section.offset as usize..][..section.size as usize];
        let mut cursor = Cursor::at(payload, section.offset);
        if section.has(flag::COMPRESSED) {
            reader.inflate(&mut cursor, &mut inflated)?;
            let outcome = reader.section(&section, &mut Cursor::new(&inflated));
            outcome.map_err(|error| in_compressed_section(error, &section))?;
        } else {
            reader.section(&section, &mut cursor)?;
        }
    }
    Ok(())
}

/// An offset in inflated bytes is no offset in the file, so it moves into the message.
fn in_compressed_section(error: Error, section: &Section) -> Error {
    match (error.kind(), error.position()) {
        (ErrorKind::Malformed(cause), Some(Position::Offset(inner))) => {
            let cause = format!(
                "{cause}, at byte {inner} of the inflated {}",
                section.name()
            );
            Error::malformed_at(section.offset, cause)
        }
        _ => error.at_offset(section.offset),
    }
}

struct Reader<'a, 'b> {
    decoder: &'a mut Decoder<'b>,
    tables: Tables,
    file_len: usize,
    inflated: usize,
    has_metadata: bool,
}

impl Reader<'_, '_> {
    fn inflate(&mut self, cursor: &mut Cursor<'_>, out: &mut Vec<u8>) -> Result<()> {
        let offset = cursor.offset();
        let size = usize::try_from(cursor.uleb()?).unwrap_or(usize::MAX);
        let deflated_size = count(cursor, 1)?;
        self.inflated = self.inflated.saturating_add(size);
        let checked = self
            .decoder
            .limits
            .check_inflated(self.inflated, self.file_len);
        checked.map_err(|error| error.at_offset(offset))?;
        Inflater::zlib().inflate(&mut cursor.take(deflated_size)?, size, out)?;
        if out.len() != size {
            let cause = format!(
                "a section inflates to {} bytes instead of {size}",
                out.len()
            );
            return Err(Error::malformed_at(offset, cause));
        }
        Ok(())
    }

    fn section(&mut self, section: &Section, cursor: &mut Cursor<'_>) -> Result<()> {
        match section.kind {
            kind::SUMMARY => self.summary(section, cursor)?,
            kind::NAMES => self.names(section, cursor)?,
            kind::CONTEXTS => self.contexts(cursor)?,
            kind::FUNCTIONS => self.tables.read_functions(cursor, self.decoder)?,
            kind::METADATA => self.metadata(section, cursor)?,
            kind::SYMBOLS => {
                while !cursor.is_empty() {
                    self.decoder.check_items(self.decoder.piece.symbols.len())?;
                    self.decoder.piece.symbols.push(cursor.c_str()?.into());
                }
            }
            _ => {
                self.tables.note_offsets(cursor, self.decoder.max_items);
                return Ok(());
            }
        }
        if !cursor.is_empty() {
            let cause = format!("{} has bytes left over", section.name());
            return Err(Error::malformed_at(cursor.offset(), cause));
        }
        Ok(())
    }

    fn summary(&mut self, section: &Section, cursor: &mut Cursor<'_>) -> Result<()> {
        if !self.decoder.piece.store.slots.is_empty() {
            let cause = "the summary comes after the functions";
            return Err(Error::malformed_at(cursor.offset(), cause));
        }
        self.decoder.piece.summary = Some(read::summary(cursor, self.decoder)?);
        self.tables.has_vtables = section.has(flag::SUMMARY_VTABLES);
        let traits = Traits {
            contexts: section.has(flag::SUMMARY_CONTEXTS),
            flow_sensitive: section.has(flag::SUMMARY_FLOW_SENSITIVE),
            preinlined: section.has(flag::SUMMARY_PREINLINED),
            ..*self.decoder.traits()
        };
        self.decoder.set_traits(traits);
        Ok(())
    }

    fn names(&mut self, section: &Section, cursor: &mut Cursor<'_>) -> Result<()> {
        if !section.has(flag::NAMES_MD5 | flag::NAMES_FIXED_LENGTH) {
            self.tables.names = read::names(cursor, self.decoder)?;
            return Ok(());
        }
        self.decoder.piece.has_guids = true;
        self.decoder.traits().hidden_uniq |= section.has(flag::NAMES_UNIQ);
        self.tables.names.clear();
        for _ in 0..table_len(cursor, 1, self.decoder)? {
            let guid = if section.has(flag::NAMES_FIXED_LENGTH) {
                cursor.u64()?
            } else {
                cursor.uleb()?
            };
            let id = self.decoder.names.intern(&guid_name(guid));
            self.tables.names.push(id);
        }
        Ok(())
    }

    fn contexts(&mut self, cursor: &mut Cursor<'_>) -> Result<()> {
        self.tables.contexts.clear();
        for _ in 0..table_len(cursor, 4, self.decoder)? {
            let offset = cursor.offset();
            let len = count(cursor, 3)?;
            self.decoder.check_depth_at(len, offset)?;
            let mut frames = Vec::with_capacity(len);
            for _ in 0..len {
                frames.push(Frame {
                    name: self.decoder.renamed(*pick(cursor, &self.tables.names)?),
                    location: Location::new(cursor.uleb32()?, cursor.uleb32()?),
                });
            }
            let Some(leaf) = frames.last_mut() else {
                return Err(Error::malformed_at(offset, "a context has no frames"));
            };
            leaf.location = Location::default();
            self.tables.contexts.push(StoredContext::new(frames));
        }
        Ok(())
    }

    /// Reads each function's metadata as a further part of that function, without counts.
    fn metadata(&mut self, section: &Section, cursor: &mut Cursor<'_>) -> Result<()> {
        if self.has_metadata {
            let cause = "there is a second section of metadata";
            return Err(Error::malformed_at(cursor.offset(), cause));
        }
        self.has_metadata = true;
        self.decoder.traits().probes = section.has(flag::METADATA_CHECKSUMS);
        let first = self.decoder.piece.store.slots.len();
        while !cursor.is_empty() {
            let functions = self.decoder.piece.store.slots.len() - first;
            self.decoder.check_items(functions)?;
            self.tables.start_function(cursor, self.decoder)?;
            self.function_metadata(section, cursor)?;
            self.decoder.end_function(0);
        }
        self.drop_strays(first);
        Ok(())
    }

    /// Reads the metadata of one function and of its inlinees.
    fn function_metadata(&mut self, section: &Section, cursor: &mut Cursor<'_>) -> Result<()> {
        let decoder = &mut *self.decoder;
        let has_inlinees = !decoder.traits().contexts;
        let start = decoder.entry_count();
        // For each open record, how many of its inlinees are still to come.
        let mut open = smallvec::SmallVec::<[u64; 32]>::new();
        loop {
            decoder.check_items(decoder.entry_count() - start)?;
            let mut meta = Meta::default();
            if section.has(flag::METADATA_CHECKSUMS) {
                meta.checksum = cursor.uleb()?;
            }
            if section.has(flag::METADATA_ATTRIBUTES) {
                meta.attributes = cursor.uleb32()?;
            }
            if let Some(entry) = meta.entry(open.len() as u32 + 1) {
                decoder.push(entry);
            }
            let mut remaining = if has_inlinees { cursor.uleb()? } else { 0 };
            while remaining == 0 {
                let Some(outer) = open.pop() else {
                    return Ok(());
                };
                remaining = outer;
            }
            open.push(remaining - 1);
            decoder.check_depth_at(open.len(), cursor.offset())?;
            let call_site = location(cursor, decoder)?;
            let name = decoder.renamed(*pick(cursor, &self.tables.names)?);
            decoder.push(Entry::inlinee(open.len() as u32, call_site, name, 0));
        }
    }

    /// Drops the metadata, in slots from `first` on, of functions that the file does not have.
    fn drop_strays(&mut self, first: usize) {
        let store = &mut self.decoder.piece.store;
        let keys = store.iter().map(|function| function.key);
        let known: HashSet<&[Frame]> = keys.clone().take(first).collect();
        if !keys.skip(first).all(|key| known.contains(key)) {
            let kept = store.iter().filter(|function| known.contains(function.key));
            *store = kept.collect();
        }
    }
}
