//! Counting a recording's samples for several binaries: those that are named, or all that matter.

use std::path::{Path, PathBuf};

use foldhash::HashMap;
use pgokit_binary::{Binary, Image, Images};
use pgokit_perf::{Event, Sample};

use crate::counter::Counter;
use crate::counts::Accumulate;
use crate::placement::is_same_build;
use crate::processes::{FileId, MappedFile, Region};
use crate::recording::Recording;
use crate::{AddressProfile, Error, ErrorKind, Options, locate};

/// A binary that was not named gets a profile if it has this share of all samples…
const MIN_SHARE: f64 = 0.01;
/// …or this many, which is a second of running: a long build may come before a short run.
const MIN_SAMPLES: u64 = 250;

type Opener<'a> = Box<dyn FnMut(&Path) -> Result<Image, pgokit_binary::Error> + 'a>;

struct Entry<'a> {
    path: PathBuf,
    /// Samples whose address lies in it.
    samples: u64,
    is_named: bool,
    counter: Result<Counter<'a>, Error>,
}

/// Takes the events of a recording, and keeps counts for several binaries with one process table.
pub struct Survey<'a> {
    recording: Recording,
    options: Options,
    /// The named binaries come first.
    entries: Vec<Entry<'a>>,
    named: usize,
    by_file: HashMap<FileId, usize>,
    /// How to open the binaries that are found, and where to keep them.
    open: Option<(Opener<'a>, &'a Images)>,
    /// The entries that the event at hand touches.
    touched: Vec<usize>,
}

/// What a [`Survey`] found out about one file.
#[derive(Debug)]
#[non_exhaustive]
pub struct Finding<'a> {
    /// The file.
    pub path: PathBuf,
    /// How many samples lie in it.
    pub samples: u64,
    /// Whether it was given to [`Survey::of`].
    pub is_named: bool,
    /// Its counts, or why it has none.
    pub profile: Result<AddressProfile<'a>, Error>,
}

/// Checks that a binary has what counts need to become a profile: symbols, and debug info or probes.
pub fn check_symbolizable(binary: &mut Binary<'_>) -> Result<(), Error> {
    if binary.code_span().is_empty() {
        return Err(ErrorKind::Stripped.into());
    }
    if !binary.uses_probes() && !binary.has_debug_info() {
        binary.check()?;
        return Err(ErrorKind::NoDebugInfo.into());
    }
    Ok(())
}

impl<'a> Survey<'a> {
    /// A survey of these binaries, each with its path. Where the recording has no build ids, they
    /// are recognised by file name, or by whole path if two have the same name.
    pub fn of(binaries: Vec<(PathBuf, Binary<'a>)>, options: &Options) -> Self {
        let mut survey = Self::empty(options);
        let paths: Vec<PathBuf> = binaries.iter().map(|(path, _)| path.clone()).collect();
        for (path, binary) in binaries {
            // The kernel has followed any links in the paths that it reports.
            let real = path.canonicalize().unwrap_or_else(|_| path.clone());
            let is_namesake = |other: &PathBuf| {
                other.file_name() == path.file_name() && !pgokit_fs::is_same_file(other, &path)
            };
            let mut names = vec![real.as_os_str()];
            if !paths.iter().any(is_namesake) {
                names.extend(path.file_name().into_iter().chain(real.file_name()));
            }
            let names: Vec<&[u8]> = names.iter().map(|name| name.as_encoded_bytes()).collect();
            // The same binary under two names must not be counted twice.
            let file = MappedFile {
                path: names[0].into(),
                build_id: binary.build_id().map(Box::from),
            };
            if survey.entry_that_is(&file).is_none() {
                let counter = Ok(Counter::new(binary, &names, options));
                survey.entries.push(Entry {
                    path,
                    samples: 0,
                    is_named: true,
                    counter,
                });
            }
        }
        survey.named = survey.entries.len();
        survey
    }

    /// A survey of every binary that has debug info and a real share of the samples, in a recording
    /// that is being made on this machine. `open` is called when a file is first seen to run, and
    /// those that are of use go to `images`.
    pub fn discover(
        images: &'a Images,
        open: impl FnMut(&Path) -> Result<Image, pgokit_binary::Error> + 'a,
        options: &Options,
    ) -> Self {
        let mut survey = Self::empty(options);
        survey.open = Some((Box::new(open), images));
        survey
    }

    fn empty(options: &Options) -> Self {
        Self {
            recording: Recording::new(options),
            options: *options,
            entries: Vec::new(),
            named: 0,
            by_file: HashMap::default(),
            open: None,
            touched: Vec::new(),
        }
    }

    /// How many samples there have been.
    pub fn samples(&self) -> u64 {
        self.recording.usage.samples
    }

    /// Takes the next event.
    pub fn add(&mut self, event: Event<'_>) {
        self.touched.clear();
        match &event {
            Event::Sample(sample) => self.touch(sample, sample.count),
            Event::Trace(trace) => self.touch(trace, 0),
            _ => {}
        }
        if self.open.is_none() {
            let named = self.entries[..self.named].iter_mut();
            return self
                .recording
                .add(event, named.filter_map(|entry| entry.counter.as_mut().ok()));
        }
        let entries = self.entries.iter_mut().enumerate();
        let touched = entries.filter(|(index, _)| self.touched.contains(index));
        let counters = touched
            .take(self.touched.len())
            .filter_map(|(_, entry)| entry.counter.as_mut().ok());
        self.recording.add(event, counters);
    }

    /// Credits `count` to the file at the sample's address, and opens those that it runs through.
    fn touch(&mut self, sample: &Sample<'_>, count: u64) {
        let Some(pid) = sample.pid.filter(|_| self.recording.is_wanted(sample.pid)) else {
            return;
        };
        let mut last = Region::default();
        if let Some(address) = sample.address.or(sample.stack.first().copied())
            && let Some(index) = self.touch_address(pid, address, &mut last)
        {
            self.entries[index].samples.accumulate(count);
        }
        if self.open.is_some() {
            for address in sample
                .branches
                .iter()
                .flat_map(|branch| [branch.from, branch.to])
            {
                if !last.holds(address) {
                    self.touch_address(pid, address, &mut last);
                }
            }
        }
    }

    fn touch_address(&mut self, pid: u32, address: u64, region: &mut Region) -> Option<usize> {
        *region = self.recording.processes.get(pid)?.regions.find(address)?;
        let index = match self.by_file.get(&region.file) {
            Some(&index) => index,
            None => self.meet(pid, region.file),
        };
        if !self.touched.contains(&index) {
            self.touched.push(index);
        }
        Some(index)
    }

    fn entry_that_is(&self, file: &MappedFile) -> Option<usize> {
        let is_file = |counter: &Counter<'_>| counter.placement.is(file);
        self.entries
            .iter()
            .position(|entry| entry.counter.as_ref().is_ok_and(is_file))
    }

    /// The entry of a file that is seen to run for the first time.
    fn meet(&mut self, pid: u32, id: FileId) -> usize {
        let file = self.recording.processes.file(id).clone();
        let index = self.entry_that_is(&file).unwrap_or_else(|| {
            let path = locate::path_of(&file);
            let counter = self.start_counter(pid, &file, &path);
            self.entries.push(Entry {
                path,
                samples: 0,
                is_named: false,
                counter,
            });
            self.entries.len() - 1
        });
        self.by_file.insert(id, index);
        index
    }

    fn start_counter(
        &mut self,
        pid: u32,
        file: &MappedFile,
        path: &Path,
    ) -> Result<Counter<'a>, Error> {
        if !locate::is_file(file) {
            return Err(ErrorKind::NotAFile.into());
        }
        let (open, images) = self.open.as_mut().ok_or(ErrorKind::NotNamed)?;
        let image = open(&locate::in_process(pid, path))?;
        let binary = Binary::parse(&image)?;
        if let Some(recorded) = &file.build_id
            && !binary
                .build_id()
                .is_some_and(|id| is_same_build(recorded, id))
        {
            return Err(Error::other_build(recorded, binary.build_id()));
        }
        if locate::is_system_library(path) && binary.debug_file().is_some() {
            return Err(ErrorKind::SystemLibrary.into());
        }
        if binary.code_span().is_empty() {
            return Err(ErrorKind::Stripped.into());
        }
        if !binary.uses_probes() && !binary.has_debug_sections() {
            return Err(ErrorKind::NoDebugInfo.into());
        }
        // Most files fail before this point, and take no memory afterwards.
        drop(binary);
        let mut binary = Binary::parse(images.keep(image))?;
        // This inflates and indexes the debug info, while the program is still running.
        check_symbolizable(&mut binary)?;
        let mut counter = Counter::new(binary, &[&file.path], &self.options);
        counter.placement.sightings.is_mapped = true;
        counter.placement.sightings.is_verified = file.build_id.is_some();
        Ok(counter)
    }

    /// Ends the recording. Gives the named binaries and all files with samples, heaviest first.
    pub fn finish(self) -> Vec<Finding<'a>> {
        let Recording {
            usage, processes, ..
        } = self.recording;
        let enough = MIN_SAMPLES.min((MIN_SHARE * usage.samples as f64).ceil() as u64);
        let mut findings = Vec::new();
        for Entry {
            path,
            mut samples,
            is_named,
            counter,
        } in self.entries
        {
            // Samples that do not name their process are placed by the binaries alone.
            if samples == 0 && is_named {
                samples = counter.as_ref().map_or(0, Counter::hits);
            } else if samples == 0 {
                continue;
            }
            let profile = match counter {
                Ok(_) if !is_named && samples < enough => Err(ErrorKind::FewSamples.into()),
                Ok(counter) => counter.finish(usage.clone(), &processes),
                Err(error) => Err(error),
            };
            findings.push(Finding {
                path,
                samples,
                is_named,
                profile,
            });
        }
        findings.sort_by(|a, b| b.samples.cmp(&a.samples).then_with(|| a.path.cmp(&b.path)));
        findings
    }
}

impl std::fmt::Debug for Survey<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Survey")
            .field("usage", &self.recording.usage)
            .finish_non_exhaustive()
    }
}
