//! Starting to record a process that is running, and its descendants.

use std::io;

use foldhash::HashSet;
use perf_event_open_sys::bindings as abi;
use rustix::io::Errno;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use crate::buffers::{Backlog, Buffers, records};
use crate::error::is;
use crate::events::Events;
use crate::stream::{Existing, task_of};
use crate::{Error, ErrorKind, process};

/// A thread that starts during one pass, from a thread that is not reached yet, is found in the next.
const PASSES: usize = 3;

/// What attaching found, and the records that came meanwhile.
#[derive(Default)]
pub(crate) struct Attached {
    pub(crate) processes: Vec<Existing>,
    pub(crate) backlogs: Vec<Backlog>,
    /// Descendants that belong to another user.
    pub(crate) forbidden: Vec<u32>,
}

pub(crate) fn attach(root: u32, events: &mut Events, buffers: &Buffers) -> Result<Attached, Error> {
    // Each thread takes three descriptors for each processor. If they run out anyway, opening says so.
    let files = getrlimit(Resource::Nofile);
    _ = setrlimit(
        Resource::Nofile,
        Rlimit {
            current: files.maximum,
            ..files
        },
    );

    let mut attached = Attached::default();
    let mut covered = HashSet::default();
    for _ in 0..PASSES {
        let list = |pid| (pid, process::threads(pid).unwrap_or_default());
        let family: Vec<_> = process::family(root).into_iter().map(list).collect();
        // A thread whose start was recorded has inherited the events, and must not get them twice.
        for backlog in buffers.take() {
            let forks = records(&backlog.records)
                .filter(|(record, _)| record.kind() == abi::PERF_RECORD_FORK);
            covered.extend(forks.filter_map(|(record, _)| Some(task_of(&record)?.1)));
            attached.backlogs.push(backlog);
        }
        let known = covered.len();
        for (pid, mut threads) in family {
            threads.retain(|&thread| covered.insert(thread));
            match add_process(pid, threads, events, buffers) {
                Ok(existing) => attached.processes.extend(existing),
                Err(error) if !is(&error, &[Errno::ACCESS, Errno::PERM]) => {
                    return Err(events.explain(error));
                }
                Err(_) if pid == root => return Err(ErrorKind::NotOwner(root).into()),
                Err(_) => attached.forbidden.push(pid),
            }
        }
        if covered.len() == known {
            break;
        }
    }
    if attached.processes.is_empty() {
        return Err(ErrorKind::NoProcess(root).into());
    }
    Ok(attached)
}

/// Gives nothing if all the threads have ended.
fn add_process(
    pid: u32,
    listed: Vec<u32>,
    events: &mut Events,
    buffers: &Buffers,
) -> io::Result<Option<Existing>> {
    let mut threads = Vec::new();
    for thread in listed {
        match events.add_thread(thread, buffers) {
            Ok(()) => threads.push(thread),
            Err(error) if is(&error, &[Errno::SRCH]) => {}
            // The kernel guards what is left of an ended thread as if it were root's.
            Err(_) if process::is_zombie(pid, thread) => {}
            Err(error) => return Err(error),
        }
    }
    if threads.is_empty() {
        return Ok(None);
    }
    // Only now, so that no mapping falls between this list and the events.
    let maps = process::read_maps(pid, &process::threads(pid).unwrap_or_default());
    Ok(Some(Existing { pid, threads, maps }))
}
