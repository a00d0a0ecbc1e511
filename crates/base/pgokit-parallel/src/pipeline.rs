//! A source, a parallel stage and a sink that sees the results in order.

use std::collections::BTreeMap;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

/// The source and the sink are serial, so more workers than this only wait.
const MAX_WORKERS: usize = 32;

/// Takes jobs from `source` one at a time, runs `work` on several at once, and hands the results
/// to `sink` in the jobs' order, until the source ends or the sink fails.
///
/// Each worker has an `S` of its own for buffers. Only a few results wait at any time, so memory
/// does not grow with the number of jobs.
pub fn pipeline<S: Default, J, T: Send, E: Send>(
    source: impl FnMut(&mut S) -> Option<J> + Send,
    work: impl Fn(&mut S, J) -> T + Sync,
    sink: impl FnMut(T) -> Result<(), E> + Send,
) -> Result<(), E> {
    let workers = crate::pool::threads().min(MAX_WORKERS);
    let source = Mutex::new(NumberedSource { source, taken: 0 });
    let sink = Mutex::new(sink);
    let queue = Queue::new(2 * workers);

    let run_worker = |on_first_job: &dyn Fn()| {
        let _stop_on_panic = StopOnPanic(&queue);
        let mut buffers = S::default();
        while queue.wait_for_room() {
            let Some((number, job)) = lock(&source).next(&mut buffers) else {
                return;
            };
            if number == 0 {
                on_first_job();
            }
            let result = work(&mut buffers, job);
            queue.deliver(number, result, |result| lock(&sink)(result));
        }
    };
    // Workers block while they wait for room. On rayon's own threads that could deadlock: a worker
    // that waits inside `work` may steal another worker, which then waits for the first one's result.
    std::thread::scope(|scope| {
        // The first job stays on this thread, which can then reuse the memory that it frees.
        run_worker(&|| {
            for _ in 1..workers {
                // If the system grants fewer threads, the work is only slower.
                let _ = std::thread::Builder::new().spawn_scoped(scope, move || run_worker(&|| {}));
            }
        });
    });
    match lock(&queue.state).failure.take() {
        Some(failure) => Err(failure),
        None => Ok(()),
    }
}

/// Poison is ignored, since the panic behind it reaches the caller anyway.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

struct NumberedSource<F> {
    source: F,
    taken: usize,
}

impl<F> NumberedSource<F> {
    fn next<S, J>(&mut self, buffers: &mut S) -> Option<(usize, J)>
    where
        F: FnMut(&mut S) -> Option<J>,
    {
        let job = (self.source)(buffers)?;
        self.taken += 1;
        Some((self.taken - 1, job))
    }
}

/// Results that wait for earlier ones.
struct Queue<T, E> {
    state: Mutex<QueueState<T, E>>,
    has_room: Condvar,
    capacity: usize,
}

struct QueueState<T, E> {
    ready: BTreeMap<usize, T>,
    /// The number of the result that the sink takes next.
    next: usize,
    stopped: bool,
    failure: Option<E>,
}

impl<T, E> Queue<T, E> {
    fn new(capacity: usize) -> Self {
        Self {
            state: Mutex::new(QueueState {
                ready: BTreeMap::new(),
                next: 0,
                stopped: false,
                failure: None,
            }),
            has_room: Condvar::new(),
            capacity,
        }
    }

    /// Waits until another job may start. Gives false if the pipeline has stopped.
    fn wait_for_room(&self) -> bool {
        let state = self
            .has_room
            .wait_while(lock(&self.state), |state| {
                !state.stopped && state.ready.len() >= self.capacity
            })
            .unwrap_or_else(PoisonError::into_inner);
        !state.stopped
    }

    /// Queues a result, and passes on all that are now next in line.
    fn deliver(&self, number: usize, result: T, sink: impl Fn(T) -> Result<(), E>) {
        let mut state = lock(&self.state);
        state.ready.insert(number, result);
        while !state.stopped {
            // `next` advances only when the sink returns, so one worker at a time gets past this.
            let next = state.next;
            let Some(result) = state.ready.remove(&next) else {
                break;
            };
            drop(state);
            let outcome = sink(result);
            state = lock(&self.state);
            state.next += 1;
            if let Err(failure) = outcome {
                state.stopped = true;
                state.failure = Some(failure);
            }
            self.has_room.notify_all();
        }
    }
}

/// Stops the pipeline when one of its workers panics, so that the others do not wait for ever.
struct StopOnPanic<'a, T, E>(&'a Queue<T, E>);

impl<T, E> Drop for StopOnPanic<'_, T, E> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            lock(&self.0.state).stopped = true;
            self.0.has_room.notify_all();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_arrive_in_order_until_the_sink_fails() {
        let mut jobs = 0..;
        let mut seen = Vec::new();
        let work = |(): &mut (), job: u64| {
            for _ in 0..job % 7 {
                std::thread::yield_now();
            }
            job
        };
        let result = pipeline(
            |()| jobs.next(),
            work,
            |job| {
                seen.push(job);
                if job == 500 { Err("enough") } else { Ok(()) }
            },
        );
        assert_eq!(result, Err("enough"));
        assert_eq!(seen, (0..=500).collect::<Vec<_>>());
    }
}
