//! Reading the lines of a canonical dump, in any order and one at a time.

use std::collections::BTreeMap;
use std::str::FromStr;

use indexmap::IndexMap;

use crate::error::{Error, ErrorKind, Result};
use crate::model::cache::{InlineCache, Type};
use crate::model::flags::Flags;
use crate::model::identity::{DexId, Fingerprint};
use crate::model::profile::Profile;
use crate::version::Version;

/// Builds a profile from the lines of a dump as they arrive. `method`, `inline`, `class`,
/// `nopreload` and `classdef` lines belong to the `dex` line before them.
#[derive(Debug, Default)]
pub struct Parser {
    line: u64,
    /// `None` until the version is known.
    profile: Option<Profile>,
    dump: Dump,
}

/// What is known of one dump, from its `profile` line on.
#[derive(Debug, Default)]
struct Dump {
    version: Option<Version>,
    /// The distinct `dex` lines, which `DEX:TYPE` counts.
    listed: IndexMap<Vec<u8>, DexId>,
    current: Option<usize>,
    /// Caches that refer to a dex whose line is yet to come, by that dex's position.
    waiting: BTreeMap<usize, Vec<CacheLine>>,
    is_in_metadata: bool,
}

/// What a line added to the profile.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Added {
    /// A method or a class.
    MethodOrClass,
    /// Anything else, or nothing.
    Other,
}

#[derive(Debug)]
struct CacheLine {
    dex: usize,
    method: u16,
    pc: u16,
    types: Vec<TypeWord>,
}

#[derive(Debug)]
enum TypeWord {
    /// `TYPE`
    Own(u16),
    /// `DEX:TYPE`
    InDex(usize, u16),
    Descriptor(Vec<u8>),
}

impl TypeWord {
    fn parse(word: &str) -> Result<Self> {
        if let Some((dex, index)) = word.split_once(':') {
            Ok(Self::InDex(
                number(dex, "a dex position")?,
                number(index, "a type index")?,
            ))
        } else if word.starts_with(|c: char| c.is_ascii_digit()) {
            Ok(Self::Own(number(word, "a type index up to 65535")?))
        } else {
            Ok(Self::Descriptor(unescape(word)?))
        }
    }

    fn dex_position(&self) -> Option<usize> {
        match *self {
            Self::InDex(position, _) => Some(position),
            _ => None,
        }
    }
}

fn number<T: FromStr>(word: &str, what: &str) -> Result<T> {
    word.parse().map_err(|_| expected(what, word))
}

fn expected(what: &str, found: &str) -> Error {
    let found: String = found.chars().take(60).collect();
    Error::malformed(format!("expected {what}, found `{}`", found.escape_debug()))
}

/// The value in `name=value`.
fn field<'a>(word: &'a str, name: &str) -> Result<&'a str> {
    match word.split_once('=') {
        Some((found, value)) if found.eq_ignore_ascii_case(name) => Ok(value),
        _ => Err(expected(&format!("`{name}=`"), word)),
    }
}

fn unescape(word: &str) -> Result<Vec<u8>> {
    let mut pieces = word.split('\\');
    let mut bytes = pieces.next().unwrap_or_default().as_bytes().to_vec();
    for piece in pieces {
        if let Some(escape) = piece.strip_prefix('x')
            && let Some((digits, rest)) = escape.split_at_checked(2)
            && let Ok(byte) = u8::from_str_radix(digits, 16)
        {
            bytes.push(byte);
            bytes.extend(rest.bytes());
        } else {
            return Err(expected("`\\xNN` after a backslash", word));
        }
    }
    Ok(bytes)
}

fn parse_dex(words: &[&str]) -> Result<DexId> {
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
    let fingerprint = Fingerprint {
        checksum: u32::from_str_radix(digits, 16)
            .map_err(|_| expected("a checksum in hex", checksum))?,
        type_ids: count(types, "types")?,
        method_ids: count(methods, "methods")?,
    };
    Ok(DexId {
        key: unescape(key)?,
        fingerprint,
    })
}

fn parse_flags(letters: &str, boot: Option<&str>) -> Result<Flags> {
    let mut flags = Flags::from_letters(&letters.trim_matches('-').to_ascii_uppercase())
        .ok_or_else(|| expected("the letters H, S and P, or `-`", letters))?;
    if let Some(word) = boot {
        let bits = u16::from_str_radix(field(word, "boot")?, 16);
        flags |= Flags::from_bits(bits.map_err(|_| expected("four hex digits", word))?);
    }
    Ok(flags)
}

impl Parser {
    /// A parser whose profile gets the version of the `profile` line, or else the newest app
    /// version that the first `dex` line has the counts for.
    pub fn new() -> Self {
        Self::default()
    }

    /// A parser whose profile has this version, whatever the dump says.
    pub fn with_version(version: Version) -> Self {
        Self {
            profile: Some(Profile::new(version)),
            ..Self::default()
        }
    }

    /// Adds the next line. Blank lines and `#` comments are passed over, and so is the dump of
    /// metadata.
    ///
    /// # Errors
    /// A bad line adds nothing, and parsing may go on. After
    /// [`DexMismatch`](ErrorKind::DexMismatch) the new dex is the current one, so a caller that wants
    /// it can [`take`](Self::take) the profile so far and continue.
    pub fn line(&mut self, line: &[u8]) -> Result<Added> {
        self.line += 1;
        let text = String::from_utf8_lossy(line);
        let words: Vec<_> = text.split_ascii_whitespace().collect();
        match words.split_first() {
            Some((keyword, rest)) if !keyword.starts_with('#') => self
                .apply(&keyword.to_ascii_lowercase(), rest)
                .map_err(|error| error.at_line(self.line)),
            _ => Ok(Added::Other),
        }
    }

    /// The version of the profile, once it is known.
    pub fn version(&self) -> Option<Version> {
        self.profile.as_ref().map(Profile::version)
    }

    /// Takes what has been read since the last call. Later lines start a new profile of the same
    /// version.
    pub fn take(&mut self) -> Option<Profile> {
        let profile = self.profile.as_mut()?;
        Some(std::mem::replace(profile, Profile::new(profile.version())))
    }

    /// Fails if a cache still waits for the dex that it refers to. Call it after the last line.
    pub fn finish(&self) -> Result<()> {
        self.dump.check_complete()
    }

    fn apply(&mut self, keyword: &str, words: &[&str]) -> Result<Added> {
        match (keyword, words) {
            ("profile", [version]) => {
                let version = match *version {
                    "empty" => None,
                    digits => Some(digits.parse()?),
                };
                let earlier = std::mem::replace(
                    &mut self.dump,
                    Dump {
                        version,
                        ..Dump::default()
                    },
                );
                earlier.check_complete()?;
            }
            ("metadata", [_]) => self.dump.is_in_metadata = true,
            _ if self.dump.is_in_metadata => {}
            ("dex", _) => self.dex_line(words)?,
            ("method" | "inline" | "class" | "nopreload" | "classdef", _) => {
                let (Some(profile), Some(current)) = (&mut self.profile, self.dump.current) else {
                    return Err(Error::malformed(
                        "no valid `dex` line comes before this one",
                    ));
                };
                return self.dump.member_line(keyword, words, current, profile);
            }
            _ => {
                return Err(expected(
                    "a `dex`, `method`, `inline` or `class` line",
                    keyword,
                ));
            }
        }
        Ok(Added::Other)
    }

    fn dex_line(&mut self, words: &[&str]) -> Result<()> {
        let dump = &mut self.dump;
        dump.current = None;
        let dex = parse_dex(words)?;
        let newest_possible = match (dex.fingerprint.type_ids, dex.fingerprint.method_ids) {
            (Some(_), _) => Version::V015,
            (None, Some(_)) => Version::V010,
            (None, None) => Version::V005,
        };
        let version = dump.version.unwrap_or(newest_possible);
        let profile = self.profile.get_or_insert_with(|| Profile::new(version));
        let mismatch = match profile.add_dex(&dex) {
            Ok(()) => None,
            Err(error) if error.kind() == ErrorKind::DexMismatch => Some(error),
            Err(error) => return Err(error),
        };
        let (position, _) = dump.listed.insert_full(dex.key.clone(), dex);
        dump.current = Some(position);
        if let Some(error) = mismatch {
            return Err(error);
        }
        for cache in dump.waiting.remove(&position).unwrap_or_default() {
            dump.add_cache(cache, profile)?;
        }
        Ok(())
    }
}

impl Dump {
    fn check_complete(&self) -> Result<()> {
        match self.waiting.first_key_value() {
            Some((position, _)) => Err(Error::malformed(format!(
                "an inline cache refers to dex {position}, which was never listed"
            ))),
            None => Ok(()),
        }
    }

    /// Adds a line that belongs to the dex at `position`.
    fn member_line(
        &mut self,
        keyword: &str,
        words: &[&str],
        position: usize,
        profile: &mut Profile,
    ) -> Result<Added> {
        let dex = &self.listed[position];
        match (keyword, words) {
            ("method", [method, letters, boot @ ..]) if boot.len() < 2 => {
                let flags = parse_flags(letters, boot.first().copied())?;
                profile.add_method(dex, number(method, "a method index")?, flags)?;
            }
            ("class", [class]) => {
                profile.add_class(dex, self.resolve(position, &TypeWord::parse(class)?))?
            }
            ("nopreload", [class]) => {
                profile
                    .add_no_preload_class(dex, self.resolve(position, &TypeWord::parse(class)?))?;
            }
            ("classdef", [index]) => {
                profile.add_class_def(dex, number(index, "an index up to 65535")?)?
            }
            ("inline", [method, pc, state, types @ ..]) => {
                let method = number(method, "a method index up to 65535")?;
                let pc = number(pc, "a dex pc")?;
                match (state.to_ascii_lowercase().as_str(), types) {
                    ("missing", []) => {
                        profile.add_inline_cache(dex, method, pc, &InlineCache::Missing)?
                    }
                    ("megamorphic", []) => {
                        profile.add_inline_cache(dex, method, pc, &InlineCache::Megamorphic)?
                    }
                    ("types", _) => {
                        let types = types
                            .iter()
                            .map(|word| TypeWord::parse(word))
                            .collect::<Result<_>>()?;
                        self.add_cache(
                            CacheLine {
                                dex: position,
                                method,
                                pc,
                                types,
                            },
                            profile,
                        )?;
                    }
                    _ => return Err(expected("`types`, `missing` or `megamorphic`", state)),
                }
                return Ok(Added::Other);
            }
            ("method", _) => return Err(Error::malformed("expected `method INDEX FLAGS`")),
            ("inline", _) => return Err(Error::malformed("expected `inline METHOD PC STATE`")),
            _ => return Err(Error::malformed(format!("expected `{keyword} INDEX`"))),
        }
        Ok(Added::MethodOrClass)
    }

    /// What `word` means in a line of the dex at position `dex`.
    fn resolve<'a>(&'a self, dex: usize, word: &'a TypeWord) -> Type<'a> {
        match *word {
            TypeWord::Descriptor(ref text) => Type::Descriptor(text),
            TypeWord::InDex(owner, index) if owner != dex => {
                let key = self.listed.get_index(owner).map_or(&[][..], |(key, _)| key);
                Type::Foreign(key, index)
            }
            TypeWord::InDex(_, index) | TypeWord::Own(index) => Type::Index(index),
        }
    }

    fn add_cache(&mut self, cache: CacheLine, profile: &mut Profile) -> Result<()> {
        let owners = || cache.types.iter().filter_map(TypeWord::dex_position);
        if let Some(last) = owners().max()
            && last >= self.listed.len()
        {
            self.waiting.entry(last).or_default().push(cache);
            return Ok(());
        }
        // The caller may have taken the profile away since these were listed.
        for owner in owners() {
            profile.add_dex(&self.listed[owner])?;
        }
        let types = cache
            .types
            .iter()
            .map(|word| self.resolve(cache.dex, word))
            .collect();
        profile.add_inline_cache(
            &self.listed[cache.dex],
            cache.method,
            cache.pc,
            &InlineCache::Types(types),
        )
    }
}
