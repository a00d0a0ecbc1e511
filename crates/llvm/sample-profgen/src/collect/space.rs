//! From the addresses of running processes to those of the binary.

use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use foldhash::HashMap;
use pgokit_binary::{Binary, Segment};
use pgokit_perf::Mapping;

use crate::counts::EXTERNAL;

/// A stretch of a process's addresses.
#[derive(Clone, Copy, Default)]
struct Region {
    start: u64,
    size: u64,
    /// What to add to get a link-time address; `None` if another file is mapped here.
    shift: Option<u64>,
}

impl Region {
    #[inline]
    fn holds(&self, address: u64) -> bool {
        address.wrapping_sub(self.start) < self.size
    }

    fn part(self, range: Range<u64>) -> Self {
        Self {
            start: range.start,
            size: range.end - range.start,
            ..self
        }
    }

    fn end(&self) -> u64 {
        self.start + self.size
    }
}

/// Regions that do not overlap: a new one replaces what it covers.
#[derive(Clone, Default)]
struct Regions(BTreeMap<u64, Region>);

impl Regions {
    fn find(&self, address: u64) -> Option<Region> {
        self.0
            .range(..=address)
            .next_back()
            .map(|entry| *entry.1)
            .filter(|r| r.holds(address))
    }

    fn insert(&mut self, new: Region) {
        if let Some(old) = self.find(new.end()) {
            self.0.insert(new.end(), old.part(new.end()..old.end()));
        }
        if let Some(old) = self.find(new.start) {
            self.0.insert(old.start, old.part(old.start..new.start));
        }
        self.0
            .extract_if(new.start..new.end(), |_, _| true)
            .for_each(drop);
        self.0.insert(new.start, new);
    }
}

#[derive(Clone, Default)]
struct Process {
    regions: Rc<Regions>,
    /// Whether its start was seen, so that none of its mappings can have been missed.
    complete: bool,
}

/// What the recording's mappings said about the binary.
#[derive(Default)]
pub(crate) struct Sightings {
    /// Whether any mapping was of the binary.
    pub(crate) mapped: bool,
    /// Whether a process other than the chosen one mapped it.
    pub(crate) in_other_process: bool,
    /// The build id of a file that has the binary's name and is another build.
    pub(crate) other_build: Option<Vec<u8>>,
    /// The names of the first other files.
    pub(crate) other_files: Vec<String>,
}

pub(super) struct Spaces {
    file_names: Vec<Vec<u8>>,
    build_id: Option<Vec<u8>>,
    segments: Vec<Segment>,
    only_pid: Option<u32>,
    processes: HashMap<u32, Process>,
    /// The binary's mappings in all processes, for samples that do not say whose they are.
    anywhere: Regions,
    pid: Option<u32>,
    last_hit: Region,
    pub(super) sightings: Sightings,
}

fn file_name(path: &[u8]) -> &[u8] {
    path.rsplit(|&byte| byte == b'/').next().unwrap_or(path)
}

/// Old versions of perf cut or pad every id to 20 bytes.
fn same_build(recorded: &[u8], ours: &[u8]) -> bool {
    (0..20).all(|i| recorded.get(i).unwrap_or(&0) == ours.get(i).unwrap_or(&0))
}

impl Spaces {
    pub(super) fn new(binary: &Binary<'_>, file_names: &[&[u8]], only_pid: Option<u32>) -> Self {
        Self {
            file_names: file_names.iter().map(|name| name.to_vec()).collect(),
            build_id: binary.build_id().map(<[u8]>::to_vec),
            segments: binary
                .segments()
                .iter()
                .filter(|s| s.executable)
                .copied()
                .collect(),
            only_pid,
            processes: HashMap::default(),
            anywhere: Regions::default(),
            pid: None,
            last_hit: Region::default(),
            sightings: Sightings::default(),
        }
    }

    /// Build ids decide where both sides have one, so a renamed copy is recognised too.
    fn is_ours(&mut self, mapping: &Mapping<'_>) -> bool {
        const NAMES_KEPT: usize = 4;
        let name = file_name(mapping.path);
        let same_name = self.file_names.iter().any(|ours| ours == name);
        let ours = match (mapping.build_id, &self.build_id) {
            (Some(recorded), Some(ours)) => same_build(recorded, ours),
            (Some(_), None) => false,
            (None, _) => same_name,
        };
        let others = &mut self.sightings.other_files;
        if same_name && !ours {
            self.sightings.other_build = mapping.build_id.map(<[u8]>::to_vec);
        } else if !ours && others.len() < NAMES_KEPT && !name.starts_with(b"[") {
            let name = String::from_utf8_lossy(name).into_owned();
            others.extend((!others.contains(&name)).then_some(name));
        }
        ours
    }

    pub(super) fn map(&mut self, mapping: &Mapping<'_>) {
        self.last_hit = Region::default();
        let wanted = self.only_pid.is_none_or(|pid| pid == mapping.pid);
        let ours = self.is_ours(mapping);
        self.sightings.in_other_process |= ours && !wanted;
        let file_end = mapping.offset.saturating_add(mapping.size.max(1));
        let segment = self
            .segments
            .iter()
            .filter(|_| ours && wanted)
            .find(|segment| {
                segment.offset < file_end
                    && mapping.offset < segment.offset.saturating_add(segment.size)
            });
        let shift = segment.map(|segment| {
            let first = segment
                .address
                .wrapping_sub(segment.offset)
                .wrapping_add(mapping.offset);
            first.wrapping_sub(mapping.address)
        });
        let size = mapping.size.min(u64::MAX - mapping.address);
        let region = Region {
            start: mapping.address,
            size,
            shift,
        };
        Rc::make_mut(&mut self.processes.entry(mapping.pid).or_default().regions).insert(region);
        if shift.is_some() {
            self.anywhere.insert(region);
            self.sightings.mapped = true;
        }
    }

    pub(super) fn fork(&mut self, parent: u32, child: u32) {
        self.last_hit = Region::default();
        self.processes.insert(
            child,
            self.processes.get(&parent).cloned().unwrap_or_default(),
        );
    }

    pub(super) fn exec(&mut self, pid: u32) {
        self.last_hit = Region::default();
        self.processes.insert(
            pid,
            Process {
                regions: Rc::default(),
                complete: true,
            },
        );
    }

    pub(super) fn exit(&mut self, pid: u32) {
        self.last_hit = Region::default();
        self.processes.remove(&pid);
    }

    /// Says whose addresses come next; false if that process is not wanted. An unknown id may
    /// be that of a thread, and is given the benefit of the doubt.
    pub(super) fn select(&mut self, pid: Option<u32>) -> bool {
        if pid != self.pid {
            (self.pid, self.last_hit) = (pid, Region::default());
        }
        let other = pid.zip(self.only_pid).filter(|(pid, only)| pid != only);
        other.is_none_or(|(pid, _)| !self.processes.contains_key(&pid))
    }

    /// The link-time address, or [`EXTERNAL`].
    #[inline]
    pub(super) fn translate(&mut self, address: u64) -> u64 {
        match self.last_hit {
            Region {
                shift: Some(shift), ..
            } if self.last_hit.holds(address) => address.wrapping_add(shift),
            _ => self.search(address),
        }
    }

    fn search(&mut self, address: u64) -> u64 {
        let process = self.pid.and_then(|pid| self.processes.get(&pid));
        let region = match process.and_then(|process| process.regions.find(address)) {
            None if process.is_some_and(|process| process.complete) => None,
            None if !self.sightings.mapped && self.sightings.other_build.is_none() => {
                let mut segments = self.segments.iter();
                let linked = segments.any(|s| address.wrapping_sub(s.address) < s.size);
                return if linked { address } else { EXTERNAL };
            }
            None => self.anywhere.find(address),
            own => own,
        };
        match region {
            Some(
                region @ Region {
                    shift: Some(shift), ..
                },
            ) => {
                self.last_hit = region;
                address.wrapping_add(shift)
            }
            _ => EXTERNAL,
        }
    }
}
