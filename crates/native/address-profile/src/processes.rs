//! The process table: which file each process has mapped where.

use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use foldhash::HashMap;
use pgokit_perf::{Event, Mapping};

/// Names a [`MappedFile`] of one [`Processes`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FileId(pub(crate) usize);

/// A file that some process mapped. Two builds at one path are two files.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct MappedFile {
    /// Its path, or a name such as `[vdso]` or `//anon`.
    pub path: Box<[u8]>,
    /// Its build id, if the recording has it.
    pub build_id: Option<Box<[u8]>>,
}

impl MappedFile {
    /// The last part of the path.
    pub fn name(&self) -> &[u8] {
        self.path
            .rsplit(|&byte| byte == b'/')
            .next()
            .unwrap_or_default()
    }
}

/// A stretch of a process's addresses.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Region {
    pub(crate) start: u64,
    pub(crate) size: u64,
    pub(crate) file: FileId,
    /// The file offset of `start`.
    pub(crate) offset: u64,
}

impl Region {
    #[inline]
    pub(crate) fn holds(&self, address: u64) -> bool {
        address.wrapping_sub(self.start) < self.size
    }

    fn part(self, range: Range<u64>) -> Self {
        Self {
            start: range.start,
            size: range.end - range.start,
            file: self.file,
            offset: self.offset_of(range.start),
        }
    }

    fn offset_of(&self, address: u64) -> u64 {
        self.offset.wrapping_add(address - self.start)
    }

    fn end(&self) -> u64 {
        self.start + self.size
    }
}

/// Regions that do not overlap: a new one replaces what it covers.
#[derive(Clone, Debug, Default)]
pub(crate) struct Regions(BTreeMap<u64, Region>);

impl Regions {
    pub(crate) fn find(&self, address: u64) -> Option<Region> {
        let (_, region) = self.0.range(..=address).next_back()?;
        region.holds(address).then_some(*region)
    }

    pub(crate) fn insert(&mut self, new: Region) {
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

#[derive(Clone, Debug, Default)]
pub(crate) struct Process {
    /// Shared with the parent until either maps something.
    pub(crate) regions: Rc<Regions>,
    /// Whether its start was seen, so that none of its mappings can have been missed.
    pub(crate) is_complete: bool,
}

/// The address spaces of the recorded processes, kept up to date from the events of a recording.
#[derive(Debug, Default)]
pub struct Processes {
    processes: HashMap<u32, Process>,
    files: Vec<MappedFile>,
    ids: HashMap<MappedFile, FileId>,
    /// Grows with every change, so that users can tell when what they cached is stale.
    pub(crate) generation: u64,
}

impl Processes {
    /// A table with no processes.
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes the next event. Only mappings, forks, execs and exits change the table.
    pub fn add(&mut self, event: &Event<'_>) {
        match *event {
            Event::Map(mapping) => _ = self.map(&mapping),
            Event::Fork { parent, child } => {
                let copy = self.processes.get(&parent).cloned().unwrap_or_default();
                self.processes.insert(child, copy);
            }
            Event::Exec { pid } => {
                let empty = Process {
                    regions: Rc::default(),
                    is_complete: true,
                };
                self.processes.insert(pid, empty);
            }
            Event::Exit { pid } => _ = self.processes.remove(&pid),
            _ => return,
        }
        self.generation += 1;
    }

    pub(crate) fn map(&mut self, mapping: &Mapping<'_>) -> Region {
        let file = MappedFile {
            path: mapping.path.into(),
            build_id: mapping.build_id.map(Box::from),
        };
        let file = *self.ids.entry(file).or_insert_with_key(|file| {
            self.files.push(file.clone());
            FileId(self.files.len() - 1)
        });
        let region = Region {
            start: mapping.address,
            size: mapping.size.min(u64::MAX - mapping.address),
            file,
            offset: mapping.offset,
        };
        let process = self.processes.entry(mapping.pid).or_default();
        Rc::make_mut(&mut process.regions).insert(region);
        self.generation += 1;
        region
    }

    pub(crate) fn get(&self, pid: u32) -> Option<&Process> {
        self.processes.get(&pid)
    }

    /// The file that process `pid` has at `address`, and the offset in it.
    pub fn locate(&self, pid: u32, address: u64) -> Option<(FileId, u64)> {
        let region = self.get(pid)?.regions.find(address)?;
        Some((region.file, region.offset_of(address)))
    }

    /// A file that [`locate`](Self::locate) returned.
    pub fn file(&self, id: FileId) -> &MappedFile {
        &self.files[id.0]
    }

    /// Every file that was ever mapped, in the order of first sight.
    pub fn files(&self) -> &[MappedFile] {
        &self.files
    }
}
