//! Folded stacks, which flame-graph tools read: `OUTER;INNER;LEAF COUNT` on each line.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use pgokit_binary::{Binary, Image, Images};
use pgokit_perf::{Event, Sample};

use crate::counts::Accumulate;
use crate::placement::is_same_build;
use crate::recording::Recording;
use crate::{FileId, MappedFile, Options, locate};

/// A file and an offset in it or, if no mapping is known there, an address.
type Frame = (Option<FileId>, u64);

/// Counts the call stacks of a recording through all of its files.
pub struct FoldedStacks {
    recording: Recording,
    /// Stands in for the process of a sample that names none, or only its thread.
    last_mapper: Option<u32>,
    /// Innermost frame first.
    counts: HashMap<Vec<Frame>, u64>,
}

impl FoldedStacks {
    /// No stacks yet. Of the options, only the process matters.
    pub fn new(options: &Options) -> Self {
        Self {
            recording: Recording::new(options),
            last_mapper: None,
            counts: HashMap::default(),
        }
    }

    /// Takes the next event.
    pub fn add(&mut self, event: Event<'_>) {
        match event {
            Event::Sample(sample) if self.recording.is_wanted(sample.pid) => self.count(&sample),
            Event::Map(mapping) if self.recording.is_wanted(Some(mapping.pid)) => {
                self.last_mapper = Some(mapping.pid);
            }
            _ => {}
        }
        self.recording.processes.add(&event);
    }

    fn count(&mut self, sample: &Sample<'_>) {
        let processes = &self.recording.processes;
        let known = sample.pid.filter(|&pid| processes.get(pid).is_some());
        let pid = known.or(self.last_mapper);
        let newest_target = sample.branches.first().map(|branch| branch.to);
        let Some(leaf) = sample
            .stack
            .first()
            .copied()
            .or(sample.address)
            .or(newest_target)
        else {
            return;
        };
        // A return address may belong to the next line or function; the byte before it is the call's.
        let calls = sample
            .stack
            .iter()
            .skip(1)
            .map(|address| address.wrapping_sub(1));
        let frames = std::iter::once(leaf).chain(calls).map(|address| {
            match pid.and_then(|pid| processes.locate(pid, address)) {
                Some((file, offset)) => (Some(file), offset),
                None => (None, address),
            }
        });
        self.counts
            .entry(frames.collect())
            .or_default()
            .accumulate(sample.count);
    }

    /// Writes the stacks, sorted, with inlined functions as frames.
    ///
    /// Names come from the `binaries`, and for other files from their recorded paths unless another
    /// build is there now. A frame without a name is its file's, in brackets.
    pub fn write(
        &self,
        binaries: &[PathBuf],
        mut open: impl FnMut(&Path) -> Result<Image, pgokit_binary::Error>,
        mut out: impl Write,
    ) -> io::Result<()> {
        let images = Images::new();
        let mut parse = |path: &Path| Binary::parse(images.keep(open(path).ok()?)).ok();
        let processes = &self.recording.processes;
        let mut opened = HashMap::default();
        let mut name_of = |(id, place): Frame| {
            let file = id.map(|id| processes.file(id));
            let binary = opened.entry(id).or_insert_with(|| match file {
                Some(file) => find(file, binaries, &mut parse),
                // A recording without mappings can only mean link-time addresses.
                None if processes.files().is_empty() => parse(binaries.first()?),
                None => None,
            });
            let functions = match (binary, file) {
                (Some(binary), Some(_)) => {
                    address_of(binary, place).and_then(|address| functions_at(binary, address))
                }
                (Some(binary), None) => functions_at(binary, place),
                (None, _) => None,
            };
            functions.unwrap_or_else(|| stand_in(file))
        };

        let mut names = HashMap::<Frame, String>::default();
        let mut lines = BTreeMap::<String, u64>::new();
        for (frames, &count) in &self.counts {
            let mut line: Vec<String> = Vec::new();
            for &frame in frames.iter().rev() {
                let name = names.entry(frame).or_insert_with(|| name_of(frame));
                if !name.starts_with('[') || line.last() != Some(name) {
                    line.push(name.clone());
                }
            }
            lines.entry(line.join(";")).or_default().accumulate(count);
        }
        for (line, count) in lines {
            writeln!(out, "{line} {count}")?;
        }
        Ok(())
    }
}

fn find<'a>(
    file: &MappedFile,
    binaries: &[PathBuf],
    parse: &mut impl FnMut(&Path) -> Option<Binary<'a>>,
) -> Option<Binary<'a>> {
    let recorded_path = locate::path_of(file);
    let in_place = Some(&recorded_path).filter(|path| locate::is_file(file) && path.is_file());
    let Some(recorded_id) = &file.build_id else {
        let namesake = binaries
            .iter()
            .find(|path| path.file_name() == recorded_path.file_name());
        return parse(namesake.or(in_place)?);
    };
    let mut candidates = binaries
        .iter()
        .chain(in_place)
        .filter_map(|path| parse(path));
    candidates.find(|binary| {
        binary
            .build_id()
            .is_some_and(|id| is_same_build(recorded_id, id))
    })
}

fn address_of(binary: &Binary<'_>, offset: u64) -> Option<u64> {
    let mut segments = binary.segments().iter();
    let segment = segments.find(|segment| offset.wrapping_sub(segment.offset) < segment.size)?;
    Some(segment.address.wrapping_add(offset - segment.offset))
}

/// The function at `address` and those inlined there, outermost first.
fn functions_at(binary: &mut Binary<'_>, address: u64) -> Option<String> {
    let mut names = Vec::new();
    let mut site = binary.site(address);
    while let Some(inner) = site {
        let scope = binary.scope(inner.scope);
        names.push(scope.name);
        site = scope.caller;
    }
    if names.is_empty() {
        names.push(binary.symbol_at(address)?.name);
    }
    let frames = names
        .iter()
        .rev()
        .map(|name| as_frame(&pgokit_symbol::demangle(name)));
    Some(frames.collect::<Vec<_>>().join(";"))
}

fn stand_in(file: Option<&MappedFile>) -> String {
    let name = file.map_or("unknown".into(), |file| {
        String::from_utf8_lossy(file.name())
    });
    format!("[{}]", as_frame(name.trim_matches(['[', ']'])))
}

/// The format has no escapes, so its separators are replaced as flamegraph.pl's own scripts do.
fn as_frame(name: &str) -> String {
    name.replace(';', ":").replace(char::is_control, " ")
}

impl std::fmt::Debug for FoldedStacks {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("FoldedStacks")
            .field("stacks", &self.counts.len())
            .finish_non_exhaustive()
    }
}
