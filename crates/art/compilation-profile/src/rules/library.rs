//! Checking a library's rules against its own code.

use dex_index::Library;

use super::explain::names_desugared_code;
use super::outcome::Outcome;
use super::patterns::Patterns;
use super::set::Rules;
use crate::error::Result;

impl Rules {
    /// What each rule, in order, matches among the class files of a library. One for code that only
    /// desugaring makes is [`Outcome::Removed`], and one for another library's code is stale.
    pub fn match_library(&self, library: &Library) -> Result<Vec<Outcome<'static>>> {
        let patterns = Patterns::new(self.rules.iter())?;
        let mut matches = vec![0; patterns.len()];
        let mut search = patterns.search();
        for class in library.classes() {
            for &id in search.class(class.descriptor()) {
                matches[id] += 1;
            }
            for method in class.methods() {
                for id in search.method(&method) {
                    matches[id] += 1;
                }
            }
        }
        let outcomes =
            self.rules
                .iter()
                .map(|rule| match patterns.id(rule).map_or(0, |id| matches[id]) {
                    0 if names_desugared_code(rule) => Outcome::Removed,
                    0 => Outcome::Stale,
                    count => Outcome::Matched(count),
                });
        Ok(outcomes.collect())
    }
}
