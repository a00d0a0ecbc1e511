//! The rules of some files.

use std::collections::BTreeMap;
use std::io::{self, Read, Seek, Write};

use dex_index::Archive;
use foldhash::HashMap;
use pgokit_parse::text;

use super::parse::{self, Dialect};
use super::rule::Rule;
use crate::error::{Error, Result};
use crate::limits::{Limits, ReadOptions};
use crate::model::flags::Flags;
use crate::percent::Percent;

/// Where a library keeps its rules.
const IN_AAR: &str = "baseline-prof.txt";

/// The rules of some files, in order.
#[derive(Clone, Debug, Default)]
pub struct Rules {
    pub(super) rules: Vec<Rule>,
    pub(super) sources: usize,
    limits: Limits,
}

impl Rules {
    /// No rules.
    pub fn new() -> Self {
        Self::default()
    }

    /// No rules, and these options for the files to come.
    pub fn with_options(options: &ReadOptions) -> Self {
        Self {
            limits: options.limits,
            ..Self::default()
        }
    }

    /// Adds a text file of rules. On an error, which has the line, none of it is added.
    pub fn add_text(&mut self, reader: impl Read) -> Result<()> {
        self.add(reader, Dialect::Baseline)
    }

    /// Adds a `startup-prof.txt`. It has the same lines, but a method needs no flags.
    pub fn add_startup_text(&mut self, reader: impl Read) -> Result<()> {
        self.add(reader, Dialect::Startup)
    }

    fn add(&mut self, reader: impl Read, dialect: Dialect) -> Result<()> {
        let limits = &self.limits;
        let mut blocks = text::LineBlocks::new(text::decode(reader), 1 << 16, limits.line_bytes);
        let mut rules = Vec::new();
        let mut line = 0;
        let mut size = 0;
        while let Some(block) = blocks
            .next_block()
            .map_err(|error| Error::from(error).at_line(line + 1))?
        {
            size += block.len();
            if size > limits.rule_file_bytes {
                return Err(Error::limit(format!(
                    "the rules are over the limit of {} bytes",
                    limits.rule_file_bytes
                )));
            }
            for text in String::from_utf8_lossy(block)
                .lines()
                .flat_map(|line| line.split('\r'))
            {
                line += 1;
                if let Some(rule) =
                    parse::rule(text, dialect, limits).map_err(|error| error.at_line(line))?
                {
                    rules.push(Rule {
                        source: self.sources,
                        line,
                        ..rule
                    });
                }
                if rules.len() > limits.rules {
                    return Err(Error::limit(format!(
                        "more than the limit of {} rules in one file",
                        limits.rules
                    )));
                }
            }
        }
        self.rules.extend(rules);
        self.sources += 1;
        Ok(())
    }

    /// Adds the rules that a library ships, and returns whether it has any. It counts as a source
    /// either way.
    pub fn add_aar(&mut self, reader: impl Read + Seek) -> Result<bool> {
        let mut archive = Archive::new(reader)?;
        if !archive.contains(IN_AAR) {
            self.sources += 1;
            return Ok(false);
        }
        let limit = archive
            .size()
            .saturating_mul(self.limits.rule_inflation_ratio);
        let text = archive.read(IN_AAR, limit.min(self.limits.rule_file_bytes))?;
        self.add_text(text.as_slice())
            .map_err(|error| error.within(IN_AAR))?;
        Ok(true)
    }

    /// Every rule.
    pub fn all(&self) -> &[Rule] {
        &self.rules
    }

    /// Each distinct pattern with all its flags, sorted.
    pub fn united(&self) -> BTreeMap<&str, Flags> {
        let mut united: BTreeMap<&str, Flags> = BTreeMap::new();
        for rule in &self.rules {
            *united.entry(&rule.pattern).or_default() |= rule.flags;
        }
        united
    }

    /// Drops the patterns that less than `share` of the files have.
    pub fn retain_common(&mut self, share: Percent) {
        // The last file that has each pattern, and how many do. Rules are in the order of files.
        let mut seen: HashMap<Box<str>, (usize, u64)> = HashMap::default();
        for rule in &self.rules {
            let (last_source, files) = seen.entry(rule.pattern.clone()).or_insert((rule.source, 1));
            *files += u64::from(*last_source != rule.source);
            *last_source = rule.source;
        }
        let threshold = share.of(self.sources as u64);
        self.rules.retain(|rule| seen[&rule.pattern].1 >= threshold);
    }

    /// Writes the [`united`](Self::united) rules, without inline caches.
    ///
    /// # Errors
    /// Besides those of `out`, fails if the file would be over the default limits of reading.
    pub fn write(&self, mut out: impl Write) -> io::Result<()> {
        let united = self.united();
        let limits = Limits::default();
        let size: usize = united
            .iter()
            .map(|(pattern, flags)| flags.letters().len() + pattern.len() + 1)
            .sum();
        if united.len() > limits.rules || size > limits.rule_file_bytes {
            return Err(io::Error::other(format!(
                "a rule file has a limit of {} rules and {} bytes",
                limits.rules, limits.rule_file_bytes
            )));
        }
        for (pattern, flags) in united {
            writeln!(out, "{}{pattern}", flags.letters())?;
        }
        Ok(())
    }
}
