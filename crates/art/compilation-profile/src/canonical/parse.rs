//! Reading the lines of a canonical dump, in any order and one at a time.

use std::str::FromStr;

use crate::error::Result;
use crate::{DexId, Error, ErrorKind, Fingerprint, Flags, InlineCache, Profile, Type, Version};

/// Adds lines of a dump to a profile as they arrive. `method`, `inline`, `class` and `classdef`
/// lines belong to the `dex` line before them.
#[derive(Debug, Default)]
pub struct Parser {
    line: u64,
    /// The distinct `dex` lines since the last `profile` line, which `D:T` types count.
    listed: indexmap::IndexMap<Vec<u8>, DexId>,
    current: Option<usize>,
    /// Caches that refer to a dex whose line is yet to come, by that dex's position.
    waiting: std::collections::BTreeMap<usize, Vec<Cache>>,
    version: Option<Version>,
    in_metadata: bool,
}

#[derive(Debug)]
struct Cache {
    dex: usize,
    method: u16,
    pc: u16,
    types: Vec<Named>,
}

#[derive(Debug)]
enum Named {
    Index(Option<usize>, u16),
    Descriptor(Vec<u8>),
}

fn number<T: FromStr>(word: &str, what: &str) -> Result<T> {
    word.parse().map_err(|_| expected(what, word))
}

fn expected(what: &str, found: &str) -> Error {
    let found: String = found.chars().take(60).collect();
    Error::malformed(format!("expected {what}, found `{}`", found.escape_debug()))
}

fn field<'a>(word: &'a str, name: &str) -> Result<&'a str> {
    let value = word
        .split_once('=')
        .filter(|(found, _)| found.eq_ignore_ascii_case(name));
    value
        .map(|(_, value)| value)
        .ok_or_else(|| expected(&format!("`{name}=`"), word))
}

fn unescape(word: &str) -> Result<Vec<u8>> {
    let mut pieces = word.split('\\');
    let mut bytes = pieces.next().unwrap_or_default().as_bytes().to_vec();
    for piece in pieces {
        let escape = piece
            .strip_prefix('x')
            .and_then(|rest| rest.split_at_checked(2));
        let escape =
            escape.and_then(|(digits, rest)| Some((u8::from_str_radix(digits, 16).ok()?, rest)));
        let (byte, rest) = escape.ok_or_else(|| expected("`\\xNN` after a backslash", word))?;
        bytes.push(byte);
        bytes.extend(rest.bytes());
    }
    Ok(bytes)
}

fn named(word: &str) -> Result<Named> {
    match word.split_once(':') {
        Some((place, index)) => Ok(Named::Index(
            Some(number(place, "a dex position")?),
            number(index, "a type index")?,
        )),
        None if word.starts_with(|c: char| c.is_ascii_digit()) => Ok(Named::Index(
            None,
            number(word, "a type index up to 65535")?,
        )),
        None => unescape(word).map(Named::Descriptor),
    }
}

impl Parser {
    /// A parser at the first line.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds the next line to `profile`, and returns whether it gave a method or a class. Blank lines
    /// and `#` comments are passed over, and so is the dump of metadata.
    ///
    /// A profile without a version gets that of the `profile` line, or else the newest app version
    /// that the first `dex` line has the counts for.
    ///
    /// # Errors
    /// A bad line adds nothing, and parsing may go on. After
    /// [`DexMismatch`](ErrorKind::DexMismatch) the new dex is the current one, so a caller that wants
    /// it can drop the old entry and continue.
    pub fn line(&mut self, line: &[u8], profile: &mut Profile) -> Result<bool> {
        self.line += 1;
        let text = String::from_utf8_lossy(line);
        let mut words = text.split_ascii_whitespace();
        let keyword = words.next().unwrap_or("#").to_ascii_lowercase();
        self.apply(&keyword, &words.collect::<Vec<_>>(), profile)
            .map_err(|error| error.on_line(self.line))
    }

    /// The key of the dex that the next lines belong to.
    pub fn current_key(&self) -> Option<&[u8]> {
        self.current.map(|at| self.listed[at].key())
    }

    /// Fails if a cache still waits for the dex that it refers to.
    pub fn finish(self) -> Result<()> {
        match self.waiting.first_key_value() {
            Some((place, _)) => Err(Error::malformed(format!(
                "an inline cache refers to dex {place}, which was never listed"
            ))),
            None => Ok(()),
        }
    }

    fn apply(&mut self, keyword: &str, words: &[&str], profile: &mut Profile) -> Result<bool> {
        match (keyword, words) {
            _ if keyword.starts_with('#') => {}
            ("profile", [version]) => {
                let version = (*version != "empty").then(|| version.parse()).transpose()?;
                let earlier = std::mem::replace(
                    self,
                    Self {
                        line: self.line,
                        version,
                        ..Self::default()
                    },
                );
                earlier.finish()?;
            }
            ("metadata", [_]) => self.in_metadata = true,
            _ if self.in_metadata => {}
            ("dex", _) => self.dex(words, profile)?,
            ("method", [method, letters, boot @ ..]) if boot.len() < 2 => {
                let flags =
                    Flags::from_letters(letters.trim_matches('-').to_ascii_uppercase().as_str());
                let mut flags =
                    flags.ok_or_else(|| expected("the letters H, S and P, or `-`", letters))?;
                for word in boot {
                    let bits = u16::from_str_radix(field(word, "boot")?, 16);
                    flags |= Flags::from_bits(bits.map_err(|_| expected("four hex digits", word))?);
                }
                profile.add_method(
                    &self.listed[self.current()?],
                    number(method, "a method index")?,
                    flags,
                )?;
                return Ok(true);
            }
            ("class", [class]) => {
                let class = named(class)?;
                let current = self.current()?;
                profile.add_class(&self.listed[current], self.resolve(current, &class))?;
                return Ok(true);
            }
            ("classdef", [index]) => {
                profile.add_class_def(
                    &self.listed[self.current()?],
                    number(index, "an index up to 65535")?,
                )?;
                return Ok(true);
            }
            ("inline", [method, pc, state, types @ ..]) => {
                let (dex, method, pc) = (
                    self.current()?,
                    number(method, "a method index up to 65535")?,
                    number(pc, "a dex pc")?,
                );
                match (state.to_ascii_lowercase().as_str(), types) {
                    ("missing", []) => profile.add_inline_cache(
                        &self.listed[dex],
                        method,
                        pc,
                        &InlineCache::Missing,
                    )?,
                    ("megamorphic", []) => profile.add_inline_cache(
                        &self.listed[dex],
                        method,
                        pc,
                        &InlineCache::Megamorphic,
                    )?,
                    ("types", _) => {
                        let types = types
                            .iter()
                            .map(|word| named(word))
                            .collect::<Result<_>>()?;
                        self.add_cache(
                            Cache {
                                dex,
                                method,
                                pc,
                                types,
                            },
                            profile,
                        )?;
                    }
                    _ => return Err(expected("`types`, `missing` or `megamorphic`", state)),
                }
            }
            ("method", _) => return Err(Error::malformed("expected `method INDEX FLAGS`")),
            ("class" | "classdef", _) => {
                return Err(Error::malformed(format!("expected `{keyword} INDEX`")));
            }
            _ => {
                return Err(expected(
                    "a `dex`, `method`, `inline` or `class` line",
                    keyword,
                ));
            }
        }
        Ok(false)
    }

    fn current(&self) -> Result<usize> {
        self.current
            .ok_or_else(|| Error::malformed("no valid `dex` line comes before this one"))
    }

    fn dex(&mut self, words: &[&str], profile: &mut Profile) -> Result<()> {
        self.current = None;
        let [key, checksum, types, methods] = words else {
            return Err(Error::malformed(
                "expected `dex KEY checksum=HEX types=N methods=N`",
            ));
        };
        let count = |word, name| match field(word, name)? {
            "-" => Ok(None),
            digits => number(digits, "a count or `-`").map(Some),
        };
        let digits = field(checksum, "checksum")?.trim_start_matches("0x");
        let checksum =
            u32::from_str_radix(digits, 16).map_err(|_| expected("a checksum in hex", checksum))?;
        let fingerprint = Fingerprint {
            checksum,
            type_ids: count(types, "types")?,
            method_ids: count(methods, "methods")?,
        };
        let dex = DexId {
            key: unescape(key)?,
            fingerprint,
        };
        let guess = match (fingerprint.type_ids, fingerprint.method_ids) {
            (Some(_), _) => Version::V015,
            (None, Some(_)) => Version::V010,
            (None, None) => Version::V005,
        };
        profile.version.get_or_insert(self.version.unwrap_or(guess));
        let added = profile.add_dex(&dex);
        if added
            .as_ref()
            .err()
            .is_none_or(|error| error.kind() == ErrorKind::DexMismatch)
        {
            self.current = Some(self.listed.insert_full(dex.key.clone(), dex).0);
        }
        added?;
        let ready = self
            .waiting
            .remove(&(self.listed.len() - 1))
            .unwrap_or_default();
        ready
            .into_iter()
            .try_for_each(|cache| self.add_cache(cache, profile))
    }

    /// What `kind` means in a line of the dex at position `dex`.
    fn resolve<'a>(&'a self, dex: usize, kind: &'a Named) -> Type<'a> {
        match *kind {
            Named::Descriptor(ref text) => Type::Descriptor(text),
            Named::Index(Some(place), index) if place != dex => Type::Foreign(
                self.listed.get_index(place).map_or(&[][..], |(key, _)| key),
                index,
            ),
            Named::Index(_, index) => Type::Index(index),
        }
    }

    fn add_cache(&mut self, cache: Cache, profile: &mut Profile) -> Result<()> {
        let places = || {
            cache.types.iter().filter_map(|kind| {
                if let Named::Index(place, _) = kind {
                    *place
                } else {
                    None
                }
            })
        };
        if let Some(last) = places().max().filter(|&last| last >= self.listed.len()) {
            self.waiting.entry(last).or_default().push(cache);
            return Ok(());
        }
        // The caller may have taken the profile away since these were listed.
        places().try_for_each(|place| profile.add_dex(&self.listed[place]))?;
        let types = cache
            .types
            .iter()
            .map(|kind| self.resolve(cache.dex, kind))
            .collect();
        profile.add_inline_cache(
            &self.listed[cache.dex],
            cache.method,
            cache.pc,
            &InlineCache::Types(types),
        )
    }
}
