//! Talking to a saver from other threads.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crate::error::Error;
use crate::marks;
use crate::policy::Pacing;
use crate::statistics::Statistics;
use crate::tracked_file::TrackedFile;

#[derive(Debug, Default)]
pub(crate) struct State {
    pub(crate) files: Vec<TrackedFile>,
    /// Since the last round began.
    pub(crate) notifications: u64,
    pub(crate) startup_completed: bool,
    pub(crate) stopping: bool,
    pub(crate) statistics: Statistics,
    /// The saver's deadline may have moved.
    pub(crate) alerted: bool,
}

#[derive(Debug)]
struct Shared {
    state: Mutex<State>,
    alert: Condvar,
    pacing: Pacing,
}

/// The runtime's side of a saver. Clones may be used from any thread, and no call waits for a save.
#[derive(Clone, Debug)]
pub struct Handle(Arc<Shared>);

impl Handle {
    pub(crate) fn new(pacing: Pacing) -> Self {
        Self(Arc::new(Shared {
            state: Mutex::default(),
            alert: Condvar::new(),
            pacing,
        }))
    }

    pub(crate) fn state(&self) -> MutexGuard<'_, State> {
        self.0.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Changes the state, and has the saver look at it.
    pub(crate) fn alert(&self, change: impl FnOnce(&mut State)) {
        let mut state = self.state();
        change(&mut state);
        state.alerted = true;
        self.0.alert.notify_all();
    }

    /// Waits for an alert, for at most `time`, and returns whether the saver is to go on.
    pub(crate) fn wait(&self, time: Duration) -> bool {
        let waited = self
            .0
            .alert
            .wait_timeout_while(self.state(), time, |state| !state.alerted);
        let (mut state, _) = waited.unwrap_or_else(PoisonError::into_inner);
        state.alerted = false;
        !state.stopping
    }

    /// Starts to record into a file. For one that is tracked already, this only adds code paths.
    pub fn track(&self, file: TrackedFile) {
        let mut state = self.state();
        match state.files.iter_mut().find(|known| known.path == file.path) {
            Some(known) => known.code_paths.extend(file.code_paths),
            None => state.files.push(file),
        }
    }

    /// Ends start-up now, rather than after the policy's delay.
    pub fn startup_completed(&self) {
        self.alert(|state| state.startup_completed = true);
    }

    /// Says that the JIT compiled a method. Enough of these bring the next round forward.
    pub fn notify_jit_activity(&self) {
        let Pacing::Notifications {
            wake_after,
            spike_after,
        } = self.0.pacing
        else {
            return;
        };
        let mut state = self.state();
        let before = state.notifications;
        state.notifications += 1;
        state.statistics.hot_spikes += u64::from(before == spike_after);
        drop(state);
        if before == wake_after || before == spike_after {
            self.wake();
        }
    }

    /// Has the saver read its clock again. Call it after moving a [`ManualClock`](crate::ManualClock).
    pub fn wake(&self) {
        self.alert(|_| {});
    }

    /// Says that the app loaded the dex at `location`, and returns whether that made a new mark.
    ///
    /// A dex is foreign unless it is one of the tracked code paths or lies under `data_folder`. Its
    /// mark is an empty file in `marks_folder`, named by its real path with `@` for each `/`.
    pub fn dex_loaded(
        &self,
        location: &Path,
        data_folder: &Path,
        marks_folder: &Path,
    ) -> Result<bool, Error> {
        let as_path = |path: &Vec<u8>| PathBuf::from(String::from_utf8_lossy(path).into_owned());
        let code_paths: Vec<_> = self
            .state()
            .files
            .iter()
            .flat_map(|file| &file.code_paths)
            .map(as_path)
            .collect();
        let marked = marks::mark_if_foreign(location, &code_paths, data_folder, marks_folder)?;
        self.state().statistics.foreign_dex_marks += u64::from(marked);
        Ok(marked)
    }

    /// The counters, all from one moment.
    pub fn statistics(&self) -> Statistics {
        self.state().statistics
    }
}
