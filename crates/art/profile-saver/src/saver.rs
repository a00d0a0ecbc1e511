//! The background thread.

use std::thread::{Builder, JoinHandle};

use crate::engine::Engine;
use crate::error::{Error, ErrorKind};
use crate::handle::Handle;
use crate::statistics::Statistics;

/// A saver running on its own thread. Dropping it stops it too, but loses the result.
#[derive(Debug)]
pub struct Saver {
    handle: Handle,
    thread: Option<JoinHandle<Result<Statistics, Error>>>,
}

impl Engine {
    /// Moves the saver to a new thread.
    pub fn spawn(mut self) -> Result<Saver, Error> {
        let handle = self.handle().clone();
        let run = move || {
            loop {
                let time_left = self.poll();
                if !self.handle().wait(time_left) {
                    return self.stop();
                }
            }
        };
        let thread = Builder::new()
            .name("Profile Saver".to_owned())
            .spawn(run)
            .map_err(ErrorKind::Spawn)?;
        Ok(Saver {
            handle,
            thread: Some(thread),
        })
    }
}

impl Saver {
    /// The runtime's side of this saver.
    pub fn handle(&self) -> &Handle {
        &self.handle
    }

    /// Wakes the thread and waits for it to end, as [`Engine::stop`] describes.
    pub fn stop(mut self) -> Result<Statistics, Error> {
        self.join()
    }

    fn join(&mut self) -> Result<Statistics, Error> {
        self.handle.alert(|state| state.stopping = true);
        match self.thread.take().map(JoinHandle::join) {
            Some(Ok(result)) => result,
            _ => Err(ErrorKind::Panicked.into()),
        }
    }
}

impl Drop for Saver {
    fn drop(&mut self) {
        // There is nobody to tell of a failure here, and the runtime has had its notice.
        let _ = self.join();
    }
}
