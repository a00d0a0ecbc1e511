//! One function's counts by line, side by side for several profiles.

use std::cmp::Reverse;

use foldhash::HashMap;
use smallvec::{SmallVec, smallvec};

use crate::model::location::Location;
use crate::model::name::Name;
use crate::model::profile::Function;
use crate::model::record::Line;

/// The hottest lines of a function and its inlinees.
#[derive(Debug)]
#[non_exhaustive]
pub struct LineTable<'a> {
    /// In the order of the function's text.
    pub rows: Vec<LineRow<'a>>,
    /// How many colder lines there are.
    pub left_out: usize,
}

/// A line of a [`LineTable`].
#[derive(Debug)]
#[non_exhaustive]
pub struct LineRow<'a> {
    /// The call sites that lead to it, outermost first; at most the last 32.
    pub call_sites: Vec<Location>,
    /// The inlinee that it is in, if any.
    pub inlinee: Option<Name<'a>>,
    /// The line, in the first profile that has it.
    pub line: Line<'a>,
    /// Its count in each profile.
    pub counts: Vec<Option<u64>>,
}

struct Inlinee<'a> {
    caller: Option<u32>,
    call_site: Location,
    name: Name<'a>,
}

struct Row<'a> {
    inlinee: Option<u32>,
    line: Line<'a>,
    counts: SmallVec<[Option<u64>; 2]>,
}

impl<'a> LineTable<'a> {
    /// The `max_rows` hottest lines of `sides`, which are one function in several profiles.
    pub fn new(sides: &[Option<Function<'a>>], max_rows: usize) -> Self {
        const MAX_CALL_SITES: usize = 32;
        let mut aligner = Aligner::default();
        for (side, function) in sides.iter().enumerate() {
            if let Some(function) = function {
                aligner.add(*function, side, sides.len());
            }
        }
        let Aligner { inlinees, rows, .. } = aligner;
        let mut shown: Vec<usize> = (0..rows.len()).collect();
        shown.sort_by_key(|&row| Reverse(rows[row].counts.iter().max()));
        shown.truncate(max_rows);
        shown.sort_unstable();

        let find = |id: Option<u32>| id.map(|id| &inlinees[id as usize]);
        let to_public = |row: &Row<'a>| {
            let outwards = std::iter::successors(find(row.inlinee), |inlinee| find(inlinee.caller));
            let outwards = outwards.take(MAX_CALL_SITES);
            let mut call_sites: Vec<_> = outwards.map(|inlinee| inlinee.call_site).collect();
            call_sites.reverse();
            LineRow {
                call_sites,
                inlinee: find(row.inlinee).map(|inlinee| inlinee.name),
                line: row.line,
                counts: row.counts.to_vec(),
            }
        };
        Self {
            rows: shown.iter().map(|&row| to_public(&rows[row])).collect(),
            left_out: rows.len() - shown.len(),
        }
    }
}

/// Gives a line the same row in every profile. Inlinees are matched by GUID.
#[derive(Default)]
struct Aligner<'a> {
    inlinees: Vec<Inlinee<'a>>,
    rows: Vec<Row<'a>>,
    guids: HashMap<Name<'a>, u64>,
    inlinee_ids: HashMap<(Option<u32>, Location, u64), u32>,
    row_ids: HashMap<(Option<u32>, Location), usize>,
}

impl<'a> Aligner<'a> {
    fn add(&mut self, function: Function<'a>, side: usize, sides: usize) {
        // By depth, the inlinee that is open.
        let mut path = vec![None];
        for record in function.record().walk() {
            let depth = record.depth();
            if depth > 0 {
                path.truncate(depth);
                let id = self.inlinee_id(path[depth - 1], record.call_site(), record.name());
                path.push(Some(id));
            }
            let inlinee = path[depth];
            for line in record.lines() {
                let next = self.rows.len();
                let row = *self
                    .row_ids
                    .entry((inlinee, line.location()))
                    .or_insert(next);
                if row == next {
                    let counts = smallvec![None; sides];
                    self.rows.push(Row {
                        inlinee,
                        line,
                        counts,
                    });
                }
                self.rows[row].counts[side] = Some(line.count());
            }
        }
    }

    fn inlinee_id(&mut self, caller: Option<u32>, call_site: Location, name: Name<'a>) -> u32 {
        let guid = *self.guids.entry(name).or_insert_with(|| name.guid());
        let next = self.inlinees.len() as u32;
        let id = *self
            .inlinee_ids
            .entry((caller, call_site, guid))
            .or_insert(next);
        if id == next {
            self.inlinees.push(Inlinee {
                caller,
                call_site,
                name,
            });
        }
        id
    }
}
