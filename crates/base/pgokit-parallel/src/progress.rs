//! Telling the caller how far a long job has come.

use std::fmt;
use std::sync::Arc;

type Callback = dyn Fn(u64, Option<u64>) + Send + Sync;

/// A callback for long jobs. The default reports to nobody.
#[derive(Clone, Default)]
pub struct Progress(Option<Arc<Callback>>);

impl Progress {
    /// `callback` gets the work done so far and, where it is known, the total. The option that
    /// takes a `Progress` names the unit. Any thread may call it.
    pub fn new(callback: impl Fn(u64, Option<u64>) + Send + Sync + 'static) -> Self {
        Self(Some(Arc::new(callback)))
    }

    /// Calls the callback, if there is one.
    pub fn report(&self, done: u64, total: Option<u64>) {
        if let Some(callback) = &self.0 {
            callback(done, total);
        }
    }
}

impl fmt::Debug for Progress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Progress").finish_non_exhaustive()
    }
}
