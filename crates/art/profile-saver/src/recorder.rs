//! How the saver asks the runtime for data.

use std::path::Path;

use compilation_profile::{DexId, Error, ErrorKind, Flags, InlineCache, Key, Profile, Type};

use crate::notice::Notice;
use crate::policy::Policy;
use crate::tracked::Tracked;

/// The embedding runtime. It is called on the saver's thread, and may report everything it knows
/// each time or only what is new: the saver keeps what it was told until that is in the file.
pub trait Runtime: Send {
    /// Called once, when start-up ends, for the classes loaded and the methods run so far.
    fn startup(&mut self, recorder: &mut Recorder<'_>) {
        let _ = recorder;
    }

    /// Called in each round, once for each tracked file, for the methods that the JIT compiled.
    fn compiled_methods(&mut self, recorder: &mut Recorder<'_>);

    /// Called when something happened to the file at `path` that is worth a line in a log.
    fn notice(&mut self, path: &Path, notice: Notice<'_>) {
        let _ = (path, notice);
    }
}

/// Takes the runtime's data for the files of this call.
///
/// The key of each [`DexId`] given here is the dex's full location, such as
/// `/data/app/base.apk!classes2.dex`. Data outside a file's code paths is passed over. A call fails
/// if an index is out of range or the file's version cannot hold the data.
#[derive(Debug)]
pub struct Recorder<'a> {
    pub(crate) files: &'a mut [Tracked],
    pub(crate) policy: &'a Policy,
}

impl Recorder<'_> {
    /// The APKs that this call is about. A file without code paths takes all code.
    pub fn code_paths(&self) -> impl Iterator<Item = &[u8]> {
        self.files
            .iter()
            .flat_map(|tracked| &tracked.file.code_paths)
            .map(Vec::as_slice)
    }

    /// A class was loaded.
    pub fn class(&mut self, dex: &DexId, class: Type<'_>) -> Result<(), Error> {
        self.record(dex, |cache, dex| cache.add_class(dex, class))
    }

    /// A method ran during start-up, and was sampled this many times.
    pub fn startup_method(&mut self, dex: &DexId, method: u32, samples: u32) -> Result<(), Error> {
        if !self.policy.records_phases {
            return Ok(());
        }
        let heat = if samples >= self.policy.hot_startup_samples {
            Flags::HOT
        } else {
            Flags::NONE
        };
        self.record(dex, |cache, dex| {
            cache.add_method(dex, method, Flags::STARTUP | heat)
        })
    }

    /// The JIT compiled a method.
    pub fn compiled(&mut self, dex: &DexId, method: u16) -> Result<(), Error> {
        let phase = if self.policy.records_phases {
            Flags::POST_STARTUP
        } else {
            Flags::NONE
        };
        self.record(dex, |cache, dex| {
            cache.add_method(dex, method.into(), Flags::HOT | phase)
        })
    }

    /// A call site of a compiled method saw these types.
    pub fn inline_cache(
        &mut self,
        dex: &DexId,
        method: u16,
        pc: u16,
        seen: &InlineCache<'_>,
    ) -> Result<(), Error> {
        self.record(dex, |cache, dex| {
            cache.add_inline_cache(dex, method, pc, seen)
        })
    }

    /// Adds data that has its keys and flags already, whatever the code paths. It must be in the
    /// files' version.
    pub fn profile(&mut self, profile: &Profile) -> Result<(), Error> {
        for tracked in self.files.iter_mut() {
            tracked.supersede(|old| {
                profile
                    .dex(old.key())
                    .is_some_and(|new| new.fingerprint() != old.fingerprint())
            });
            tracked.cache.merge(profile)?;
        }
        Ok(())
    }

    fn record(
        &mut self,
        dex: &DexId,
        add: impl Fn(&mut Profile, &DexId) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let keyed = dex.with_key(Key::of_location(dex.key()));
        for tracked in self
            .files
            .iter_mut()
            .filter(|tracked| tracked.file.covers(dex.key()))
        {
            match add(&mut tracked.cache, &keyed) {
                // The dex was replaced while the process ran.
                Err(error) if error.kind() == ErrorKind::DexMismatch => {
                    tracked.supersede(|old| old.key() == keyed.key());
                    add(&mut tracked.cache, &keyed)?;
                }
                result => result?,
            }
        }
        Ok(())
    }
}
