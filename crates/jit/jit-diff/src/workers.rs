//! A work queue whose outcome does not depend on the number of threads.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use crate::{Error, Progress};

/// A thread's read buffers, one for each side.
pub(crate) type Buffers = [Vec<u8>; 2];

/// Runs `work` on every item, in place. Of several errors the earliest item's is returned.
pub(crate) fn for_each<T: Send>(
    items: &mut [T],
    threads: usize,
    progress: Progress<'_>,
    work: impl Fn(&mut T, &mut Buffers) -> Result<(), Error> + Sync,
) -> Result<(), Error> {
    let total = items.len();
    let threads = match threads {
        0 => std::thread::available_parallelism().map_or(1, usize::from),
        threads => threads,
    };
    let queue = Mutex::new(items.iter_mut().enumerate());
    let (failed, done) = (AtomicBool::new(false), AtomicUsize::new(0));
    let worker = || {
        let mut buffers = Buffers::default();
        while !failed.load(Relaxed) {
            let (index, item) = queue
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .next()?;
            if let Err(error) = work(item, &mut buffers) {
                failed.store(true, Relaxed);
                return Some((index, error));
            }
            progress(done.fetch_add(1, Relaxed) + 1, total);
        }
        None
    };
    std::thread::scope(|scope| {
        // If the system grants fewer threads, the others take their share.
        let spawn = |_| std::thread::Builder::new().spawn_scoped(scope, worker).ok();
        let others: Vec<_> = (1..threads.min(total)).map_while(spawn).collect();
        let own = worker();
        let theirs = others.into_iter().filter_map(|thread| {
            thread
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        });
        theirs
            .chain(own)
            .min_by_key(|(index, _)| *index)
            .map_or(Ok(()), |(_, error)| Err(error))
    })
}
