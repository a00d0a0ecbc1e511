//! `--function` and `--no-function`.

use anyhow::Result;
use pgokit_cli::{note, usage_error};
use sample_profile::{Function, Name, Profile};

use crate::pattern::Pattern;

pub(super) struct Filter {
    keep: Option<Rule>,
    drop: Option<Rule>,
}

impl Filter {
    pub(super) fn new(keep: Option<&str>, drop: Option<&str>) -> Result<Self> {
        let compile = |flag, pattern: Option<&str>| {
            pattern
                .filter(|pattern| !pattern.is_empty())
                .map(|pattern| Rule::new(flag, pattern))
                .transpose()
        };
        Ok(Self {
            keep: compile("--function", keep)?,
            drop: compile("--no-function", drop)?,
        })
    }

    pub(super) fn apply(mut self, profile: &mut Profile) {
        if self.keep.is_some() || self.drop.is_some() {
            let before = profile.len();
            profile.retain(|function| {
                self.keep.iter_mut().all(|keep| keep.matches(function))
                    && !self.drop.iter_mut().any(|drop| drop.matches(function))
            });
            note(format_args!(
                "filtered out {} of {before} functions",
                before - profile.len()
            ));
        }
    }
}

struct Rule {
    pattern: Pattern,
    /// A GUID can only be matched by taking the pattern as one exact name.
    guid: u64,
}

impl Rule {
    fn new(flag: &str, text: &str) -> Result<Self> {
        let pattern = Pattern::posix(text).map_err(|error| {
            usage_error(format!("{flag}={text} is not a valid expression: {error}"))
        })?;
        Ok(Self {
            pattern,
            guid: Name::new(text.as_bytes()).guid(),
        })
    }

    fn matches(&mut self, function: Function<'_>) -> bool {
        let names = || function.frames().map(|(name, _)| name);
        names().any(|name| name.as_bytes().is_none() && name.guid() == self.guid)
            || names().any(|name| name.as_bytes().is_some())
                && self.pattern.is_in(&function.context())
    }
}
