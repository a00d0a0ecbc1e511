//! Putting the records of several processors back in order of time.

/// Buffers are drained in rounds. Whatever is older than the newest item of the round before
/// the last cannot be overtaken any more, so only two rounds are ever held.
#[derive(Debug)]
pub struct Rounds<T> {
    waiting: Vec<(u64, T)>,
    newest: u64,
    safe_until: u64,
}

impl<T> Default for Rounds<T> {
    fn default() -> Self {
        Self {
            waiting: Vec::new(),
            newest: 0,
            safe_until: 0,
        }
    }
}

impl<T> Rounds<T> {
    /// Adds an item to this round. One without a time keeps its place.
    pub fn push(&mut self, time: Option<u64>, item: T) {
        let time = time.unwrap_or(self.newest);
        self.newest = self.newest.max(time);
        self.waiting.push((time, item));
    }

    /// Ends a round, and gives the items that are safe now.
    pub fn end_round(&mut self) -> impl Iterator<Item = T> {
        let limit = std::mem::replace(&mut self.safe_until, self.newest);
        self.waiting.sort_by_key(|item| item.0);
        let ready = self.waiting.partition_point(|item| item.0 <= limit);
        self.waiting.drain(..ready).map(|item| item.1)
    }

    /// Says that no more items come, so that the end of this round gives all.
    pub fn close(&mut self) {
        self.safe_until = u64::MAX;
    }
}
