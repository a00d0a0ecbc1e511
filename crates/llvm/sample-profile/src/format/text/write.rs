//! Writing text, as LLVM's `SampleProfileWriterText::writeSample` does.

use std::collections::VecDeque;
use std::io::{self, Write};

use super::read::EMPTY_PROFILE;
use super::spellable::check_names;
use crate::error::{Error, Result};
use crate::format::write_options::WriteOptions;
use crate::model::location::Location;
use crate::model::profile::Profile;
use crate::model::record::{Own, by_count};
use crate::spares::Spares;
use crate::spelling::push_decimal;
use crate::storage::entry::{Entry, Meta, NameId, records};
use crate::storage::prefetch::{prefetch, touch_name};
use crate::storage::store::View;

/// The most text that one job holds in memory. Deep nesting and long names can make the text of
/// a small function any size.
const MAX_BUFFERED: usize = 2 << 20;

/// Fewer frames and entries than this take only milliseconds, and are not worth a buffer for each
/// of many threads.
const MIN_PARALLEL: usize = 1 << 18;

pub(crate) fn write(profile: &Profile, out: &mut dyn Write, options: &WriteOptions) -> Result<()> {
    if profile.is_empty() {
        return Ok(writeln!(out, "{EMPTY_PROFILE}")?);
    }
    let order = profile.hottest_first();
    check_names(profile, order[0])?;
    let buffers = Spares::<Vec<u8>>::default();
    let print = |slots: &[usize], spill: Option<&mut dyn Write>| -> Result<Vec<u8>> {
        let mut printer = Printer {
            profile,
            options,
            text: buffers.take(),
            spill,
            spilled: 0,
            function_start: 0,
            open: Vec::new(),
            ids: Vec::new(),
        };
        printer.text.clear();
        for batch in slots.chunks(8) {
            printer.functions(batch)?;
        }
        Ok(printer.text)
    };
    if profile.store.frames.len() + profile.store.entries.len() < MIN_PARALLEL {
        let rest = print(&order, Some(out))?;
        return Ok(out.write_all(&rest)?);
    }
    let write_job = |slots: &&[usize], text: Result<Vec<u8>>| {
        // A job that outgrew its buffer is done again now that it can write as it goes.
        let text = text.or_else(|_| print(slots, Some(out)))?;
        out.write_all(&text)?;
        buffers.give_back(text);
        Ok(())
    };
    pgokit_parallel::map_ordered(
        &jobs(profile, &order),
        |slots| print(slots, None),
        write_job,
    )
}

/// Cuts `order` into runs of functions that each make a job of a useful size.
fn jobs<'a>(profile: &Profile, order: &'a [usize]) -> Vec<&'a [usize]> {
    const ENTRIES_PER_JOB: usize = 8192;
    let mut entries = 0;
    let ends_job = |&slot: &usize| {
        let slot = &profile.store.slots[slot];
        entries += slot.key.len() + slot.body.len();
        let is_full = entries >= ENTRIES_PER_JOB;
        if is_full {
            entries = 0;
        }
        is_full
    };
    order.split_inclusive(ends_job).collect()
}

/// A record whose inlinees are being written.
struct Open<'a> {
    meta: Meta,
    /// Vtable counts at locations that have no line; they follow the inlinees there.
    vtables: VecDeque<&'a [Entry]>,
}

struct Printer<'a, 'w> {
    profile: &'a Profile,
    options: &'a WriteOptions,
    text: Vec<u8>,
    /// Where a full buffer goes. Without it, a full buffer is an error.
    spill: Option<&'w mut dyn Write>,
    spilled: usize,
    /// How much text came before the current function, spilled or not.
    function_start: usize,
    open: Vec<Open<'a>>,
    /// The names that are about to be written.
    ids: Vec<NameId>,
}

impl<'a> Printer<'a, '_> {
    fn functions(&mut self, slots: &'a [usize]) -> Result<()> {
        let functions = self.profile.store.gather(slots);
        self.prefetch_names(functions.clone());
        for function in functions {
            self.function_start = self.spilled + self.text.len();
            self.function(function)?;
            self.check_function_len()?;
        }
        Ok(())
    }

    fn prefetch_names(&mut self, functions: impl Iterator<Item = View<'a>>) {
        self.ids.clear();
        for function in functions {
            self.ids.extend(function.key.iter().map(|frame| frame.name));
            // Every entry is written, and only those with a name are kept, which needs no branch.
            let mut len = self.ids.len();
            self.ids.resize(len + function.body.len(), 0);
            for entry in function.body {
                self.ids[len] = entry.name;
                len += usize::from(entry.has_name());
            }
            self.ids.truncate(len);
        }
        let names = self.ids.iter().map(|&id| &self.profile.names[id as usize]);
        prefetch(names.clone().map(|name| name.len() as u32));
        prefetch(names.map(|name| touch_name(name)));
    }

    fn function(&mut self, function: View<'a>) -> Result<()> {
        let contexts = self.profile.traits.contexts;
        self.text.extend(contexts.then_some(b'['));
        for frame in &function.key[..function.key.len() - 1] {
            self.profile.name(frame.name).push_to(&mut self.text);
            self.text.push(b':');
            frame.location.push_to(&mut self.text);
            self.text.extend_from_slice(b" @ ");
            self.make_room()?;
        }
        self.profile.name(function.leaf()).push_to(&mut self.text);
        self.text.extend(contexts.then_some(b']'));
        for count in [function.total(), function.head] {
            self.text.push(b':');
            push_decimal(&mut self.text, count);
        }
        self.text.push(b'\n');
        let mut is_flat = true;
        for own in records(function.body).map(Own::new) {
            let depth = own.record.depth() as usize;
            if depth > 0 {
                is_flat = false;
                self.close(depth)?;
                self.waiting_vtables(Some(own.record.location))?;
                self.start_line(depth, own.record.location)?;
                self.pair(own.record)?;
                self.text.push(b'\n');
            }
            self.body(own)?;
        }
        self.close(0)?;
        if self.options.split_layout && is_flat {
            self.text.extend_from_slice(b" !Flat\n");
        }
        Ok(())
    }

    #[inline]
    fn body(&mut self, own: Own<'a>) -> Result<()> {
        let depth = self.open.len() + 1;
        let mut sites = own.vtable_sites().peekable();
        let mut waiting = VecDeque::new();
        for (line, targets) in own.lines() {
            self.start_line(depth, line.location)?;
            push_decimal(&mut self.text, line.count);
            if !targets.is_empty() {
                for target in by_count(targets) {
                    self.text.push(b' ');
                    self.pair(target)?;
                }
            }
            self.text.push(b'\n');
            while let Some(site) = sites.next_if(|site| site[0].location <= line.location) {
                if site[0].location == line.location {
                    self.vtables(depth, site)?;
                } else {
                    waiting.push_back(site);
                }
            }
        }
        waiting.extend(sites);
        self.open.push(Open {
            meta: own.meta,
            vtables: waiting,
        });
        Ok(())
    }

    /// Ends records until `depth` of them are open.
    #[inline]
    fn close(&mut self, depth: usize) -> Result<()> {
        while self.open.len() > depth {
            self.waiting_vtables(None)?;
            let indent = self.open.len();
            let meta = self.open[indent - 1].meta;
            self.open.pop();
            if self.profile.traits.probes {
                self.metadata(indent, b"!CFGChecksum: ", meta.checksum)?;
            }
            if meta.attributes != 0 {
                self.metadata(indent, b"!Attributes: ", meta.attributes.into())?;
            }
        }
        Ok(())
    }

    /// Writes the innermost open record's waiting vtables that come `before` a location.
    #[inline]
    fn waiting_vtables(&mut self, before: Option<Location>) -> Result<()> {
        let is_due = |site: &mut &[Entry]| before.is_none_or(|before| site[0].location < before);
        while let Some(open) = self.open.last_mut()
            && let Some(site) = open.vtables.pop_front_if(is_due)
        {
            self.vtables(self.open.len(), site)?;
        }
        Ok(())
    }

    #[cold]
    fn vtables(&mut self, indent: usize, site: &[Entry]) -> Result<()> {
        self.start_line(indent, site[0].location)?;
        self.text.extend_from_slice(b"vtables ");
        for vtable in site {
            self.pair(vtable)?;
            self.text.push(b' ');
        }
        self.text.push(b'\n');
        Ok(())
    }

    fn metadata(&mut self, indent: usize, key: &[u8], value: u64) -> Result<()> {
        self.indent(indent)?;
        self.text.extend_from_slice(key);
        push_decimal(&mut self.text, value);
        self.text.push(b'\n');
        Ok(())
    }

    #[inline]
    fn start_line(&mut self, indent: usize, location: Location) -> Result<()> {
        self.indent(indent)?;
        location.push_to(&mut self.text);
        // Readers take a line offset past 16 bits only together with a discriminator.
        if location.line() > 0xffff && location.discriminator() == 0 {
            self.text.extend_from_slice(b".0");
        }
        self.text.extend_from_slice(b": ");
        Ok(())
    }

    #[inline]
    fn indent(&mut self, indent: usize) -> Result<()> {
        self.make_room()?;
        // A copy of fixed size is much quicker than a call to fill a few bytes.
        let end = self.text.len() + indent;
        while self.text.len() < end {
            self.text.extend_from_slice(&[b' '; 16]);
        }
        self.text.truncate(end);
        Ok(())
    }

    /// Writes `NAME:COUNT`.
    #[inline]
    fn pair(&mut self, entry: &Entry) -> Result<()> {
        self.profile.name(entry.name).push_to(&mut self.text);
        self.text.push(b':');
        push_decimal(&mut self.text, entry.count);
        self.make_room()
    }

    #[inline]
    fn make_room(&mut self) -> Result<()> {
        if self.text.len() > MAX_BUFFERED {
            self.spill()?;
        }
        Ok(())
    }

    #[cold]
    fn spill(&mut self) -> Result<()> {
        self.check_function_len()?;
        let Some(out) = &mut self.spill else {
            return Err(Error::from(io::Error::from(io::ErrorKind::WouldBlock)));
        };
        out.write_all(&self.text)?;
        self.spilled += self.text.len();
        self.text.clear();
        Ok(())
    }

    fn check_function_len(&self) -> Result<()> {
        let limits = &self.options.limits;
        if self.spilled + self.text.len() - self.function_start > limits.function_bytes {
            return Err(limits.function_too_long());
        }
        Ok(())
    }
}
