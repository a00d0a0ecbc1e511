//! Who calls whom, and how often, by name.

use super::names::Names;
use crate::error::{Error, ErrorKind};
use crate::index::Index;
use crate::limits::{self, Limits};

/// The numbers of a caller's and a callee's names.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Pair {
    pub(crate) caller: u32,
    pub(crate) callee: u32,
}

/// A call graph whose functions are only names.
#[derive(Debug, Clone, Default)]
pub struct Calls {
    pub(crate) names: Names,
    /// In order of first appearance.
    pub(crate) counts: Vec<(Pair, u64)>,
    /// Into `counts`.
    pub(super) index: Index<u32>,
    total: u64,
    pub(super) limits: Limits,
    /// Whether a local function may be called `name/N` or `name/file/N`, as BOLT does.
    pub(crate) numbers_locals: bool,
}

impl Calls {
    /// No calls yet, and other limits than the default on those to come.
    pub fn with_limits(limits: &Limits) -> Self {
        Self {
            limits: *limits,
            ..Self::default()
        }
    }

    /// Adds `count` calls. Repeated pairs add up, and a count of 0 still makes a pair.
    pub fn add(&mut self, caller: &[u8], callee: &[u8], count: u64) -> Result<(), Error> {
        let mut intern = |name| self.names.intern(name, self.names.hash(name), &self.limits);
        let pair = Pair {
            caller: intern(caller)?,
            callee: intern(callee)?,
        };
        self.add_to_total(count)?;
        let added = self.add_to_pair(pair, self.index.hash(pair), count);
        if added.is_err() {
            self.total -= count;
        }
        added
    }

    /// Each pair with its count, in order of first appearance.
    pub fn pairs(&self) -> impl ExactSizeIterator<Item = (&[u8], &[u8], u64)> {
        let name = |number: u32| self.names.get(number as usize);
        self.counts
            .iter()
            .map(move |&(pair, count)| (name(pair.caller), name(pair.callee), count))
    }

    /// The sum of all counts.
    pub fn total(&self) -> u64 {
        self.total
    }

    pub(super) fn add_to_total(&mut self, count: u64) -> Result<(), Error> {
        let total = self.total.checked_add(count);
        self.total = total.ok_or(ErrorKind::Overflow("the sum of the counts"))?;
        Ok(())
    }

    /// `count` must be in the total already, so that no pair's sum can overflow.
    pub(super) fn add_to_pair(&mut self, pair: Pair, hash: u32, count: u64) -> Result<(), Error> {
        let known = self
            .index
            .candidates(hash)
            .find(|&at| self.counts[at as usize].0 == pair);
        if let Some(at) = known {
            self.counts[at as usize].1 += count;
            return Ok(());
        }
        limits::check(
            self.counts.len() + 1,
            "pairs of caller and callee",
            self.limits.pairs,
        )?;
        self.index.insert(hash, self.counts.len() as u32);
        self.counts.push((pair, count));
        Ok(())
    }
}
