//! Where one binary lies in the recorded processes: from their addresses to its own.

use pgokit_binary::{Binary, Segment};

use crate::counts::EXTERNAL;
use crate::processes::{MappedFile, Processes, Region, Regions};

/// Old versions of perf cut or pad every id to 20 bytes.
pub(crate) fn is_same_build(recorded: &[u8], ours: &[u8]) -> bool {
    (0..20).all(|i| recorded.get(i).unwrap_or(&0) == ours.get(i).unwrap_or(&0))
}

/// What the recording's mappings said about the binary.
#[derive(Default)]
pub(crate) struct Sightings {
    /// Whether any mapping was of the binary.
    pub(crate) is_mapped: bool,
    /// Whether a build id said so, and not just a name.
    pub(crate) is_verified: bool,
    /// Whether a process other than the chosen one mapped it.
    pub(crate) in_other_process: bool,
    /// The build id of a file that has the binary's name and is another build.
    pub(crate) other_build: Option<Box<[u8]>>,
}

pub(crate) struct Placement {
    /// File names, or whole paths.
    names: Vec<Vec<u8>>,
    build_id: Option<Vec<u8>>,
    segments: Vec<Segment>,
    /// For samples that do not say whose they are: the binary's mappings in all processes, and
    /// those of other files.
    ours_anywhere: Regions,
    others_anywhere: Regions,
    /// The process and the table's generation for which `last_hit` holds.
    selected: (Option<u32>, u64),
    last_hit: Region,
    /// What to add to an address in `last_hit`.
    last_shift: u64,
    pub(crate) sightings: Sightings,
}

impl Placement {
    pub(crate) fn new(binary: &Binary<'_>, names: &[&[u8]]) -> Self {
        let mut segments = binary.segments().to_vec();
        segments.retain(|segment| segment.executable);
        Self {
            names: names.iter().map(|name| name.to_vec()).collect(),
            build_id: binary.build_id().map(<[u8]>::to_vec),
            segments,
            ours_anywhere: Regions::default(),
            others_anywhere: Regions::default(),
            selected: (None, 0),
            last_hit: Region::default(),
            last_shift: 0,
            sightings: Sightings::default(),
        }
    }

    fn has_name_of(&self, file: &MappedFile) -> bool {
        self.names
            .iter()
            .any(|name| name == file.name() || **name == *file.path)
    }

    /// Build ids decide where the recording has one, so a renamed copy is recognised too.
    pub(crate) fn is(&self, file: &MappedFile) -> bool {
        match (&file.build_id, &self.build_id) {
            (Some(recorded), Some(ours)) => is_same_build(recorded, ours),
            (Some(_), None) => false,
            (None, _) => self.has_name_of(file),
        }
    }

    /// Notes a new mapping. `is_wanted` is false if its process is not the chosen one.
    pub(crate) fn map(&mut self, region: Region, file: &MappedFile, is_wanted: bool) {
        if !self.is(file) {
            if self.has_name_of(file) {
                self.sightings.other_build = file.build_id.clone();
            }
            if !self.sightings.is_mapped {
                self.others_anywhere.insert(region);
            }
        } else if !is_wanted {
            self.sightings.in_other_process = true;
        } else if self.shift(region).is_some() {
            self.ours_anywhere.insert(region);
            self.sightings.is_mapped = true;
            self.sightings.is_verified |= file.build_id.is_some();
        }
    }

    /// What to add to an address in `region`, which maps the binary, to get a link-time address.
    fn shift(&self, region: Region) -> Option<u64> {
        let file_end = region.offset.saturating_add(region.size.max(1));
        let segment = self.segments.iter().find(|segment| {
            segment.offset < file_end && region.offset < segment.offset.saturating_add(segment.size)
        })?;
        let first = segment
            .address
            .wrapping_sub(segment.offset)
            .wrapping_add(region.offset);
        Some(first.wrapping_sub(region.start))
    }

    /// Says whose addresses come next.
    #[inline]
    pub(crate) fn select(&mut self, pid: Option<u32>, processes: &Processes) {
        if self.selected != (pid, processes.generation) {
            self.selected = (pid, processes.generation);
            self.last_hit = Region::default();
        }
    }

    /// The link-time address, or [`EXTERNAL`].
    #[inline]
    pub(crate) fn translate(&mut self, address: u64, processes: &Processes) -> u64 {
        if self.last_hit.holds(address) {
            return address.wrapping_add(self.last_shift);
        }
        self.search(address, processes).unwrap_or(EXTERNAL)
    }

    fn search(&mut self, address: u64, processes: &Processes) -> Option<u64> {
        let process = self.selected.0.and_then(|pid| processes.get(pid));
        let region = match process.and_then(|process| process.regions.find(address)) {
            Some(region) if self.is(processes.file(region.file)) => region,
            Some(_) => return None,
            None if process.is_some_and(|process| process.is_complete) => return None,
            None if self.sightings.is_mapped => self.ours_anywhere.find(address)?,
            None => return self.is_as_linked(address).then_some(address),
        };
        self.last_shift = self.shift(region)?;
        self.last_hit = region;
        Some(address.wrapping_add(self.last_shift))
    }

    /// A recording without mappings can only mean link-time addresses. One that shows another
    /// file at the address does not.
    fn is_as_linked(&self, address: u64) -> bool {
        let holds = |segment: &Segment| address.wrapping_sub(segment.address) < segment.size;
        self.sightings.other_build.is_none()
            && self.segments.iter().any(holds)
            && self.others_anywhere.find(address).is_none()
    }
}
