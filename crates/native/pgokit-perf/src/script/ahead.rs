//! Parsing on one thread while another takes the events.

use std::io::Read;
use std::ops::Range;
use std::sync::mpsc;

use crate::{Branch, Error, Event, Mapping, Sample, Skipped};

/// Small enough for a batch to stay in the processor's cache.
const BATCH_ITEMS: usize = 1 << 14;

/// An event, without what it borrows.
enum Stored {
    Sample(Sample<'static>, Range<usize>, Range<usize>),
    Map(Mapping<'static>, Box<[u8]>, Option<Box<[u8]>>),
    Other(Event<'static>),
}

#[derive(Default)]
struct Batch {
    events: Vec<Stored>,
    frames: Vec<u64>,
    branches: Vec<Branch>,
}

fn append<T: Copy>(all: &mut Vec<T>, more: &[T]) -> Range<usize> {
    all.extend_from_slice(more);
    all.len() - more.len()..all.len()
}

impl Batch {
    fn push(&mut self, event: Event<'_>) {
        self.events.push(match event {
            Event::Sample(Sample {
                pid,
                address,
                stack,
                branches,
                count,
            })
            | Event::Trace(Sample {
                pid,
                address,
                stack,
                branches,
                count,
            }) => {
                let sample = Sample {
                    pid,
                    address,
                    count,
                    ..Sample::default()
                };
                Stored::Sample(
                    sample,
                    append(&mut self.frames, stack),
                    append(&mut self.branches, branches),
                )
            }
            Event::Map(Mapping {
                pid,
                address,
                size,
                offset,
                path,
                build_id,
            }) => {
                let mapping = Mapping {
                    pid,
                    address,
                    size,
                    offset,
                    ..Mapping::default()
                };
                Stored::Map(mapping, path.into(), build_id.map(Box::from))
            }
            Event::Fork { parent, child } => Stored::Other(Event::Fork { parent, child }),
            Event::Exec { pid } => Stored::Other(Event::Exec { pid }),
            Event::Exit { pid } => Stored::Other(Event::Exit { pid }),
            Event::Interval(time) => Stored::Other(Event::Interval(time)),
            Event::Lost(count) => Stored::Other(Event::Lost(count)),
        });
    }

    fn drain(&mut self, mut sink: impl FnMut(Event<'_>)) {
        for event in self.events.drain(..) {
            match event {
                Stored::Sample(sample, stack, branches) => {
                    sink(Event::Sample(Sample {
                        stack: &self.frames[stack],
                        branches: &self.branches[branches],
                        ..sample
                    }));
                }
                Stored::Map(map, path, id) => sink(Event::Map(Mapping {
                    path: &path,
                    build_id: id.as_deref(),
                    ..map
                })),
                Stored::Other(event) => sink(event),
            }
        }
        self.frames.clear();
        self.branches.clear();
    }
}

/// Like [`read`](crate::script::read), but parses on a second thread if the current rayon pool has
/// more than one. `sink` runs on the caller's.
pub fn read_ahead(
    input: impl Read + Send,
    mut sink: impl FnMut(Event<'_>),
) -> Result<Skipped, Error> {
    if pgokit_parallel::threads() == 1 {
        return super::parser::read(input, sink);
    }
    std::thread::scope(|scope| {
        let (full, waiting) = mpsc::sync_channel(16);
        let (emptied, spare) = mpsc::channel();
        // Sending fails only if the sink has panicked, which the scope passes on.
        let parser = scope.spawn(move || {
            let mut batch = Batch::default();
            let result = super::parser::read(input, |event| {
                batch.push(event);
                if batch.events.len() + batch.frames.len() + batch.branches.len() >= BATCH_ITEMS {
                    _ = full.send(std::mem::replace(
                        &mut batch,
                        spare.try_recv().unwrap_or_default(),
                    ));
                }
            });
            _ = full.send(batch);
            result
        });
        for mut batch in waiting {
            batch.drain(&mut sink);
            _ = emptied.send(batch);
        }
        parser
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
