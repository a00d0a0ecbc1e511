//! One reading of the whole list, on several threads.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

use foldhash::HashMap;

use super::build::{Build, Census, Signature};
use super::union::Union;
use super::{Cause, InputError, Merger, Partial, Skipped, partial};
use crate::codec::Decoder;
use crate::error::Result;
use crate::file::read_unless_large_zip;
use crate::{Error, ErrorKind, Profile, ProfileFile, Version, limits};

/// A device's file and its place in the list.
#[derive(Clone, Debug)]
pub(super) struct Origin {
    /// The input's number, then the place within it if it is a partial result.
    pub(super) order: (u64, u64),
    pub(super) path: PathBuf,
}

impl Origin {
    pub(super) fn keep_earlier(&mut self, other: &Self) {
        if other.order < self.order {
            self.clone_from(other);
        }
    }

    fn blame(&self, error: Error) -> InputError {
        InputError {
            path: Some(self.path.clone()),
            error,
        }
    }
}

/// Which profiles go into the union.
#[derive(Clone, Copy)]
pub(super) enum Admit<'a> {
    /// All, so that a clash is an error.
    All,
    /// Those of one build. All are counted in the census.
    Only(&'a Build),
    /// None: each signature gets a union of its own.
    Apart,
}

/// What a pass found, or one thread of it.
#[derive(Debug, Default)]
pub(super) struct Pass {
    pub(super) union: Union,
    pub(super) apart: HashMap<Signature, (Origin, Union)>,
    pub(super) census: Census,
    pub(super) skipped: Skipped,
    pub(super) empty: u64,
    /// The newest version among the inputs that list no dex.
    pub(super) blank_version: Option<Version>,
}

impl Pass {
    fn keep_apart(&mut self, signature: Signature, origin: &Origin, union: Union) -> Result<()> {
        let (first, all) = self
            .apart
            .entry(signature)
            .or_insert_with(|| (origin.clone(), Union::default()));
        first.keep_earlier(origin);
        all.absorb(union, true)
    }

    fn absorb(&mut self, other: Self, counting: bool) -> Result<()> {
        self.union.absorb(other.union, counting)?;
        for (signature, (origin, union)) in other.apart {
            self.keep_apart(signature, &origin, union)?;
        }
        self.census.absorb(other.census);
        other
            .skipped
            .0
            .iter()
            .for_each(|(&cause, (count, first))| self.skipped.add(cause, *count, first));
        self.empty = self.empty.saturating_add(other.empty);
        self.blank_version = self.blank_version.max(other.blank_version);
        Ok(())
    }
}

pub(super) struct Reading<'a> {
    merger: &'a Merger,
    counting: bool,
    /// What came through pipes, which a second pass could not read again.
    piped: Mutex<HashMap<u64, Vec<u8>>>,
}

impl<'a> Reading<'a> {
    pub(super) fn new(merger: &'a Merger, counting: bool) -> Self {
        Self {
            merger,
            counting,
            piped: Mutex::default(),
        }
    }

    pub(super) fn run<I>(
        &self,
        inputs: impl Fn() -> I,
        admit: Admit<'_>,
        progress: impl Fn() + Sync,
    ) -> Result<Pass, InputError>
    where
        I: Iterator<Item = io::Result<PathBuf>> + Send,
    {
        let threads = self.merger.threads;
        match self.run_on(threads, inputs(), admit, &progress) {
            // Which fault the threads met first is chance. In list order it is not.
            Err(_) if threads > 1 => self.run_on(1, inputs(), admit, &|| {}),
            result => result,
        }
    }

    fn run_on(
        &self,
        threads: usize,
        inputs: impl Iterator<Item = io::Result<PathBuf>> + Send,
        admit: Admit<'_>,
        progress: &(dyn Fn() + Sync),
    ) -> Result<Pass, InputError> {
        let (queue, failed) = (Mutex::new((0..).zip(inputs.fuse())), AtomicBool::new(false));
        let work = || {
            let mut worker = Worker {
                reading: self,
                admit,
                decoder: Decoder::new(),
                bytes: Vec::new(),
                pass: Pass::default(),
            };
            while !failed.load(Ordering::Relaxed) {
                let Some((number, path)) =
                    queue.lock().unwrap_or_else(PoisonError::into_inner).next()
                else {
                    break;
                };
                let path = path.map_err(|error| InputError {
                    path: None,
                    error: error.into(),
                });
                path.and_then(|path| {
                    worker.take(Origin {
                        order: (number, 0),
                        path,
                    })
                })
                .inspect_err(|_| failed.store(true, Ordering::Relaxed))?;
                progress();
            }
            Ok(worker.pass)
        };
        std::thread::scope(|scope| {
            // If the system has no thread to spare, those that started do all the work.
            let helpers: Vec<_> = (1..threads)
                .map_while(|_| std::thread::Builder::new().spawn_scoped(scope, work).ok())
                .collect();
            let mut all = work()?;
            for helper in helpers {
                let pass = helper
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
                all.absorb(pass, self.counting)
                    .map_err(|error| InputError { path: None, error })?;
            }
            Ok(all)
        })
    }
}

struct Worker<'a> {
    reading: &'a Reading<'a>,
    admit: Admit<'a>,
    decoder: Decoder,
    bytes: Vec<u8>,
    pass: Pass,
}

enum Input {
    Device(ProfileFile),
    Partial(Partial),
}

impl Worker<'_> {
    fn take(&mut self, origin: Origin) -> Result<(), InputError> {
        let parts = match self.read(origin.order.0, &origin.path) {
            Ok(Input::Partial(partial)) => return self.take_partial(&origin, partial),
            Ok(Input::Device(file)) => file.into_parts(),
            // A lost partial result is a lost part of the fleet, not one more bad file.
            Err(error) if self.bytes.starts_with(partial::MAGIC) => return Err(origin.blame(error)),
            Err(error) => Err(error),
        };
        match parts {
            Ok((profile, _)) if profile.entries.is_empty() => {
                self.pass.empty = self.pass.empty.saturating_add(1);
                self.take_blank(&origin, profile.version)
            }
            Ok((profile, metadata)) => {
                self.take_union(&origin, Union::of_device(profile, metadata))
            }
            Err(error) if self.reading.merger.skip_bad => {
                self.pass.skipped.add(Cause::of(error.kind()), 1, &origin);
                Ok(())
            }
            Err(error) => Err(origin.blame(error)),
        }
    }

    /// A profile that lists no dex still has a version, which a strict merge holds the others to.
    fn take_blank(&mut self, origin: &Origin, version: Option<Version>) -> Result<(), InputError> {
        self.pass.blank_version = self.pass.blank_version.max(version);
        match (version, self.admit) {
            (Some(version), Admit::All | Admit::Apart) => self.take_union(
                origin,
                Union {
                    profile: Profile::new(version),
                    ..Union::default()
                },
            ),
            _ => Ok(()),
        }
    }

    fn take_partial(&mut self, origin: &Origin, partial: Partial) -> Result<(), InputError> {
        let within = |inner: Origin| Origin {
            order: (origin.order.0, inner.order.1),
            path: inner.path,
        };
        if partial.skipped.total() > 0 && !self.reading.merger.skip_bad {
            let message = format!(
                "this partial result passed over bad files: {}",
                partial.skipped
            );
            return Err(origin.blame(Error::malformed(message)));
        }
        self.pass.empty = self.pass.empty.saturating_add(partial.empty);
        partial
            .skipped
            .0
            .into_iter()
            .for_each(|(cause, (count, first))| {
                self.pass.skipped.add(cause, count, &within(first))
            });
        partial.unions.into_iter().try_for_each(|(first, union)| {
            match union.profile.entries.is_empty() {
                true => self.take_blank(&within(first), union.profile.version),
                false => self.take_union(&within(first), union),
            }
        })
    }

    fn take_union(&mut self, origin: &Origin, union: Union) -> Result<(), InputError> {
        let (wanted, counting) = (&self.reading.merger.wanted, self.reading.counting);
        let taken = match self.admit {
            Admit::All if wanted.is_anything() || wanted.allows(&Signature::of(&union.profile)) => {
                self.pass.union.absorb(union, counting)
            }
            Admit::All => Err(Error::new(
                ErrorKind::DexMismatch,
                "its checksums are not the APK's: it is from another build",
            )),
            Admit::Apart => self
                .pass
                .keep_apart(Signature::of(&union.profile), origin, union),
            Admit::Only(build) => {
                let signature = Signature::of(&union.profile);
                let admitted = build.admits(&signature, wanted);
                self.pass.census.add(signature, union.devices, origin);
                if admitted {
                    self.pass.union.absorb(union, counting)
                } else {
                    Ok(())
                }
            }
        };
        taken.map_err(|error| origin.blame(error))
    }

    fn read(&mut self, number: u64, path: &Path) -> Result<Input> {
        self.bytes.clear();
        let piped = || {
            self.reading
                .piped
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
        };
        let kept = piped().get(&number).cloned();
        if let Some(bytes) = kept {
            return self.decode(io::Cursor::new(bytes));
        }
        let file = File::open(path)?;
        if file.metadata()?.is_file() {
            return self.decode(file);
        }
        let mut bytes = Vec::new();
        file.take(limits::FILE_BYTES as u64 + 1)
            .read_to_end(&mut bytes)?;
        piped().insert(number, bytes.clone());
        self.decode(io::Cursor::new(bytes))
    }

    fn decode(&mut self, mut source: impl Read + Seek) -> Result<Input> {
        if !read_unless_large_zip(&mut source, &mut self.bytes)? {
            ProfileFile::decode_zip(&mut self.decoder, source).map(Input::Device)
        } else if self.bytes.starts_with(partial::MAGIC) {
            Partial::decode(&mut self.decoder, &self.bytes).map(Input::Partial)
        } else {
            ProfileFile::decode(&mut self.decoder, &self.bytes).map(Input::Device)
        }
    }
}
