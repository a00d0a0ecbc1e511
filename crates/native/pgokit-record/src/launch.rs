//! Starting the program.
//!
//! A thread of its own opens the events on itself and starts the program, which inherits them. So
//! nothing else that the caller starts is recorded. The thread then waits for the program, since a
//! program that asks for a signal at its parent's death gets it when that thread ends.

use std::process::{Command, ExitStatus};
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex, PoisonError};

use rustix::io::retry_on_intr;
use rustix::process::{Pid, WaitId, WaitIdOptions, waitid};

use crate::buffers::Buffers;
use crate::events::Events;
use crate::signals::{self, StandIn};
use crate::witness::{self, Witness};
use crate::{Error, ErrorKind};

pub(crate) struct Launched {
    pub(crate) pid: u32,
    /// Gets the exit status, and is closed without one if the system has thrown that away.
    pub(crate) ended: Receiver<ExitStatus>,
}

/// Starts `command` under `events`. With a stand-in, signals are passed on to it.
pub(crate) fn launch(
    mut command: Command,
    mut events: Events,
    buffers: &Arc<Buffers>,
    stand_in: Option<(&StandIn, Witness)>,
) -> Result<(Launched, Events), Error> {
    let stands_in = stand_in.is_some();
    if let Some((stand_in, _)) = &stand_in {
        stand_in.prepare(&mut command);
    }
    // Once the program is collected its id may be anybody's, so no signal may go there.
    let is_collected = Arc::new(Mutex::new(false));
    let (report_start, started) = mpsc::channel();
    let (report_end, ended) = mpsc::channel();
    let buffers = buffers.clone();
    let collected = is_collected.clone();
    std::thread::Builder::new()
        .name("launcher".into())
        .spawn(move || {
            if stands_in {
                // The child must not run our handlers before it has dropped them.
                witness::set_mask(&witness::all_signals());
            }
            let added = events
                .add_thread(0, &buffers)
                .map_err(|error| events.explain(error));
            drop(buffers);
            let spawned = added.and_then(|()| {
                let failed = |error, command: &Command| {
                    Error::from(ErrorKind::Spawn(error)).in_file(command.get_program())
                };
                command.spawn().map_err(|error| failed(error, &command))
            });
            // This closes our copies of the streams that the caller gave it.
            drop(command);
            let mut child = match spawned {
                Ok(child) => child,
                Err(error) => return drop(report_start.send(Err(error))),
            };
            _ = report_start.send(Ok((child.id(), events)));
            let leave_uncollected = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
            drop(child.stdin.take());
            _ = retry_on_intr(|| waitid(WaitId::Pid(Pid::from_child(&child)), leave_uncollected));
            *collected.lock().unwrap_or_else(PoisonError::into_inner) = true;
            if let Ok(status) = child.wait() {
                _ = report_end.send(status);
            }
        })?;
    let (pid, events) = started.recv().map_err(std::io::Error::other)??;
    if let Some((stand_in, witness)) = stand_in {
        stand_in.relay(pid, witness, move |signal, value| {
            let is_collected = is_collected.lock().unwrap_or_else(PoisonError::into_inner);
            if !*is_collected {
                signals::send(pid, signal, value);
            }
        })?;
    }
    Ok((Launched { pid, ended }, events))
}
