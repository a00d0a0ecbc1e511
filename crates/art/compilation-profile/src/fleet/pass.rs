//! One reading of the whole list, on several threads.
//!
//! Each thread takes the next input from a shared queue and unites it into a [`Pass`] of its own.
//! Uniting commutes, so those are added up at the end.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use foldhash::HashMap;

use pgokit_fs::FailureMode;

use super::census::{Build, Census, Signature};
use super::input::{Input, InputIter, Origin, Source};
use super::options::MergeOptions;
use super::partial::Partial;
use super::skipped::{Cause, Skipped};
use super::union::{Counting, Union};
use crate::codec::decoder::Decoder;
use crate::codec::header::PARTIAL_MAGIC;
use crate::error::{Error, ErrorKind, Result};
use crate::file::{Loaded, ProfileFile, load_unless_large_zip};
use crate::key::Key;
use crate::model::profile::Profile;
use crate::version::Version;

/// Each thread holds a union of its own, and the disk is the limit well before this many.
const MAX_THREADS: usize = 64;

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
    pub(super) union: Option<Union>,
    pub(super) apart: HashMap<Signature, (Origin, Option<Union>)>,
    pub(super) census: Census,
    pub(super) skipped: Skipped,
    pub(super) empty: u64,
    /// The newest version among the inputs that list no dex.
    pub(super) blank_version: Option<Version>,
    /// Whether some of the input that must never be skipped was not admitted.
    pub(super) lacks_required_input: bool,
}

impl Pass {
    fn keep_apart(&mut self, signature: Signature, origin: &Origin, union: Union) -> Result<()> {
        let (first, all) = self
            .apart
            .entry(signature)
            .or_insert_with(|| (origin.clone(), None));
        first.keep_earlier(origin);
        Union::absorb_into(all, union, Counting::On)
    }

    fn absorb(&mut self, other: Self, counting: Counting) -> Result<()> {
        if let Some(union) = other.union {
            Union::absorb_into(&mut self.union, union, counting)?;
        }
        for (signature, (origin, union)) in other.apart {
            if let Some(union) = union {
                self.keep_apart(signature, &origin, union)?;
            }
        }
        self.census.absorb(other.census);
        for (&cause, group) in &other.skipped.0 {
            self.skipped.add(cause, group.count, &group.first);
        }
        self.empty = self.empty.saturating_add(other.empty);
        self.blank_version = self.blank_version.max(other.blank_version);
        self.lacks_required_input |= other.lacks_required_input;
        Ok(())
    }
}

/// What must be the same for profiles of one build to merge as they are.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Form {
    version: Version,
    /// Whether the keys name the APK, as on a device, or are plain `classes.dex`.
    has_installed_keys: bool,
}

impl Form {
    /// `None` for versions that are not converted.
    fn of(profile: &Profile) -> Option<Self> {
        let version = profile.version;
        let has_installed_keys = Key::parse(profile.key_at(0)).apk().is_some();
        let is_converted = matches!(version, Version::V009 | Version::V010 | Version::V015);
        is_converted.then_some(Self {
            version,
            has_installed_keys,
        })
    }
}

/// Reads the list, as often as a merge needs.
pub(super) struct ListReader<'a> {
    options: &'a MergeOptions,
    pub(super) failure_mode: FailureMode,
    counting: Counting,
    /// What came through pipes, by the input's number, since a second pass could not read it again.
    piped: Mutex<HashMap<u64, Arc<Vec<u8>>>>,
    /// The form of the first profile of the wanted APKs.
    first_form: OnceLock<Form>,
    /// Set when one of another form turns up. That ends the pass, and the next converts them all.
    has_mixed_forms: AtomicBool,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<'a> ListReader<'a> {
    pub(super) fn new(options: &'a MergeOptions, counting: Counting) -> Self {
        Self {
            options,
            failure_mode: options.failure_mode,
            counting,
            piped: Mutex::default(),
            first_form: OnceLock::new(),
            has_mixed_forms: AtomicBool::new(false),
        }
    }

    pub(super) fn converts(&self) -> bool {
        self.has_mixed_forms.load(Ordering::Relaxed)
    }

    pub(super) fn run<'i>(
        &self,
        inputs: impl Fn() -> InputIter<'i>,
        admit: Admit<'_>,
    ) -> Result<Pass> {
        let mut threads = pgokit_parallel::threads().min(MAX_THREADS);
        loop {
            let converts = self.converts();
            match self.run_on(threads, inputs(), admit, converts) {
                Err(_) if self.converts() != converts => {}
                // Which fault the threads met first is chance. In list order it is not.
                Err(_) if threads > 1 => threads = 1,
                result => return result,
            }
        }
    }

    fn run_on(
        &self,
        threads: usize,
        inputs: InputIter<'_>,
        admit: Admit<'_>,
        converts: bool,
    ) -> Result<Pass> {
        let queue = Mutex::new((0..).zip(inputs.fuse()));
        let has_failed = AtomicBool::new(false);
        let done = AtomicU64::new(0);
        let work = |()| {
            let mut worker = Worker {
                reader: self,
                admit,
                converts,
                decoder: Decoder::new(self.options.limits),
                bytes: Vec::new(),
                pass: Pass::default(),
            };
            while !has_failed.load(Ordering::Relaxed) {
                let Some((number, input)) = lock(&queue).next() else {
                    break;
                };
                if let Err(error) = input.and_then(|input| worker.take(number, input)) {
                    has_failed.store(true, Ordering::Relaxed);
                    return Err(error);
                }
                self.options
                    .progress
                    .report(done.fetch_add(1, Ordering::Relaxed) + 1, None);
            }
            Ok(worker.pass)
        };
        let mut all = Pass::default();
        for (thread, pass) in pgokit_parallel::map(vec![(); threads], work)
            .into_iter()
            .enumerate()
        {
            match thread {
                0 => all = pass?,
                _ => all.absorb(pass?, self.counting)?,
            }
        }
        Ok(all)
    }

    fn may_skip(&self, path: &Path) -> bool {
        self.failure_mode
            .may_skip(path, self.options.output.as_deref())
    }
}

struct Worker<'a> {
    reader: &'a ListReader<'a>,
    admit: Admit<'a>,
    /// Whether profiles of the wanted APKs are converted to one form.
    converts: bool,
    decoder: Decoder,
    bytes: Vec<u8>,
    pass: Pass,
}

enum Contents {
    Nothing,
    Device(Union),
    Partial(Partial),
}

impl Worker<'_> {
    fn take(&mut self, number: u64, input: Input<'_>) -> Result<()> {
        let contents = self.read(number, &input);
        let origin = Origin {
            order: (number, 0),
            path: input.name,
        };
        match contents {
            Ok(Contents::Nothing) => self.pass.empty = self.pass.empty.saturating_add(1),
            Ok(Contents::Device(union)) => {
                self.pass.empty = self
                    .pass
                    .empty
                    .saturating_add(u64::from(union.devices == 0));
                self.take_union(&origin.path, &origin, union)?;
            }
            Ok(Contents::Partial(partial)) => self.take_partial(&origin, partial)?,
            // A lost partial result is a lost part of the fleet, not one more bad file.
            Err(error) if self.bytes.starts_with(PARTIAL_MAGIC) => {
                return Err(error.in_file(origin.path));
            }
            Err(error) => self.skip(&origin.path, &origin, 1, error)?,
        }
        Ok(())
    }

    /// Counts some bad devices of `input`, or fails if they may not be skipped.
    fn skip(&mut self, input: &Path, origin: &Origin, devices: u64, error: Error) -> Result<()> {
        if !self.reader.may_skip(input) {
            return Err(error.in_file(&origin.path));
        }
        self.pass
            .skipped
            .add(Cause::of(error.kind()), devices, origin);
        Ok(())
    }

    fn take_partial(&mut self, origin: &Origin, partial: Partial) -> Result<()> {
        let within = |inner: Origin| Origin {
            order: (origin.order.0, inner.order.1),
            path: inner.path,
        };
        if partial.skipped.total() > 0 && self.reader.failure_mode == FailureMode::Any {
            let reason = format!(
                "this partial result passed over bad files: {}",
                partial.skipped
            );
            return Err(Error::malformed(reason).in_file(&origin.path));
        }
        self.pass.empty = self.pass.empty.saturating_add(partial.empty);
        for (cause, group) in partial.skipped.0 {
            self.pass
                .skipped
                .add(cause, group.count, &within(group.first));
        }
        for (first, union) in partial.unions {
            self.take_union(&origin.path, &within(first), union)?;
        }
        Ok(())
    }

    /// `input` is the file that was read, and `origin` the first device in `union`.
    fn take_union(&mut self, input: &Path, origin: &Origin, mut union: Union) -> Result<()> {
        let wanted = &self.reader.options.wanted;
        if union.profile.entries.is_empty() {
            // It belongs to no build, but a strict merge holds the others to its version.
            self.pass.blank_version = self.pass.blank_version.max(Some(union.profile.version));
            if matches!(self.admit, Admit::Only(_))
                || !wanted.allows_anything() && matches!(self.admit, Admit::All)
            {
                return Ok(());
            }
        } else if !wanted.allows_anything() && !matches!(self.admit, Admit::Apart) {
            if wanted.allows(&Signature::of(&union.profile)) {
                let devices = union.devices;
                union = match self.unify_form(union) {
                    Ok(union) => union,
                    Err(error) if self.converts => return self.skip(input, origin, devices, error),
                    Err(error) => return Err(error),
                };
            } else if matches!(self.admit, Admit::All) {
                let reason = "its checksums are not the APK's: it is from another build";
                return Err(Error::new(ErrorKind::DexMismatch, reason).in_file(&origin.path));
            }
        }
        self.admit(input, origin, union)
            .map_err(|error| error.in_file(&origin.path))
    }

    fn admit(&mut self, input: &Path, origin: &Origin, union: Union) -> Result<()> {
        match self.admit {
            Admit::All => {}
            Admit::Apart => {
                return self
                    .pass
                    .keep_apart(Signature::of(&union.profile), origin, union);
            }
            Admit::Only(build) => {
                let signature = Signature::of(&union.profile);
                let is_admitted = build.admits(&signature, &self.reader.options.wanted);
                self.pass.census.add(signature, union.devices, origin);
                if !is_admitted {
                    self.pass.lacks_required_input |= !self.reader.may_skip(input);
                    return Ok(());
                }
            }
        }
        Union::absorb_into(&mut self.pass.union, union, self.reader.counting)
    }

    /// Converts a profile of the wanted APKs if this pass does. Otherwise it fails on finding the
    /// second form, so that the next pass will.
    fn unify_form(&self, union: Union) -> Result<Union> {
        let Some(form) = Form::of(&union.profile) else {
            return Ok(union);
        };
        #[cfg(feature = "apps")]
        if self.converts {
            let apps = self.reader.options.apps.iter().map(|app| &**app);
            return union.convert_for_device(&crate::names::Names::new(apps));
        }
        if *self.reader.first_form.get_or_init(|| form) != form {
            self.reader.has_mixed_forms.store(true, Ordering::Relaxed);
            return Err(ErrorKind::VersionMismatch.into());
        }
        Ok(union)
    }

    fn read(&mut self, number: u64, input: &Input<'_>) -> Result<Contents> {
        self.bytes.clear();
        match input.source {
            Source::Profile(profile) => device(ProfileFile::from(profile.clone())),
            Source::Bytes(bytes) => self.decode(io::Cursor::new(bytes)),
            Source::File => self.read_file(number, &input.name),
        }
    }

    fn read_file(&mut self, number: u64, path: &Path) -> Result<Contents> {
        let piped_earlier = lock(&self.reader.piped).get(&number).cloned();
        if let Some(bytes) = piped_earlier {
            return self.decode(io::Cursor::new(bytes.as_slice()));
        }
        let pipe: Box<dyn Read> = if path.as_os_str() == "-" {
            Box::new(io::stdin())
        } else {
            let file = File::open(path)?;
            if file.metadata()?.is_file() {
                return self.decode(file);
            }
            Box::new(file)
        };
        let mut bytes = Vec::new();
        let limit = self.decoder.limits.file_bytes as u64;
        pipe.take(limit.saturating_add(1)).read_to_end(&mut bytes)?;
        let bytes = Arc::new(bytes);
        lock(&self.reader.piped).insert(number, Arc::clone(&bytes));
        self.decode(io::Cursor::new(bytes.as_slice()))
    }

    fn decode(&mut self, mut source: impl Read + Seek) -> Result<Contents> {
        match load_unless_large_zip(&mut source, &mut self.bytes, &self.decoder.limits)? {
            Loaded::LargeZip => device(ProfileFile::decode_zip(&mut self.decoder, source)?),
            Loaded::Whole if self.bytes.starts_with(PARTIAL_MAGIC) => Ok(Contents::Partial(
                Partial::decode(&mut self.decoder, &self.bytes)?,
            )),
            Loaded::Whole => device(ProfileFile::decode(&mut self.decoder, &self.bytes)?),
        }
    }
}

fn device(file: ProfileFile) -> Result<Contents> {
    let (Some(profile), metadata) = file.into_parts()? else {
        return Ok(Contents::Nothing);
    };
    profile.check_sections()?;
    Ok(Contents::Device(Union::of_device(profile, metadata)))
}
