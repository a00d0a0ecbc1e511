//! Keeping counts for each program that runs, since which one matters is known only at the end.

use std::ffi::OsStr;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use foldhash::HashMap;
use pgokit_binary::Image;
use pgokit_perf::{Event, Mapping};
use sample_profgen::{Collector, Options};
use typed_arena::Arena;

use crate::generate::flags::ProfileFlags;
use crate::generate::mapped_name;

pub(super) struct Program<'a> {
    pub(super) path: PathBuf,
    /// Samples in its own code, as opposed to its libraries'.
    pub(super) hits: u64,
    /// Failing to read a program is an error only if it is the one to profile.
    pub(super) collector: Result<Collector<'a>>,
}

#[derive(Clone)]
struct Process {
    program: usize,
    code: Vec<Range<u64>>,
}

pub(super) struct Programs<'a> {
    images: &'a Arena<Image>,
    flags: &'a ProfileFlags,
    options: &'a Options,
    /// Whether the only program is one that the user named.
    is_named: bool,
    all: Vec<Program<'a>>,
    /// By path and build id: a wrapper may rebuild a program between two runs of it.
    known: HashMap<(Vec<u8>, Option<Vec<u8>>), usize>,
    processes: HashMap<u32, Process>,
    pub(super) samples: u64,
    lost: u64,
}

impl<'a> Programs<'a> {
    pub(super) fn new(
        images: &'a Arena<Image>,
        flags: &'a ProfileFlags,
        options: &'a Options,
        named: Option<&Path>,
    ) -> Result<Self> {
        let (all, known, processes) = Default::default();
        let is_named = named.is_some();
        let mut programs = Self {
            images,
            flags,
            options,
            is_named,
            all,
            known,
            processes,
            samples: 0,
            lost: 0,
        };
        if let Some(path) = named {
            let collector = Ok(programs.open(path, &mapped_name(path))?);
            programs.all.push(Program {
                path: path.to_owned(),
                hits: 0,
                collector,
            });
        }
        Ok(programs)
    }

    fn open(&self, path: &Path, name: &[u8]) -> Result<Collector<'a>> {
        let image = self.images.alloc(self.flags.open(path)?);
        Ok(Collector::new(
            self.flags.parse(image, path)?,
            &[name],
            self.options,
        ))
    }

    pub(super) fn add(&mut self, event: Event<'_>) {
        let mut pid = None;
        match event {
            Event::Lost(count) => return self.lost += count,
            Event::Sample(sample) if self.is_named => self.samples += sample.count,
            _ if self.is_named => {}
            Event::Exec { pid } | Event::Exit { pid } => {
                if let Some(process) = self.processes.remove(&pid) {
                    self.send(process.program, Event::Exit { pid });
                }
            }
            Event::Fork { parent, child } => {
                pid = Some(parent);
                match self.processes.get(&parent) {
                    Some(process) => self.processes.insert(child, process.clone()),
                    None => self.processes.remove(&child),
                };
            }
            Event::Trace(trace) => pid = trace.pid,
            Event::Map(mapping) => {
                pid = Some(mapping.pid);
                self.map(&mapping);
            }
            Event::Sample(sample) => {
                pid = sample.pid;
                self.samples += sample.count;
                if let Some((process, address)) = pid
                    .and_then(|pid| self.processes.get(&pid))
                    .zip(sample.address)
                    && process.code.iter().any(|code| code.contains(&address))
                {
                    self.all[process.program].hits += sample.count;
                }
            }
            _ => {}
        }
        let running = pid
            .and_then(|pid| self.processes.get(&pid))
            .map(|process| process.program);
        if let Some(program) = running.or(self.is_named.then_some(0)) {
            self.send(program, event);
        }
    }

    fn send(&mut self, program: usize, event: Event<'_>) {
        self.all[program]
            .collector
            .iter_mut()
            .for_each(|collector| collector.add(event));
    }

    /// The first code that a process maps after `exec` is its executable.
    fn map(&mut self, mapping: &Mapping<'_>) {
        let (pid, path) = (mapping.pid, Path::new(OsStr::from_bytes(mapping.path)));
        if !self.processes.contains_key(&pid) && path.is_absolute() && path != "//anon" {
            let key = (mapping.path.to_vec(), mapping.build_id.map(<[u8]>::to_vec));
            let program = *self.known.entry(key).or_insert(self.all.len());
            if program == self.all.len() {
                // A process in a container, or whose file was replaced, still has its executable.
                let own = PathBuf::from(format!("/proc/{pid}/exe"));
                let is_moved =
                    mapping.build_id.is_none() && own.exists() && !is_same_file(path, &own);
                let name = path.file_name().unwrap_or_default().as_bytes();
                let is_current = || {
                    own.read_link()
                        .is_ok_and(|link| link.as_os_str().as_bytes().starts_with(mapping.path))
                };
                let collector = self.open(if is_moved && is_current() { &own } else { path }, name);
                self.all.push(Program {
                    path: path.to_owned(),
                    hits: 0,
                    collector,
                });
            }
            self.processes.insert(
                pid,
                Process {
                    program,
                    code: Vec::new(),
                },
            );
            self.send(program, Event::Exec { pid });
        }
        if let Some(process) = self
            .processes
            .get_mut(&pid)
            .filter(|p| self.all[p.program].path == path)
        {
            process
                .code
                .push(mapping.address..mapping.address + mapping.size);
        }
    }

    /// The programs, the most sampled first.
    pub(super) fn ranked(mut self) -> Vec<Program<'a>> {
        (0..self.all.len()).for_each(|program| self.send(program, Event::Lost(self.lost)));
        self.all
            .sort_by_key(|program| std::cmp::Reverse(program.hits));
        self.all
    }
}

fn is_same_file(a: &Path, b: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    let identity = |path: &Path| path.metadata().ok().map(|file| (file.dev(), file.ino()));
    identity(a) == identity(b)
}
