//! Reads the two files of a pair together, so that one pass gives their methods and tells
//! whether their bytes differ.

use std::cell::RefCell;
use std::io::{self, Read};

use pgokit_parse::text::decode;

use crate::error::{InFile, Result, Warning};
use crate::input::{Input, Source, fill};
use crate::listing::{Listing, ListingBuilder};
use crate::options::Options;
use crate::scan::Scanner;

/// A thread's read buffers, one for each side.
pub(crate) type Buffers = [Vec<u8>; 2];

/// Compares two streams that arrive in pieces, keeping only what one is ahead by.
#[derive(Default)]
struct Matcher {
    differs: bool,
    /// The side that is ahead.
    leader: usize,
    lead: Vec<u8>,
}

impl Matcher {
    fn feed(&mut self, side: usize, mut bytes: &[u8]) {
        if self.differs {
            return;
        }
        if side != self.leader {
            let shared = bytes.len().min(self.lead.len());
            self.differs = bytes[..shared] != self.lead[..shared];
            self.lead.drain(..shared);
            bytes = &bytes[shared..];
        }
        if !bytes.is_empty() {
            self.leader = side;
            self.lead.extend_from_slice(bytes);
        }
    }
}

/// A source whose bytes also go to a [`Matcher`].
struct Tap<'m> {
    source: Source,
    side: usize,
    matcher: &'m RefCell<Matcher>,
}

impl Read for Tap<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.source.read(buffer)?;
        self.matcher.borrow_mut().feed(self.side, &buffer[..count]);
        Ok(count)
    }
}

/// Both files of a pair, read.
pub(crate) struct Pair {
    pub(crate) base: Listing,
    pub(crate) diff: Listing,
    /// False unless the options ask to compare text.
    pub(crate) bytes_differ: bool,
}

pub(crate) fn read_pair(
    inputs: &[Input; 2],
    options: &Options,
    buffers: &mut Buffers,
) -> Result<Pair> {
    let base = inputs[0].open()?;
    let diff = inputs[1].open()?;
    // A matcher that has found a difference does no more work.
    let matcher = RefCell::new(Matcher {
        differs: !options.compare_text || base.differs_in_length(&diff),
        ..Matcher::default()
    });
    let tap = |side, source| {
        decode(Tap {
            source,
            side,
            matcher: &matcher,
        })
    };
    let [base_buffer, diff_buffer] = buffers;
    let mut scanners = [
        Scanner::new(tap(0, base), base_buffer, &options.limits),
        Scanner::new(tap(1, diff), diff_buffer, &options.limits),
    ];
    let mut builders = [ListingBuilder::default(), ListingBuilder::default()];
    while !scanners.iter().all(Scanner::is_done) {
        for side in 0..2 {
            scanners[side]
                .step(|line| builders[side].add(&line))
                .in_file(&inputs[side].path)?;
        }
    }
    for side in 0..2 {
        builders[side].end_file(&inputs[side].path, scanners[side].position());
    }
    let mut listings = builders.map(ListingBuilder::finish);
    for side in 0..2 {
        if scanners[side].position() == 0 && !listings[1 - side].methods.is_empty() {
            let path = inputs[side].path.clone();
            listings[side].warnings.push(Warning::EmptySide { path });
        }
    }
    let [base, diff] = listings;
    let matcher = matcher.borrow();
    Ok(Pair {
        base,
        diff,
        bytes_differ: options.compare_text && (matcher.differs || !matcher.lead.is_empty()),
    })
}

/// Whether two files that are not analysed differ.
pub(crate) fn bytes_differ(inputs: &[Input; 2], buffers: &mut Buffers) -> Result<bool> {
    const BLOCK: usize = 1 << 16;
    let mut base = inputs[0].open()?;
    let mut diff = inputs[1].open()?;
    if base.differs_in_length(&diff) {
        return Ok(true);
    }
    let [base_block, diff_block] = buffers.each_mut().map(|buffer| {
        buffer.resize(buffer.len().max(BLOCK), 0);
        &mut buffer[..BLOCK]
    });
    loop {
        let base_length = fill(&mut base, base_block).in_file(&inputs[0].path)?;
        let diff_length = fill(&mut diff, diff_block).in_file(&inputs[1].path)?;
        if base_block[..base_length] != diff_block[..diff_length] {
            return Ok(true);
        }
        if base_length == 0 {
            return Ok(false);
        }
    }
}
