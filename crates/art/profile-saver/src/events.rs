//! Driving a saver with the lines of a canonical dump, in place of a runtime.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use compilation_profile::canonical::{Added, Parser};
use compilation_profile::{self as profile, Profile, Version};
use pgokit_parse::text;

use crate::error::Error;
use crate::handle::Handle;
use crate::notice::Notice;
use crate::recorder::{Recorder, Runtime};
use crate::store::Store;
use crate::tracked_file::TrackedFile;
use crate::update::{Contents, check_convertible};

/// The events that the saver has not collected yet.
#[derive(Debug)]
struct Inbox {
    parser: Parser,
    /// What came before a `dex` line of another build, oldest first.
    earlier: Vec<Profile>,
    /// Why some events could not be recorded.
    loss: Option<profile::Error>,
}

/// Takes the `dex`, `method`, `inline` and `class` lines of a
/// [canonical dump](compilation_profile::canonical) as they arrive, for one file.
#[derive(Clone, Debug)]
pub struct EventFeed {
    inbox: Arc<Mutex<Inbox>>,
    path: PathBuf,
}

/// Something about one line that is worth telling.
#[derive(Debug)]
pub enum LineProblem {
    /// The line is bad, and is left out.
    Rejected(profile::Error),
    /// It gives a known key another checksum. The events so far are saved and then set aside.
    NewBuild(profile::Error),
}

impl EventFeed {
    /// No line of a canonical dump is longer than this.
    pub const MAX_LINE_BYTES: usize = 2 << 20;

    /// Events for the file at `path`. Without a `version`, that of the file is kept, or else the
    /// events decide.
    ///
    /// # Errors
    /// Fails if the saver would never write to the file: see [`Refused`](crate::ErrorKind::Refused).
    pub fn new(
        store: &mut dyn Store,
        path: &Path,
        mut version: Option<Version>,
    ) -> Result<Self, Error> {
        let mut inspect = || {
            if let Contents::Profile(old) = Contents::read(&store.read(path)?)? {
                check_convertible(&old, *version.get_or_insert(old.version()))?;
            }
            Ok(())
        };
        inspect().map_err(|error: Error| error.in_file(path))?;
        let inbox = Inbox {
            parser: version.map_or_else(Parser::new, Parser::with_version),
            earlier: Vec::new(),
            loss: None,
        };
        Ok(Self {
            inbox: Arc::new(Mutex::new(inbox)),
            path: path.to_owned(),
        })
    }

    fn inbox(&self) -> MutexGuard<'_, Inbox> {
        self.inbox.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The runtime to give to [`Engine::new`](crate::Engine::new). It passes the saver's notices on.
    pub fn runtime<F: FnMut(&Path, Notice<'_>) + Send>(&self, on_notice: F) -> EventRuntime<F> {
        EventRuntime {
            feed: self.clone(),
            on_notice,
        }
    }

    /// Takes some whole lines. Each method or class counts as activity of the JIT.
    pub fn add_lines(&self, lines: &[u8], saver: &Handle, mut on_problem: impl FnMut(LineProblem)) {
        let mut inbox = self.inbox();
        for (_, line) in text::lines(lines) {
            match inbox.parser.line(line) {
                Ok(Added::MethodOrClass) => saver.notify_jit_activity(),
                Ok(_) => {}
                Err(error) if error.kind() == profile::ErrorKind::DexMismatch => {
                    let so_far = inbox.parser.take();
                    inbox.earlier.extend(so_far);
                    on_problem(LineProblem::NewBuild(error));
                }
                Err(error) => on_problem(LineProblem::Rejected(error)),
            }
        }
        if let Some(version) = inbox.parser.version() {
            saver.track(TrackedFile::new(&self.path, version));
        }
    }

    /// Fails if some events never reached the saver. Call it once the saver has stopped.
    pub fn finish(&self) -> Result<(), profile::Error> {
        let mut inbox = self.inbox();
        inbox.parser.finish()?;
        inbox.loss.take().map_or(Ok(()), Err)
    }
}

/// The saver's side of an [`EventFeed`].
#[derive(Debug)]
pub struct EventRuntime<F> {
    feed: EventFeed,
    on_notice: F,
}

impl<F: FnMut(&Path, Notice<'_>) + Send> Runtime for EventRuntime<F> {
    fn compiled_methods(&mut self, recorder: &mut Recorder<'_>) {
        let mut inbox = self.feed.inbox();
        let mut profiles = std::mem::take(&mut inbox.earlier);
        profiles.extend(inbox.parser.take());
        drop(inbox);
        for profile in profiles {
            if let Err(error) = recorder.profile(&profile) {
                self.feed.inbox().loss.get_or_insert(error);
            }
        }
    }

    fn notice(&mut self, path: &Path, notice: Notice<'_>) {
        (self.on_notice)(path, notice);
    }
}
