//! From a profile's offsets and probes to files and lines, through the binaries' debug info.

use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use pgokit_binary::{Binary, Site, SourceLine};
use sample_profile::report::LineRow;
use sample_profile::{Name, Profile};

use crate::source_text::SourceTexts;

/// A function's GUID, and a line offset or probe index in it.
type Key = (u64, u32);

#[derive(Debug)]
struct Place {
    /// `None` if functions of one name disagree, as static functions of two files do.
    line: Option<SourceLine>,
    /// An index into `Sources::binaries`.
    binary: usize,
}

/// The source lines behind a profile. The default knows none.
#[derive(Debug, Default)]
pub struct Sources {
    binaries: Vec<PathBuf>,
    places: HashMap<Key, Place>,
    texts: SourceTexts,
    warnings: Vec<String>,
}

impl Sources {
    /// Looks the functions of `profile` up in the binaries at `paths`. Of two binaries with a
    /// function of one name, the first counts. One that cannot be read is a warning on the page.
    pub fn find<'a, E: std::fmt::Display>(
        profile: &Profile,
        paths: &[PathBuf],
        mut open: impl FnMut(&Path) -> Result<Binary<'a>, E>,
    ) -> Self {
        let mut sources = Self::default();
        for path in paths {
            sources.binaries.push(path.clone());
            let added = match open(path) {
                Ok(mut binary) => {
                    sources.add(profile, &mut binary);
                    let checked = binary.check();
                    checked.map_err(|error| format!("{}: {error}", path.display()))
                }
                Err(error) => Err(error.to_string()),
            };
            if let Err(cause) = added {
                sources
                    .warnings
                    .push(format!("Source lines are missing: {cause}"));
            }
        }
        sources
    }

    fn add(&mut self, profile: &Profile, binary: &mut Binary<'_>) {
        let wanted: HashSet<u64> = profile.names().map(Name::guid).collect();
        let mut names: Vec<&[u8]> = binary.symbol_names().collect();
        names.retain(|name| wanted.contains(&Name::new(name).guid()));
        names.sort_unstable();
        names.dedup();
        let mut guids = HashMap::default();
        for name in names {
            let Some(function) = binary.function_named(name) else {
                continue;
            };
            for range in binary.function(function).ranges.clone() {
                let sites = if profile.is_probe_based() {
                    probe_sites(binary, range)
                } else {
                    line_sites(binary, range)
                };
                for (address, site) in sites {
                    let guid = *guids
                        .entry(site.scope)
                        .or_insert_with(|| Name::new(binary.scope(site.scope).name).guid());
                    if let Some(line) = binary.source_line(address) {
                        self.insert((guid, site.location.line), line, profile.is_probe_based());
                    }
                }
            }
        }
    }

    fn insert(&mut self, key: Key, line: SourceLine, is_probe: bool) {
        let binary = self.binaries.len() - 1;
        let known = self.places.entry(key).or_insert_with(|| Place {
            line: Some(line.clone()),
            binary,
        });
        // Copies of a probe may start at different lines of its block, and units may reach one
        // header by different paths.
        let agrees = known.line.as_ref().is_some_and(|known| {
            known.file.path.file_name() == line.file.path.file_name()
                && (is_probe || known.line == line.line)
        });
        if !agrees && known.binary == binary {
            known.line = None;
        }
    }

    pub(crate) fn has_lines(&self) -> bool {
        !self.places.is_empty()
    }

    fn line_of(&self, row: &LineRow<'_>) -> Option<(&SourceLine, &Path)> {
        if !self.has_lines() {
            return None;
        }
        let place = self
            .places
            .get(&(row.function.guid(), row.location.line()))?;
        Some((place.line.as_ref()?, &self.binaries[place.binary]))
    }

    /// Such as `src/main.rs:12`. A path outside the build folder is cut to its last parts.
    pub(crate) fn file_and_line(&self, row: &LineRow<'_>) -> Option<String> {
        const MAX_PARTS: usize = 3;
        let (SourceLine { file, line, .. }, _) = self.line_of(row)?;
        let path = file.path.strip_prefix(&file.build_folder);
        let path = path.unwrap_or(&file.path);
        let skipped = path.iter().count().saturating_sub(MAX_PARTS);
        let last_parts: PathBuf = path.iter().skip(skipped).collect();
        let ellipsis = if skipped > 0 { "…/" } else { "" };
        Some(format!("{ellipsis}{}:{line}", last_parts.display()))
    }

    pub(crate) fn text(&mut self, row: &LineRow<'_>) -> Option<String> {
        let (line, binary) = self.line_of(row)?;
        let line = line.clone();
        let binary = binary.to_owned();
        self.texts.line(&line, &binary)
    }

    pub(crate) fn warnings(&self) -> impl Iterator<Item = &String> {
        self.warnings.iter().chain(self.texts.warnings())
    }
}

/// The address and source position of each instruction in `range`.
fn line_sites(binary: &mut Binary<'_>, range: std::ops::Range<u64>) -> Vec<(u64, Site)> {
    let instructions: Vec<_> = binary.instructions(range).collect();
    let addresses = instructions.iter().map(|instruction| instruction.address);
    addresses
        .filter_map(|address| Some((address, binary.site(address)?)))
        .collect()
}

/// The probes in `range` that sit on an instruction of their own function. The line of any other
/// would be that of unrelated code.
fn probe_sites(binary: &mut Binary<'_>, range: std::ops::Range<u64>) -> Vec<(u64, Site)> {
    let mut probes: Vec<_> = binary.probes(range).collect();
    probes.retain(|probe| {
        let code = binary.site(probe.address);
        code.is_some_and(|code| {
            binary.scope(code.scope).name == binary.scope(probe.site.scope).name
        })
    });
    let sites = probes.iter().map(|probe| (probe.address, probe.site));
    sites.collect()
}
