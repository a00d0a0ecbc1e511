//! Work on a slice whose items differ widely in cost.

use std::sync::{Mutex, PoisonError};

/// Runs `work` on every item, in place, until one fails. Of several errors the earliest item's is
/// returned, so the outcome does not depend on the number of threads.
///
/// Threads take one item at a time, and each has an `S` of its own for buffers.
pub fn try_for_each<T: Send, S: Default, E: Send>(
    items: &mut [T],
    work: impl Fn(&mut S, &mut T) -> Result<(), E> + Sync,
) -> Result<(), E> {
    let workers = crate::pool::threads().min(items.len());
    // `None` once an item has failed.
    let queue = Mutex::new(Some(items.iter_mut().enumerate()));
    let lock_queue = || queue.lock().unwrap_or_else(PoisonError::into_inner);
    let failures = crate::pool::map(vec![(); workers], |()| {
        let mut buffers = S::default();
        loop {
            let (index, item) = lock_queue().as_mut()?.next()?;
            if let Err(error) = work(&mut buffers, item) {
                *lock_queue() = None;
                return Some((index, error));
            }
        }
    });
    match failures
        .into_iter()
        .flatten()
        .min_by_key(|(index, _)| *index)
    {
        Some((_, error)) => Err(error),
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_earliest_failure_is_returned() {
        let mut items: Vec<u32> = (0..1000).collect();
        let outcome = super::try_for_each(&mut items, |(): &mut (), item| {
            *item += 1;
            if *item > 500 { Err(*item) } else { Ok(()) }
        });
        assert_eq!(outcome, Err(501));
        assert_eq!(items[499], 500);
    }
}
