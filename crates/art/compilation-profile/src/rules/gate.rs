//! Whether rules still fit their code well enough.

use super::compile::Compiled;
use super::outcome::{Outcome, OutcomeCounts};
use super::rule::Rule;
use crate::error::{Error, ErrorKind, Result};
use crate::percent::Percent;

/// Conditions on rules. Only [stale](Outcome::Stale) rules count against them: code that R8
/// inlined, merged or removed is no fault of its rule.
#[derive(Clone, Copy, Debug, Default)]
pub struct Gate {
    is_strict: bool,
    min_match: Option<Percent>,
}

impl Gate {
    /// A gate that refuses only a result that is of no use: there are no rules, there are method
    /// rules and nothing matches, or a shrunk app and its rules do not use the same names.
    pub fn new() -> Self {
        Self::default()
    }

    /// Also refuses any stale rule, an empty profile, and any sign of obfuscation.
    #[must_use]
    pub fn strict(self, is_strict: bool) -> Self {
        Self { is_strict, ..self }
    }

    /// Also refuses an empty profile, and rules of which less than this share is not stale.
    #[must_use]
    pub fn min_match(self, min_match: Option<Percent>) -> Self {
        Self { min_match, ..self }
    }

    /// Judges a compiled profile.
    pub fn check(&self, compiled: &Compiled<'_>) -> Result<()> {
        let app = compiled.app;
        // Short names alone may be a matter of taste.
        let is_surely_shrunk = app.is_shrunk() || app.mapping().is_some();
        if let Some(sign) = compiled.obfuscation
            && (is_surely_shrunk || self.is_strict)
        {
            return Err(Error::new(ErrorKind::Obfuscated, sign.to_string()));
        }
        self.check_outcomes(&compiled.outcomes)?;
        let has_conditions = self.is_strict || self.min_match.is_some();
        if compiled.profile.is_empty()
            && (has_conditions || compiled.rules.all().iter().any(Rule::is_for_methods))
        {
            return Err(Error::new(
                ErrorKind::NoMatch,
                "no rule matches anything in the app",
            ));
        }
        Ok(())
    }

    /// Judges what [`match_library`](super::Rules::match_library) found. At least one rule must match.
    pub fn check_library(&self, outcomes: &[Outcome<'_>]) -> Result<()> {
        self.check_outcomes(outcomes)?;
        if OutcomeCounts::of(outcomes).matched == 0 {
            return Err(Error::new(
                ErrorKind::NoMatch,
                "no rule matches anything in the library",
            ));
        }
        Ok(())
    }

    fn check_outcomes(&self, outcomes: &[Outcome<'_>]) -> Result<()> {
        let refuse = |reason: String| Err(Error::new(ErrorKind::NoMatch, reason));
        let counts = OutcomeCounts::of(outcomes);
        let total = counts.total();
        let stale = counts.stale;
        if total == 0 {
            return refuse("there are no rules".to_owned());
        }
        if let Some(share) = self.min_match {
            let allowed = total as u64 - share.of(total as u64);
            if stale as u64 > allowed {
                return refuse(format!(
                    "stale rules: {stale} of {total}, where at most {allowed} may be"
                ));
            }
        }
        if self.is_strict && stale > 0 {
            return refuse(format!(
                "stale rules: {stale} of {total}, where none may be"
            ));
        }
        Ok(())
    }
}
