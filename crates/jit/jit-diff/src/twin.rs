//! Reads the two files of a pair together, so that one pass gives their methods and tells
//! whether their bytes differ.

use std::cell::RefCell;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use pgokit_parse::text::decode;

use crate::error::InFile;
use crate::scan::{Scanner, fill};
use crate::workers::Buffers;
use crate::{Error, Listing, Warning};

/// Compares two streams that arrive in pieces, keeping only what one is ahead by.
#[derive(Default)]
struct Matcher {
    differs: bool,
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

/// An open input that notices being cut short.
pub(crate) struct Source {
    file: File,
    /// Bytes still to come from a regular file. Knowing them saves the read that finds the end.
    left: Option<u64>,
}

impl Source {
    pub(crate) fn open(path: &Path) -> Result<Self, Error> {
        let file = File::open(path).in_file(path)?;
        let metadata = file.metadata().in_file(path)?;
        Ok(Self {
            file,
            left: metadata.is_file().then_some(metadata.len()),
        })
    }
}

impl Read for Source {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Some(left) = &mut self.left else {
            return self.file.read(buffer);
        };
        let wanted = usize::try_from(*left)
            .unwrap_or(usize::MAX)
            .min(buffer.len());
        if wanted == 0 {
            return Ok(0);
        }
        match self.file.read(&mut buffer[..wanted])? {
            0 => Err(io::Error::other(Error::CutShort)),
            count => {
                *left -= count as u64;
                Ok(count)
            }
        }
    }
}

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

fn lengths_differ(base: &Source, diff: &Source) -> bool {
    base.left
        .zip(diff.left)
        .is_some_and(|(base, diff)| base != diff)
}

/// The methods of both files, and whether their bytes differ if `compare` asks for that.
pub(crate) fn read_pair(
    paths: [&Path; 2],
    compare: bool,
    [base_buffer, diff_buffer]: &mut Buffers,
    warnings: &mut Vec<Warning>,
) -> Result<([Listing; 2], bool), Error> {
    let (base, diff) = (Source::open(paths[0])?, Source::open(paths[1])?);
    let matcher = RefCell::new(Matcher {
        differs: !compare || lengths_differ(&base, &diff),
        ..Matcher::default()
    });
    let mut scanners =
        [(0, base, base_buffer), (1, diff, diff_buffer)].map(|(side, source, buffer)| {
            Scanner::new(
                decode(Tap {
                    source,
                    side,
                    matcher: &matcher,
                }),
                buffer,
            )
        });
    let mut listings = [Listing::default(), Listing::default()];
    while !scanners.iter().all(Scanner::is_done) {
        for side in 0..2 {
            scanners[side]
                .step(|line| listings[side].add(&line))
                .in_file(paths[side])?;
        }
    }
    for side in 0..2 {
        warnings.extend(listings[side].end_file(paths[side], scanners[side].position()));
    }
    let matcher = matcher.borrow();
    Ok((
        listings,
        compare && (matcher.differs || !matcher.lead.is_empty()),
    ))
}

/// Whether two files that are not analysed differ.
pub(crate) fn bytes_differ(paths: [&Path; 2], buffers: &mut Buffers) -> Result<bool, Error> {
    let (mut base, mut diff) = (Source::open(paths[0])?, Source::open(paths[1])?);
    if lengths_differ(&base, &diff) {
        return Ok(true);
    }
    let [ours, theirs] = buffers.each_mut().map(|buffer| {
        buffer.resize(buffer.len().max(1 << 16), 0);
        &mut buffer[..1 << 16]
    });
    loop {
        let (m, n) = (
            fill(&mut base, ours).in_file(paths[0])?,
            fill(&mut diff, theirs).in_file(paths[1])?,
        );
        if ours[..m] != theirs[..n] {
            return Ok(true);
        }
        if m == 0 {
            return Ok(false);
        }
    }
}
