//! The first calls that have been seen.

use std::rc::Rc;

use code_layout::{Function, Traces};
use foldhash::HashMap;

use super::image::Image;

/// The first calls into one file, by one program and the processes that it forks.
struct Log {
    image: Rc<Image>,
    /// Indexes of the image's sites, in the order of their first hits.
    first_hits: Vec<u32>,
    was_hit: Vec<bool>,
}

pub(super) struct Recording {
    logs: Vec<Log>,
    /// The log for each start of a program, and each image in it.
    log_of: HashMap<(usize, usize), Option<usize>>,
    runs_of_image: HashMap<usize, usize>,
    max_runs: usize,
    pub(super) runs_left_out: usize,
}

impl Recording {
    pub(super) fn new(max_runs: usize) -> Self {
        Self {
            logs: Vec::new(),
            log_of: HashMap::default(),
            runs_of_image: HashMap::default(),
            max_runs,
            runs_left_out: 0,
        }
    }

    /// The log for `image` in the program of the number `run`, unless it is not to be traced.
    pub(super) fn log_for(&mut self, run: usize, image: &Rc<Image>) -> Option<usize> {
        if !image.is_traced {
            return None;
        }
        *self.log_of.entry((run, image.id)).or_insert_with(|| {
            let runs = self.runs_of_image.entry(image.id).or_default();
            if *runs >= self.max_runs {
                self.runs_left_out += 1;
                return None;
            }
            *runs += 1;
            self.logs.push(Log {
                image: Rc::clone(image),
                first_hits: Vec::new(),
                was_hit: vec![false; image.sites.len()],
            });
            Some(self.logs.len() - 1)
        })
    }

    /// A site can be hit again: by a thread that raced with the first, or in a forked process.
    pub(super) fn hit(&mut self, log: usize, site: usize) {
        let log = &mut self.logs[log];
        if !std::mem::replace(&mut log.was_hit[site], true) {
            log.first_hits.push(site as u32);
        }
    }

    pub(super) fn traces(&self) -> Result<Traces, code_layout::Error> {
        let mut traces = Traces::default();
        for log in self.logs.iter().filter(|log| !log.first_hits.is_empty()) {
            let functions = log.first_hits.iter().map(|&index| {
                let site = &log.image.sites[index as usize];
                Function::new(log.image.name(site))
                    .address(site.address)
                    .size(site.size)
            });
            traces.push(&log.image.path.to_string_lossy(), functions)?;
        }
        Ok(traces)
    }
}
