//! Baseline profile rules, in the dialect of profgen and the Android Gradle plugin.
//!
//! ```text
//! HSPLcom/app/Cart;->add(I)V          a method, with the flags hot, start-up and post-start-up
//! Lcom/app/Cart;                      a class
//! HPLcom/app/ui/**->**(**)**          ? is one character and * any run, short of / and ;   ** is any run
//! ```

mod compile;
mod glob;
mod matcher;
mod nearest;
mod parse;
mod write;

use std::io::{Read, Seek};

use dex_index::Archive;
use pgokit_parse::text;

pub use compile::{Compiled, Obfuscation};
pub use nearest::NearestMiss;
pub use write::{Written, write};

use crate::error::Result;
use crate::{Error, Flags, limits};

/// Where a library keeps its rules.
const IN_AAR: &str = "baseline-prof.txt";

/// One line of a rule file.
#[derive(Clone, Debug)]
pub struct Rule {
    source: usize,
    line: u64,
    flags: Flags,
    pattern: Box<str>,
    has_caches: bool,
}

impl Rule {
    /// Which file it is from: 0 for the first that was added, and so on.
    pub fn source(&self) -> usize {
        self.source
    }

    /// Its line, counting from 1.
    pub fn line(&self) -> u64 {
        self.line
    }

    /// The flags that it gives. A class rule has none.
    pub fn flags(&self) -> Flags {
        self.flags
    }

    /// The rule without flags and inline caches.
    pub fn pattern(&self) -> &str {
        &self.pattern
    }

    /// Whether it ended in `+` and inline caches, which compiling leaves out.
    pub fn has_inline_caches(&self) -> bool {
        self.has_caches
    }
}

impl std::fmt::Display for Rule {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}{}", self.flags.letters(), self.pattern)
    }
}

/// The class of a pattern, and the `name(parameters)result` of a method.
fn split(pattern: &str) -> (&str, Option<&str>) {
    pattern
        .split_once("->")
        .map_or((pattern, None), |(class, member)| (class, Some(member)))
}

/// The rules of some files, in order.
#[derive(Clone, Debug, Default)]
pub struct Rules {
    rules: Vec<Rule>,
    sources: usize,
}

impl Rules {
    /// No rules.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a text file of rules. On an error, which has the line, none of it is added.
    pub fn add_text(&mut self, reader: impl Read) -> Result<()> {
        let mut blocks = text::LineBlocks::new(text::decode(reader), 1 << 16, limits::LINE_BYTES);
        let (mut rules, mut line, mut size) = (Vec::new(), 0, 0);
        while let Some(block) = blocks
            .next_block()
            .map_err(|error| Error::from(error).on_line(line + 1))?
        {
            size += block.len();
            if size > limits::RULE_FILE_BYTES {
                return Err(Error::limit(format!(
                    "the rules are over the limit of {} bytes",
                    limits::RULE_FILE_BYTES
                )));
            }
            for text in String::from_utf8_lossy(block)
                .lines()
                .flat_map(|line| line.split('\r'))
            {
                line += 1;
                if let Some(rule) = parse::rule(text).map_err(|error| error.on_line(line))? {
                    rules.push(Rule {
                        source: self.sources,
                        line,
                        ..rule
                    });
                }
                if rules.len() > limits::RULES {
                    return Err(Error::limit(format!(
                        "more than the limit of {} rules in one file",
                        limits::RULES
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
        let found = archive.contains(IN_AAR);
        let limit = usize::try_from(archive.size())
            .unwrap_or(usize::MAX)
            .saturating_mul(limits::RULE_EXPANSION);
        let text = if found {
            archive.read(IN_AAR, limit.min(limits::RULE_FILE_BYTES))?
        } else {
            Vec::new()
        };
        self.add_text(text.as_slice())
            .map_err(|error| error.within(IN_AAR))?;
        Ok(found)
    }

    /// Every rule.
    pub fn all(&self) -> &[Rule] {
        &self.rules
    }
}
