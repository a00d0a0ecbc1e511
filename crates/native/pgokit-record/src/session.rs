//! One recording, from its start to the program's end.

use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitStatus};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use pgokit_perf::Event;

use crate::attach::{Attached, attach};
use crate::buffers::Buffers;
use crate::bursts::{self, Churn};
use crate::events::{Begin, Events, Purpose};
use crate::launch::launch;
use crate::remote::Remote;
use crate::signals::StandIn;
use crate::stream::{Method, Stream};
use crate::witness::Witness;
use crate::{Error, ErrorKind, Implausible, NoTraces, Options, process, switches};

/// How often events are handed on. Each waits for one more round, until its order is certain.
const ROUND: Duration = Duration::from_millis(50);

/// A recording in progress. Dropping it ends the recording, and leaves the program running.
pub struct Session {
    options: Options,
    pid: u32,
    /// The exit status of a program that the session started.
    ended: Option<Receiver<ExitStatus>>,
    attached: Attached,
    events: Events,
    buffers: Arc<Buffers>,
    no_traces: Option<NoTraces>,
    stopper: Stopper,
    stand_in: Option<StandIn>,
}

/// Ends a recording from another thread.
#[derive(Clone, Debug, Default)]
pub struct Stopper(Arc<AtomicBool>);

impl Stopper {
    /// Ends the recording. A program that the session started is still waited for.
    pub fn stop(&self) {
        self.0.store(true, Relaxed);
    }
}

/// How a recording went.
#[non_exhaustive]
pub struct Outcome {
    /// How the program ended, if the session started it.
    pub status: Option<ExitStatus>,
    /// Where the samples came from.
    pub method: Method,
    /// Why branch records gave way to the timer, if they did.
    pub rejected_branch_records: Option<Implausible>,
    /// Why timer samples have no traces, if some were wanted.
    pub no_traces: Option<NoTraces>,
    _stand_in: Option<StandIn>,
}

impl Outcome {
    /// The program's exit code as a shell reports it: 128 plus the signal, if one killed it.
    pub fn exit_code(&self) -> Option<u8> {
        let status = self.status?;
        let code = status
            .code()
            .or(status.signal().map(|signal| 128 + signal))?;
        Some(code as u8)
    }
}

impl Session {
    /// Starts `command`, and records it with all the threads and processes that it starts.
    pub fn spawn(command: Command, options: &Options) -> Result<Self, Error> {
        let options = &options.within_limit(process::max_sample_rate());
        // The witness is forked first, so that it holds no events open.
        let witness = options.stands_in.then(Witness::start).transpose()?;
        let stand_in = options.stands_in.then(StandIn::install).transpose()?;
        let buffers = Arc::new(Buffers::start(options)?);
        let events = Events::new(options, Begin::AtExec, &buffers)?;
        let (launched, events) = launch(command, events, &buffers, stand_in.as_ref().zip(witness))?;
        Ok(Self {
            options: *options,
            pid: launched.pid,
            ended: Some(launched.ended),
            attached: Attached::default(),
            events,
            buffers,
            // The program may be a launcher that we cannot read, such as `sudo`. So this only asks
            // whether the system call is allowed at all.
            no_traces: why_no_traces(std::process::id(), options),
            stopper: Stopper::default(),
            stand_in,
        })
    }

    /// Records a running process, its descendants, and all that they start. This takes three file
    /// descriptors for each thread and processor, so it raises this process's soft limit on them.
    pub fn attach(pid: u32, options: &Options) -> Result<Self, Error> {
        let options = &options.within_limit(process::max_sample_rate());
        let pid = process::of_thread(pid).ok_or(ErrorKind::NoProcess(pid))?;
        let stopper = Stopper::default();
        let stand_in = options.stands_in.then(StandIn::install).transpose()?;
        if let Some(stand_in) = &stand_in {
            let stopper = stopper.clone();
            stand_in.on_termination(move || stopper.stop())?;
        }
        let buffers = Arc::new(Buffers::start(options)?);
        let mut events = Events::new(options, Begin::AtOnce, &buffers)?;
        let attached = attach(pid, &mut events, &buffers)?;
        Ok(Self {
            options: *options,
            pid,
            ended: None,
            no_traces: why_no_traces(attached.processes[0].threads[0], options),
            attached,
            events,
            buffers,
            stopper,
            stand_in,
        })
    }

    /// The program's process id.
    pub fn pid(&self) -> u32 {
        self.pid
    }

    /// Samples for each second that a thread runs.
    pub fn frequency(&self) -> u32 {
        self.options.sampling_rate()
    }

    /// Where samples come from, unless branch records turn out to make no sense.
    pub fn method(&self) -> Method {
        if self.events.has_branches() {
            Method::BranchRecords
        } else {
            Method::Timer
        }
    }

    /// Why timer samples will have no traces, if some are wanted and that is known already.
    pub fn no_traces(&self) -> Option<NoTraces> {
        self.no_traces
    }

    /// The running descendants that are not recorded, because they belong to another user.
    pub fn forbidden_processes(&self) -> &[u32] {
        &self.attached.forbidden
    }

    /// A way to end the recording early.
    pub fn stopper(&self) -> Stopper {
        self.stopper.clone()
    }

    /// Hands each event to `sink`, until the program ends or the recording is stopped. A program
    /// that the session started has ended when this returns, even with an error.
    pub fn run(mut self, mut sink: impl FnMut(Event<'_>)) -> Result<Outcome, Error> {
        let purposes = std::mem::take(&mut self.events.by_id);
        let mut stream = Stream::new(purposes, self.buffers.schedule.clone(), &self.options);
        sink(Event::Interval(self.options.period()));
        let attached = std::mem::take(&mut self.attached);
        for existing in &attached.processes {
            stream.introduce(existing, &mut sink);
        }
        for backlog in attached.backlogs {
            stream.push(&backlog.records, backlog.traces);
        }
        let recorded = self.record(&mut stream, &mut sink);
        drop(self.events);
        for backlog in self.buffers.take() {
            stream.push(&backlog.records, backlog.traces);
        }
        let finished = stream.finish(sink);
        let late_status = self.ended.and_then(|ended| ended.recv().ok());
        finished?;
        let no_traces = self.no_traces.or(self.buffers.tracer.failure());
        Ok(Outcome {
            status: recorded?.or(late_status),
            method: stream.method,
            rejected_branch_records: stream.rejection,
            no_traces: no_traces.filter(|_| stream.method == Method::Timer),
            _stand_in: self.stand_in,
        })
    }

    /// Gives the program's exit status, if that is what ended the recording.
    fn record(
        &mut self,
        stream: &mut Stream,
        mut sink: impl FnMut(Event<'_>),
    ) -> Result<Option<ExitStatus>, Error> {
        let start = Instant::now();
        let mut round_start = start;
        let mut churn = Churn::default();
        let mut switch_cost = switches::Cost::default();
        let mut burst_wishes = None;
        loop {
            if burst_wishes.is_none() && !stream.is_on_trial() {
                burst_wishes = Some(self.settle(stream.method)?);
            }
            let time_left = self
                .options
                .duration
                .map_or(ROUND, |all| all.saturating_sub(start.elapsed()));
            if time_left.is_zero() || self.stopper.0.load(Relaxed) {
                return Ok(None);
            }
            match &self.ended {
                Some(ended) => match ended.recv_timeout(time_left.min(ROUND)) {
                    Err(RecvTimeoutError::Timeout) => {}
                    status => return Ok(status.ok()),
                },
                None if process::has_ended(self.pid) => return Ok(None),
                None => std::thread::sleep(time_left.min(ROUND)),
            }
            for backlog in self.buffers.take() {
                stream.push(&backlog.records, backlog.traces);
            }
            let activity = std::mem::take(&mut stream.activity);
            let elapsed = std::mem::replace(&mut round_start, Instant::now()).elapsed();
            if let Some(wishes) = &burst_wishes
                && let Some(wish) = churn.update(elapsed, activity.exits, activity.steady_samples)
            {
                _ = wishes.send(wish);
            }
            let run_time = self.options.period() * activity.steady_samples;
            if switch_cost.is_too_high(self.buffers.switch_count(), run_time) {
                self.buffers.tracer.has_switches.store(false, Relaxed);
                self.events.disable(Purpose::Switches);
            }
            stream.end_round(|event| {
                if let Event::Exit { pid } = event {
                    self.buffers.tracer.forget(pid);
                }
                sink(event);
            })?;
        }
    }

    /// Closes the events that `method` does not need, and starts what it does. Gives the way to
    /// ask for bursts.
    fn settle(&mut self, method: Method) -> Result<Sender<bool>, Error> {
        let (wishes, wished) = mpsc::channel();
        let burst_events = self.events.take(Purpose::Burst);
        if method == Method::BranchRecords {
            drop(self.events.take(Purpose::Steady));
            drop(self.events.take(Purpose::Switches));
            return Ok(wishes);
        }
        drop(self.events.take(Purpose::Branches));
        self.buffers
            .tracer
            .is_on
            .store(self.options.traces && self.no_traces.is_none(), Relaxed);
        if !burst_events.is_empty() {
            let schedule = self.buffers.schedule.clone();
            let period = self.options.period();
            let thread = std::thread::Builder::new().name("bursts".into());
            thread.spawn(move || bursts::run(&burst_events, period, &schedule, &wished))?;
        }
        Ok(wishes)
    }
}

fn why_no_traces(thread: u32, options: &Options) -> Option<NoTraces> {
    if !options.traces {
        None
    } else if cfg!(not(target_arch = "x86_64")) {
        Some(NoTraces::Architecture)
    } else {
        Remote { thread }
            .is_forbidden()
            .then_some(NoTraces::Forbidden)
    }
}

impl std::fmt::Display for Session {
    /// How it samples.
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "sampling {} times a second with ", self.frequency())?;
        match (self.method(), self.no_traces) {
            (Method::BranchRecords, _) => f.write_str("branch records"),
            (Method::Timer, Some(why)) => write!(f, "the timer, without traces: {why}"),
            (Method::Timer, None) if self.options.traces => {
                f.write_str("the timer and short traces")
            }
            (Method::Timer, None) => f.write_str("the timer"),
        }
    }
}

impl std::fmt::Debug for Session {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Session")
            .field("pid", &self.pid)
            .finish_non_exhaustive()
    }
}

impl std::fmt::Debug for Outcome {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Outcome")
            .field("status", &self.status)
            .field("method", &self.method)
            .finish_non_exhaustive()
    }
}
