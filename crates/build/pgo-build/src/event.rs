//! Telling the caller what the loop is doing.

use std::fmt;
use std::sync::Arc;

use crate::compare::SpeedUp;

/// Something that has just happened.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub enum Event<'a> {
    /// A step has begun, and the one before it has ended.
    Step(&'a str),
    /// Something that the user should know, such as which method was chosen and why.
    Note(&'a str),
    /// Another pair of runs has been timed; this is the estimate so far.
    Timed(SpeedUp),
}

type Callback = dyn Fn(Event<'_>) + Send + Sync;

/// A callback for [`Event`]s. The default tells nobody.
#[derive(Clone, Default)]
pub struct Observer(Option<Arc<Callback>>);

impl Observer {
    /// Passes each event to `callback`.
    pub fn new(callback: impl Fn(Event<'_>) + Send + Sync + 'static) -> Self {
        Self(Some(Arc::new(callback)))
    }

    pub(crate) fn tell(&self, event: Event<'_>) {
        if let Some(callback) = &self.0 {
            callback(event);
        }
    }

    pub(crate) fn step(&self, what: &str) {
        self.tell(Event::Step(what));
    }

    pub(crate) fn note(&self, what: &str) {
        self.tell(Event::Note(what));
    }
}

impl fmt::Debug for Observer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Observer").finish_non_exhaustive()
    }
}
