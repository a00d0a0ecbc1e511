//! The tracer for x86-64 Linux.

mod image;
mod recording;
mod signals;
mod space;
mod sys;
mod tracer;

use std::process::Command;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;

use self::image::Images;
use self::signals::Forwarding;
use self::tracer::Tracer;
use crate::{Error, ErrorKind, Options, Outcome};

pub(crate) fn trace(command: Command, options: &Options) -> Result<Outcome, Error> {
    // A tracer is a thread. One of our own sees none of the caller's children, and if it ends
    // early the kernel kills the program, which could not survive its breakpoints.
    let result = thread::scope(|scope| scope.spawn(|| run(command, options)).join());
    result.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

fn run(mut command: Command, options: &Options) -> Result<Outcome, Error> {
    let images = Images::new(options)?;
    let root = sys::spawn_stopped(&mut command)
        .map_err(|error| Error::from(ErrorKind::Spawn(error)).in_file(command.get_program()))?;
    // This closes our copies of the streams that the caller gave it.
    drop(command);
    let _forwarding = options.forward_signals.then(|| Forwarding::to(root));
    let tracer = Tracer::new(root, images, options)?;
    thread::scope(|scope| {
        let (_running, ended) = mpsc::channel::<()>();
        if let Some(duration) = options.duration.filter(|_| options.terminate) {
            // The tracer wakes only for events, and a program that has started may have none.
            scope.spawn(move || {
                if ended.recv_timeout(duration) == Err(RecvTimeoutError::Timeout) {
                    sys::kill(root, libc::SIGTERM);
                }
            });
        }
        tracer.run()
    })
}
