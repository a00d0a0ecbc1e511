//! The few ways in which this crate uses threads. None lets their number change a result.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

#[cfg(feature = "parallel")]
use rayon::prelude::*;

/// The in-order stage of a pipeline is serial, so more workers than this only wait.
const MAX_WORKERS: usize = 16;

fn workers() -> usize {
    #[cfg(feature = "parallel")]
    let threads = rayon::current_num_threads();
    #[cfg(not(feature = "parallel"))]
    let threads = 1;
    threads.min(MAX_WORKERS)
}

/// Locks `mutex`. Poison is passed over, since the panic behind it reaches the caller anyway.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn sort_by<T: Send>(items: &mut [T], compare: impl Fn(&T, &T) -> Ordering + Sync) {
    #[cfg(feature = "parallel")]
    items.par_sort_unstable_by(compare);
    #[cfg(not(feature = "parallel"))]
    items.sort_unstable_by(compare);
}

/// What `work` makes of each of `items`, in order.
pub(crate) fn map<T: Send, U: Send>(items: Vec<T>, work: impl Fn(T) -> U + Sync + Send) -> Vec<U> {
    #[cfg(feature = "parallel")]
    let items = items.into_par_iter();
    #[cfg(not(feature = "parallel"))]
    let items = items.into_iter();
    items.map(work).collect()
}

struct Queue<T, E> {
    /// Results that wait for earlier ones.
    ready: BTreeMap<usize, T>,
    /// The number of the result that is consumed next.
    next: usize,
    stopped: bool,
    failure: Option<E>,
}

/// Stops a pipeline when one of its workers panics, so that the others do not wait for ever.
struct StopOnPanic<'a, T, E>(&'a Mutex<Queue<T, E>>, &'a Condvar);

impl<T, E> Drop for StopOnPanic<'_, T, E> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            lock(self.0).stopped = true;
            self.1.notify_all();
        }
    }
}

/// Takes jobs from `source` one at a time, runs `work` on several at once, and hands the results
/// to `sink` in the jobs' order, until the source ends or the sink fails.
///
/// Each worker has an `S` of its own for buffers. Only a few results wait at any time.
pub(crate) fn pipeline<S: Default, J, T: Send, E: Send>(
    source: impl FnMut(&mut S) -> Option<J> + Send,
    work: impl Fn(&mut S, J) -> T + Sync,
    sink: impl FnMut(T) -> Result<(), E> + Send,
) -> Result<(), E> {
    let workers = workers();
    let (source, sink) = (Mutex::new((source, 0)), Mutex::new(sink));
    let queue = Mutex::new(Queue {
        ready: BTreeMap::new(),
        next: 0,
        stopped: false,
        failure: None,
    });
    let room = Condvar::new();
    let worker = |after_first: &dyn Fn()| {
        let _guard = StopOnPanic(&queue, &room);
        let mut state = S::default();
        loop {
            let is_full =
                |queue: &mut Queue<T, E>| !queue.stopped && queue.ready.len() >= 2 * workers;
            if room
                .wait_while(lock(&queue), is_full)
                .unwrap_or_else(PoisonError::into_inner)
                .stopped
            {
                return;
            }
            let (job, number) = {
                let (source, taken) = &mut *lock(&source);
                let Some(job) = source(&mut state) else {
                    return;
                };
                *taken += 1;
                (job, *taken - 1)
            };
            if number == 0 {
                after_first();
            }
            let result = work(&mut state, job);
            let mut waiting = lock(&queue);
            waiting.ready.insert(number, result);
            // `next` moves on only after the sink is done, so one worker at a time gets in here.
            while let (false, next) = (waiting.stopped, waiting.next)
                && let Some(result) = waiting.ready.remove(&next)
            {
                drop(waiting);
                let failure = lock(&sink)(result).err();
                waiting = lock(&queue);
                waiting.next += 1;
                waiting.stopped |= failure.is_some();
                waiting.failure = failure;
                room.notify_all();
            }
        }
    };
    std::thread::scope(|scope| {
        // The first job stays on this thread, which can then reuse the memory that it frees.
        worker(&|| {
            for _ in 1..workers {
                // With fewer threads the work is only slower.
                let _ = std::thread::Builder::new().spawn_scoped(scope, move || worker(&|| {}));
            }
        });
    });
    lock(&queue).failure.take().map_or(Ok(()), Err)
}

/// Spare buffers, kept so that their pages are touched only once.
#[derive(Default)]
pub(crate) struct Pool<T>(Mutex<Vec<T>>);

impl<T: Default> Pool<T> {
    pub(crate) fn take(&self) -> T {
        lock(&self.0).pop().unwrap_or_default()
    }

    pub(crate) fn give(&self, spare: T) {
        lock(&self.0).push(spare);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_arrive_in_order_until_the_sink_fails() {
        let (mut jobs, mut seen) = (0.., Vec::new());
        let work = |(): &mut (), job: u64| {
            (0..job % 7).for_each(|_| std::thread::yield_now());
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
