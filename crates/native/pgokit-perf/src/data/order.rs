//! Putting the records of several processors back in order of time.

/// Buffers are drained in rounds. Whatever is older than the newest item of the round before
/// the last cannot be overtaken any more, so only two rounds are ever held.
pub(crate) struct Rounds<T> {
    waiting: Vec<(u64, T)>,
    newest: u64,
    safe_until: u64,
}

impl<T> Rounds<T> {
    pub(crate) fn new() -> Self {
        Self {
            waiting: Vec::new(),
            newest: 0,
            safe_until: 0,
        }
    }

    /// An item without a time keeps its place.
    pub(crate) fn push(&mut self, time: Option<u64>, item: T) {
        let time = time.unwrap_or(self.newest);
        self.newest = self.newest.max(time);
        self.waiting.push((time, item));
    }

    /// Ends a round, and gives the items that are safe now: all of them after the last.
    pub(crate) fn end(&mut self, last: bool) -> impl Iterator<Item = T> {
        let limit = if last { u64::MAX } else { self.safe_until };
        self.safe_until = self.newest;
        self.waiting.sort_by_key(|item| item.0);
        let ready = self.waiting.partition_point(|item| item.0 <= limit);
        self.waiting.drain(..ready).map(|item| item.1)
    }
}
