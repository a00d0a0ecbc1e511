//! Saving a recording as a `perf.data` file while it is made.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use pgokit_fs::AtomicFile;
use pgokit_perf::Event;
use pgokit_perf::data::Writer;

use crate::Options;

/// A recorder that is killed loses no more than this.
const FLUSH_INTERVAL: Duration = Duration::from_secs(1);
/// A spare recording takes traces, which are most of its size, until it has this many bytes…
const SPARE_SIZE_FOR_TRACES: u64 = 128 << 20;
/// …and anything at all until it has this many.
const MAX_SPARE_SIZE: u64 = 1 << 30;

/// Writes the events of a session to a `perf.data` file. A failure to write never ends the
/// recording; [`save`](Self::save) reports it.
#[derive(Debug)]
pub struct Keeper {
    path: PathBuf,
    writer: Writer<File>,
    /// The file, until it has taken its name.
    unnamed: Option<AtomicFile>,
    is_spare: bool,
    has_all: bool,
    flushed: Instant,
    failure: Option<io::Error>,
}

/// A recording on disk.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Saved {
    /// Where it is.
    pub path: PathBuf,
    /// False if a spare recording outgrew its limits, and lacks the later traces or samples.
    pub has_all: bool,
}

impl Keeper {
    /// Keeps everything. The file replaces `path` after a second of recording, and is a whole
    /// recording from then on, even if this process is killed.
    pub fn new(path: &Path, options: &Options) -> io::Result<Self> {
        let unnamed = AtomicFile::create(path)?;
        let file = unnamed.as_file().try_clone()?;
        if !file.metadata()?.is_file() {
            return Err(io::Error::other("a recording must go to a regular file"));
        }
        let writer = if options.stacks {
            Writer::with_stacks(file)?
        } else {
            Writer::new(file)?
        };
        Ok(Self {
            path: path.to_owned(),
            writer,
            unnamed: Some(unnamed),
            is_spare: false,
            has_all: true,
            flushed: Instant::now(),
            failure: None,
        })
    }

    /// Keeps a spare copy, in case no profile can be made. It leaves nothing behind unless it is
    /// saved. Its name is `PROFILE.perf.data`, with a number if that is taken, or
    /// `recording.perf.data` if `profile` is a stream.
    ///
    /// It takes traces until it has 128 MiB, and samples until it has 1 GiB.
    pub fn spare_for(profile: &Path, options: &Options) -> io::Result<Self> {
        let is_stream = profile.as_os_str() == "-"
            || profile.starts_with("/dev/fd")
            || profile.parent() == Some("/dev".as_ref());
        let stem = if is_stream {
            Path::new("recording")
        } else {
            profile
        };
        let mut path = stem.with_added_extension("perf.data");
        let mut number = 1;
        while path.symlink_metadata().is_ok() {
            number += 1;
            path = stem.with_added_extension(format!("{number}.perf.data"));
        }
        let mut keeper = Self::new(&path, options)?;
        keeper.is_spare = true;
        Ok(keeper)
    }

    /// Takes the next event.
    pub fn add(&mut self, event: Event<'_>) {
        let limit = match event {
            Event::Trace(_) => SPARE_SIZE_FOR_TRACES,
            _ => MAX_SPARE_SIZE,
        };
        if self.is_spare && self.writer.size() > limit {
            self.has_all = false;
        } else if self.failure.is_none() {
            self.failure = self.write(event).err();
        }
    }

    fn write(&mut self, event: Event<'_>) -> io::Result<()> {
        self.writer.add(event)?;
        if !self.is_spare && self.flushed.elapsed() >= FLUSH_INTERVAL {
            self.flushed = Instant::now();
            self.writer.flush()?;
            if let Some(file) = self.unnamed.take() {
                file.commit()?;
            }
        }
        Ok(())
    }

    /// Ends the file, and gives it its name.
    pub fn save(self) -> io::Result<Saved> {
        if let Some(failure) = self.failure {
            return Err(failure);
        }
        let file = self.writer.finish()?;
        match self.unnamed {
            Some(unnamed) => unnamed.commit()?,
            None => file.sync_all()?,
        }
        Ok(Saved {
            path: self.path,
            has_all: self.has_all,
        })
    }
}
