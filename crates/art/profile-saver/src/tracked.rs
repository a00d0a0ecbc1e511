//! One profile file, and what waits in memory to go into it.

use std::collections::VecDeque;
use std::path::Path;
use std::time::Duration;

use compilation_profile::{Dex, Flags, Profile};

use crate::error::{Error, ErrorKind};
use crate::notice::Notice;
use crate::policy::Policy;
use crate::store::{Store, Update};
use crate::tracked_file::TrackedFile;
use crate::update::{Contents, Plan};

#[derive(Debug)]
pub(crate) struct Tracked {
    pub(crate) file: TrackedFile,
    /// What has been recorded since the last save.
    pub(crate) cache: Profile,
    /// Unsaved data of builds that were replaced while the process ran, oldest first. Each is saved
    /// in its turn, and so is set aside by the next rather than lost.
    superseded: VecDeque<Profile>,
    /// What the file held when it was last read or written.
    known: Profile,
}

impl Tracked {
    pub(crate) fn new(file: TrackedFile) -> Self {
        Self {
            cache: Profile::new(file.version),
            superseded: VecDeque::new(),
            known: Profile::new(file.version),
            file,
        }
    }

    pub(crate) fn cached_entries(&self) -> u64 {
        let entries = |dex: Dex<'_>| (dex.count_methods(Flags::ALL) + dex.count_classes()) as u64;
        self.cache.dexes().map(entries).sum()
    }

    /// Makes room in the cache for new builds of the dex files that `is_replaced` picks.
    pub(crate) fn supersede(&mut self, is_replaced: impl Fn(Dex<'_>) -> bool) {
        if self
            .cache
            .dexes()
            .any(|dex| is_replaced(dex) && !dex.is_empty())
        {
            self.superseded.push_back(self.cache.clone());
        }
        self.cache.retain_dexes(|dex| !is_replaced(dex));
    }

    /// Whether neither the file nor its reference profile has data.
    pub(crate) fn is_fresh(&self, store: &mut dyn Store) -> bool {
        let mut paths = std::iter::once(&self.file.path).chain(&self.file.reference);
        paths.all(|path| load(store, path).is_none_or(|profile| profile.is_empty()))
    }

    pub(crate) fn has_enough(&mut self, policy: &Policy, store: &mut dyn Store) -> bool {
        if !self.superseded.is_empty() {
            return true;
        }
        if self.cache.dexes().len() == 0 {
            return false;
        }
        if policy.reloads_file {
            self.known = match load(store, &self.file.path) {
                Some(profile) if profile.version() == self.file.version => profile,
                _ => Profile::new(self.file.version),
            };
        }
        let mut merged = self.known.clone();
        // As in ART, data of another build forces a save, since the file is of no use until then.
        if merged.merge(&self.cache).is_err() {
            return true;
        }
        merged.count_hot_methods() - self.known.count_hot_methods() >= policy.min_new_methods
            || merged.count_classes() - self.known.count_classes() >= policy.min_new_classes
    }

    /// Merges what is in memory into the file, and returns the size of each file that it wrote. Data
    /// is dropped only once the file holds it.
    pub(crate) fn save(
        &mut self,
        store: &mut dyn Store,
        timeout: Duration,
        notify: &mut dyn FnMut(Notice<'_>),
    ) -> Result<Vec<u64>, Error> {
        let path = &self.file.path;
        let mut sizes = Vec::new();
        while let Some(recorded) = self.superseded.front() {
            sizes.extend(save_profile(store, path, recorded, timeout, notify)?.written);
            self.superseded.pop_front();
        }
        if self.cache.dexes().len() > 0 {
            let saved = save_profile(store, path, &self.cache, timeout, notify)?;
            sizes.extend(saved.written);
            self.known = saved.profile;
            self.cache = Profile::new(self.file.version);
        }
        Ok(sizes)
    }
}

fn load(store: &mut dyn Store, path: &Path) -> Option<Profile> {
    Profile::from_bytes(&store.read(path).ok()?).ok()
}

struct Saved {
    /// What the file holds now.
    profile: Profile,
    /// Its size, if it was written.
    written: Option<u64>,
}

fn save_profile(
    store: &mut dyn Store,
    path: &Path,
    recorded: &Profile,
    timeout: Duration,
    notify: &mut dyn FnMut(Notice<'_>),
) -> Result<Saved, Error> {
    let mut saved = Saved {
        profile: Profile::new(recorded.version()),
        written: None,
    };
    let mut set_aside = None;
    let backup = store.update(path, timeout, &mut |old| {
        let plan = Plan::new(Contents::read(old)?, recorded)?;
        saved.profile = plan.profile;
        set_aside = plan.set_aside;
        if !plan.is_changed {
            return Ok(Update::Unchanged);
        }
        let bytes = saved.profile.to_bytes().map_err(ErrorKind::Unwritable)?;
        saved.written = Some(bytes.len() as u64);
        Ok(match set_aside {
            Some(_) => Update::StartAfresh(bytes),
            None => Update::Replace(bytes),
        })
    })?;
    if let (Some(reason), Some(backup)) = (&set_aside, &backup) {
        notify(Notice::SetAside { reason, backup });
    }
    Ok(saved)
}
