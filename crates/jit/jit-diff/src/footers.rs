//! Which listings lack a footer, and which overlap.
//!
//! A Release runtime's footer has no name, so it belongs to the last header. That fails when two
//! threads print at once: a listing starts inside another, even in the middle of a line, and later
//! a footer follows a footer. No listing from the interrupted header to that footer can then be
//! trusted. A crash also leaves a header without a footer, but no surplus footer follows it.

use std::ops::Range;

/// A header line.
#[derive(Debug, Clone)]
pub(crate) enum Header {
    /// It starts a line; this is its method's index.
    Regular(usize),
    /// It stands within a line, so it is no header unless the listings prove to overlap.
    Embedded(Box<str>),
}

#[derive(Debug, Clone, Copy)]
struct OpenHeader {
    /// Its place among all headers.
    place: usize,
    /// The place of the first header after the footer before it. The listings from there on
    /// overlap it, if it proves to have been interrupted.
    overlap_start: usize,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct FooterTracker {
    headers: Vec<Header>,
    /// The headers that have no footer yet, oldest first.
    open: Vec<OpenHeader>,
    /// How many headers came before the last footer.
    before_last_footer: usize,
    /// Whether the last regular header awaits its footer.
    awaits_footer: bool,
    /// Disjoint runs of headers that overlap, in order.
    overlaps: Vec<Range<usize>>,
}

/// What was wrong with a file.
pub(crate) struct Findings {
    /// The methods of the headers that never got a footer.
    pub(crate) unfinished: Vec<usize>,
    pub(crate) interleaved: Vec<Header>,
}

impl FooterTracker {
    pub(crate) fn header(&mut self, header: Header) {
        self.awaits_footer |= matches!(header, Header::Regular(_));
        self.open.push(OpenHeader {
            place: self.headers.len(),
            overlap_start: self.before_last_footer,
        });
        self.headers.push(header);
    }

    /// A footer that names `method`. Its figures are right however the listings overlap.
    pub(crate) fn named_footer(&mut self, method: usize) {
        /// No more listings than threads are open at once; older ones are from crashed runs.
        const MAX_THREADS: usize = 256;
        let mut recent = self.open.iter().rev().take(MAX_THREADS);
        match recent.position(|open| self.method_of(open) == Some(method)) {
            Some(depth) => {
                self.open.remove(self.open.len() - 1 - depth);
                self.awaits_footer &= depth > 0;
            }
            // Old runtimes spell the name differently in the footer.
            None if self.awaits_footer => self.close_last_regular(),
            None => {}
        }
        self.before_last_footer = self.headers.len();
    }

    /// A footer without a name, at the start of a line.
    pub(crate) fn unnamed_footer(&mut self) {
        if self.awaits_footer {
            self.close_last_regular();
        } else {
            self.surplus_footer();
        }
        self.before_last_footer = self.headers.len();
    }

    /// A footer without a name within a line, which counts only if another listing is open too.
    pub(crate) fn embedded_footer(&mut self) {
        if self.open.len() > 1 {
            self.surplus_footer();
            self.awaits_footer = false;
        }
    }

    fn method_of(&self, open: &OpenHeader) -> Option<usize> {
        match self.headers[open.place] {
            Header::Regular(method) => Some(method),
            Header::Embedded(_) => None,
        }
    }

    fn close_last_regular(&mut self) {
        self.awaits_footer = false;
        let last = self
            .open
            .iter()
            .rposition(|open| self.method_of(open).is_some());
        if let Some(last) = last {
            self.open.remove(last);
        }
    }

    /// Closes the listing that was interrupted, and marks all that overlap it.
    fn surplus_footer(&mut self) {
        let end = self.headers.len();
        let mut start = match self.open.pop() {
            Some(interrupted) => interrupted.overlap_start,
            None => end.saturating_sub(1),
        };
        while let Some(earlier) = self.overlaps.pop_if(|earlier| earlier.end >= start) {
            start = start.min(earlier.start);
        }
        self.overlaps.push(start..end);
    }

    pub(crate) fn finish(self) -> Findings {
        let overlapping = self
            .overlaps
            .iter()
            .flat_map(|run| &self.headers[run.clone()]);
        Findings {
            unfinished: self
                .open
                .iter()
                .filter_map(|open| self.method_of(open))
                .collect(),
            interleaved: overlapping.cloned().collect(),
        }
    }
}
