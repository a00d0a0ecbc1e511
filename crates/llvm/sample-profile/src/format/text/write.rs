//! Writing text.

use std::io::{self, Write};

use crate::error::Result;
use crate::format::push_decimal;
use crate::model::{Own, by_count};
use crate::parallel::{Pool, pipeline};
use crate::storage::{Entry, Meta, NameId, View, records, touch_name, warm};
use crate::{Location, Profile, WriteOptions};

/// The most text that one job holds in memory. Deep nesting and long names can make the text of
/// a small function any size.
const MAX_BUFFERED: usize = 2 << 20;

/// Fewer frames and entries than this take only milliseconds, and are not worth a buffer for each
/// of many threads.
const MIN_PARALLEL: usize = 1 << 18;

pub(crate) fn write(
    profile: &Profile,
    out: &mut (dyn Write + Send),
    options: &WriteOptions,
) -> Result<()> {
    let order = profile.hottest_first();
    let (mut jobs, buffers) = (profile.batches(&order), Pool::<Vec<u8>>::default());
    let print = |job: &[usize], spill: Option<&mut dyn Write>| {
        let mut printer = Printer {
            profile,
            mark_flat: options.split_layout,
            text: buffers.take(),
            spill,
            open: Vec::new(),
            ids: Vec::new(),
        };
        printer.text.clear();
        job.chunks(8)
            .try_for_each(|slots| printer.functions(slots))
            .map(|()| printer.text)
    };
    if profile.store.frames.len() + profile.store.entries.len() < MIN_PARALLEL {
        let rest = print(&order, Some(out))?;
        return Ok(out.write_all(&rest)?);
    }
    pipeline(
        |()| jobs.next(),
        |(), job| (job, print(job, None)),
        |(job, text)| {
            // A job that outgrew its buffer is done again now that it can write as it goes.
            let text = text.or_else(|_| print(job, Some(out)))?;
            out.write_all(&text)?;
            buffers.give(text);
            Ok(())
        },
    )
}

/// A record whose inlinees are being written.
struct Open<'a> {
    meta: Meta,
    /// Vtable counts at locations that have no line; they follow the inlinees there.
    vtables: std::collections::VecDeque<&'a [Entry]>,
}

struct Printer<'a, 'w> {
    profile: &'a Profile,
    mark_flat: bool,
    text: Vec<u8>,
    spill: Option<&'w mut dyn Write>,
    open: Vec<Open<'a>>,
    /// The names that are about to be written.
    ids: Vec<NameId>,
}

impl<'a> Printer<'a, '_> {
    fn functions(&mut self, slots: &'a [usize]) -> io::Result<()> {
        let (names, mut functions) = (&self.profile.names, self.profile.store.gather(slots));
        self.ids.clear();
        for function in functions.clone() {
            self.ids.extend(function.key.iter().map(|frame| frame.name));
            let mut len = self.ids.len();
            self.ids.resize(len + function.body.len(), 0);
            for entry in function.body {
                self.ids[len] = entry.name;
                len += usize::from(entry.has_name());
            }
            self.ids.truncate(len);
        }
        warm(self.ids.iter().map(|&id| names[id as usize].len() as u32));
        warm(self.ids.iter().map(|&id| touch_name(&names[id as usize])));
        functions.try_for_each(|function| self.function(function))
    }

    fn function(&mut self, function: View<'a>) -> io::Result<()> {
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
        if self.mark_flat && is_flat {
            self.text.extend_from_slice(b" !Flat\n");
        }
        Ok(())
    }

    #[inline]
    fn body(&mut self, own: Own<'a>) -> io::Result<()> {
        let depth = self.open.len() + 1;
        let (mut sites, mut waiting) = (
            own.vtable_sites().peekable(),
            std::collections::VecDeque::new(),
        );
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
    fn close(&mut self, depth: usize) -> io::Result<()> {
        while self.open.len() > depth {
            self.waiting_vtables(None)?;
            let (indent, meta) = (
                self.open.len(),
                self.open.pop().map(|open| open.meta).unwrap_or_default(),
            );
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
    fn waiting_vtables(&mut self, before: Option<Location>) -> io::Result<()> {
        let is_due = |site: &mut &[Entry]| before.is_none_or(|before| site[0].location < before);
        while let Some(site) = self
            .open
            .last_mut()
            .and_then(|open| open.vtables.pop_front_if(is_due))
        {
            self.vtables(self.open.len(), site)?;
        }
        Ok(())
    }

    #[cold]
    fn vtables(&mut self, indent: usize, site: &[Entry]) -> io::Result<()> {
        self.start_line(indent, site[0].location)?;
        self.text.extend_from_slice(b"vtables ");
        for vtable in site {
            self.pair(vtable)?;
            self.text.push(b' ');
        }
        self.text.push(b'\n');
        Ok(())
    }

    fn metadata(&mut self, indent: usize, key: &[u8], value: u64) -> io::Result<()> {
        self.indent(indent)?;
        self.text.extend_from_slice(key);
        push_decimal(&mut self.text, value);
        self.text.push(b'\n');
        Ok(())
    }

    #[inline]
    fn start_line(&mut self, indent: usize, location: Location) -> io::Result<()> {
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
    fn indent(&mut self, indent: usize) -> io::Result<()> {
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
    fn pair(&mut self, entry: &Entry) -> io::Result<()> {
        self.profile.name(entry.name).push_to(&mut self.text);
        self.text.push(b':');
        push_decimal(&mut self.text, entry.count);
        self.make_room()
    }

    #[inline]
    fn make_room(&mut self) -> io::Result<()> {
        if self.text.len() > MAX_BUFFERED {
            self.spill
                .as_mut()
                .ok_or(io::ErrorKind::WouldBlock)?
                .write_all(&self.text)?;
            self.text.clear();
        }
        Ok(())
    }
}
