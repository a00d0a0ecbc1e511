//! Follows the threads of a command from event to event.

use std::cell::RefCell;
use std::ffi::c_int;
use std::fs;
use std::io;
use std::path::Path;
use std::process::ExitStatus;
use std::rc::Rc;
use std::time::Instant;

use foldhash::HashMap;

use super::image::{BREAKPOINT, Images};
use super::recording::Recording;
use super::space::Space;
use super::sys::{self, Event, Resume, Tid};
use crate::{Error, Options, Outcome};

struct Thread {
    process: Tid,
    space: Rc<RefCell<Space>>,
    /// The loader's hook, while the thread steps over it. Its breakpoint is set again afterwards.
    stepping_over: Option<u64>,
}

impl Thread {
    fn first_of(process: Tid, space: Space) -> Self {
        Self {
            process,
            space: Rc::new(RefCell::new(space)),
            stepping_over: None,
        }
    }
}

pub(super) struct Tracer<'o> {
    options: &'o Options,
    images: Images<'o>,
    recording: Recording,
    root: Tid,
    threads: HashMap<Tid, Thread>,
    /// The first events of threads whose parent has yet to report them.
    early: HashMap<Tid, Event>,
    programs_started: usize,
    deadline: Option<Instant>,
    startup_ended: bool,
    /// Once the command has ended, the threads that outlive it are released.
    status: Option<ExitStatus>,
}

impl<'o> Tracer<'o> {
    pub(super) fn new(root: Tid, images: Images<'o>, options: &'o Options) -> io::Result<Self> {
        let mut tracer = Self {
            options,
            images,
            recording: Recording::new(options.max_runs),
            root,
            threads: HashMap::default(),
            early: HashMap::default(),
            programs_started: 0,
            deadline: None,
            startup_ended: false,
            status: None,
        };
        tracer.start_program(root)?;
        tracer.deadline = options
            .duration
            .and_then(|duration| Instant::now().checked_add(duration));
        Ok(tracer)
    }

    pub(super) fn run(mut self) -> Result<Outcome, Error> {
        let status = loop {
            if let Some(status) = self.status.filter(|_| self.threads.is_empty()) {
                break status;
            }
            let (tid, event) = sys::wait()?;
            if self.is_recording() && self.deadline.is_some_and(|end| Instant::now() >= end) {
                self.startup_ended = true;
                self.clear_breakpoints()?;
            }
            unless_gone(self.handle(tid, event))?;
        };
        Ok(Outcome {
            traces: self.recording.traces()?,
            status,
            startup_ended: self.startup_ended,
            stripped: self.images.stripped.into_iter().collect(),
            runs_left_out: self.recording.runs_left_out,
        })
    }

    fn is_recording(&self) -> bool {
        !self.startup_ended && self.status.is_none()
    }

    fn handle(&mut self, tid: Tid, event: Event) -> io::Result<()> {
        let mut signal = 0;
        match event {
            Event::Ended(status) => return self.ended(tid, status),
            Event::Executed => {
                // Whichever thread calls `exec` takes over the id of the first.
                self.threads.remove(&sys::other_tid(tid)?);
                self.start_program(tid)?;
            }
            _ if !self.threads.contains_key(&tid) => {
                self.early.insert(tid, event);
                return Ok(());
            }
            Event::Spawned => self.adopt(tid, sys::other_tid(tid)?)?,
            Event::Signal(received) => signal = self.signal_to_deliver(tid, received)?,
            Event::Suspended if self.status.is_none() => {
                return sys::resume(tid, Resume::Listen, 0);
            }
            Event::Suspended | Event::Paused => {}
        }
        let how = if self.threads[&tid].stepping_over.is_some() {
            Resume::Step
        } else if self.status.is_none() || has_trap_pending(tid) {
            Resume::Continue
        } else {
            self.threads.remove(&tid);
            Resume::Detach
        };
        sys::resume(tid, how, signal)
    }

    fn start_program(&mut self, process: Tid) -> io::Result<()> {
        let mut space = Space::new(process, self.programs_started);
        self.programs_started += 1;
        if self.is_recording() {
            space.refresh(process, &mut self.images, &mut self.recording)?;
        }
        self.threads
            .insert(process, Thread::first_of(process, space));
        Ok(())
    }

    fn adopt(&mut self, parent: Tid, child: Tid) -> io::Result<()> {
        let parent = &self.threads[&parent];
        let thread = if Path::new(&format!("/proc/{}/task/{child}", parent.process)).exists() {
            Thread {
                process: parent.process,
                space: Rc::clone(&parent.space),
                stepping_over: None,
            }
        } else {
            let space = parent.space.borrow().forked(child);
            // It may have been copied just before its parent's breakpoints were removed.
            if self.status.is_some() {
                space.clear()?;
            }
            Thread::first_of(child, space)
        };
        self.threads.insert(child, thread);
        match self.early.remove(&child) {
            Some(event) => unless_gone(self.handle(child, event)),
            None => Ok(()),
        }
    }

    fn ended(&mut self, tid: Tid, status: ExitStatus) -> io::Result<()> {
        if self.threads.remove(&tid).is_none() {
            self.early.insert(tid, Event::Ended(status));
        }
        if tid != self.root || self.status.is_some() {
            return Ok(());
        }
        self.status = Some(status);
        self.clear_breakpoints()?;
        // A first thread that has ended before the others never stops again.
        self.threads
            .retain(|&tid, _| status_field(tid, "State:").is_some_and(|state| state != "Z"));
        for (&tid, thread) in &self.threads {
            if self.options.terminate && self.startup_ended && tid == thread.process {
                sys::kill(tid, libc::SIGTERM);
            }
            unless_gone(sys::interrupt(tid))?;
        }
        Ok(())
    }

    fn clear_breakpoints(&self) -> io::Result<()> {
        let mut spaces = HashMap::default();
        for thread in self.threads.values() {
            spaces.insert(thread.process, &thread.space);
        }
        spaces.values().try_for_each(|space| space.borrow().clear())
    }

    /// Deals with a signal that we have caused and gives 0, or else gives the signal.
    fn signal_to_deliver(&mut self, tid: Tid, signal: c_int) -> io::Result<c_int> {
        let is_recording = self.is_recording();
        let Some(thread) = self.threads.get_mut(&tid) else {
            return Ok(signal);
        };
        if let Some(hook) = thread.stepping_over.take() {
            if is_recording {
                thread.space.borrow().write(hook, &[BREAKPOINT])?;
            }
            return Ok(if signal == libc::SIGTRAP { 0 } else { signal });
        }
        if signal != libc::SIGTRAP {
            return Ok(signal);
        }
        let Some(address) = sys::breakpoint_address(tid)? else {
            return Ok(signal);
        };
        let Some((region, index)) = thread.space.borrow().site_at(address) else {
            return Ok(signal);
        };
        let site = &region.image.sites[index];
        thread.space.borrow().write(address, &[site.original])?;
        sys::jump(tid, address)?;
        if !is_recording {
            return Ok(0);
        }
        if let Some(log) = region.log {
            self.recording.hit(log, index);
        }
        if site.is_loader_hook {
            thread.stepping_over = Some(address);
            let mut space = thread.space.borrow_mut();
            space.refresh(tid, &mut self.images, &mut self.recording)?;
        }
        if site.ends_startup {
            self.startup_ended = true;
            self.clear_breakpoints()?;
            if self.options.terminate {
                sys::kill(self.root, libc::SIGTERM);
            }
        }
        Ok(0)
    }
}

fn unless_gone(result: io::Result<()>) -> io::Result<()> {
    match result {
        Err(error) if sys::is_gone(&error) => Ok(()),
        result => result,
    }
}

/// The first word after `label` in the kernel's description of a thread.
fn status_field(tid: Tid, label: &str) -> Option<String> {
    let status = fs::read(format!("/proc/{tid}/status")).ok()?;
    let status = String::from_utf8_lossy(&status);
    let rest = status.lines().find_map(|line| line.strip_prefix(label))?;
    rest.split_whitespace().next().map(str::to_owned)
}

/// Whether the thread has hit a breakpoint and has yet to report it. Released now, it would die.
fn has_trap_pending(tid: Tid) -> bool {
    let has_trap = |label| {
        let mask = status_field(tid, label).and_then(|hex| u64::from_str_radix(&hex, 16).ok());
        mask.is_some_and(|mask| mask & (1 << (libc::SIGTRAP - 1)) != 0)
    };
    has_trap("SigPnd:") && !has_trap("SigBlk:")
}
