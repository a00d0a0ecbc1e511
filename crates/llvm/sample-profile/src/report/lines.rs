//! One function's counts by line, side by side for several profiles.

use std::cmp::Reverse;

use foldhash::HashMap;
use smallvec::{SmallVec, smallvec};

use crate::model::location::Location;
use crate::model::name::Name;
use crate::model::profile::Function;
use crate::model::record::{Line, Record};

/// The hottest lines of a function and its inlinees.
#[derive(Debug)]
#[non_exhaustive]
pub struct LineTable<'a> {
    /// By their largest count, falling.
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
    /// How many outer call sites there are besides those.
    pub skipped_call_sites: usize,
    /// The function that it is in: the innermost inlinee, if there are call sites.
    pub function: Name<'a>,
    /// Where it is in that function.
    pub location: Location,
    /// The line in each profile.
    pub lines: Vec<Option<Line<'a>>>,
}

impl LineRow<'_> {
    /// Its count in profile number `side`, if that has the line.
    pub fn count(&self, side: usize) -> Option<u64> {
        self.lines.get(side)?.map(|line| line.count())
    }
}

struct Inlinee {
    caller: Option<u32>,
    call_site: Location,
    depth: usize,
}

struct Row<'a> {
    inlinee: Option<u32>,
    function: Name<'a>,
    location: Location,
    lines: SmallVec<[Option<Line<'a>>; 2]>,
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
        shown.sort_by_key(|&row| Reverse(rows[row].lines.iter().flatten().map(Line::count).max()));
        shown.truncate(max_rows);

        let find = |id: Option<u32>| id.map(|id| &inlinees[id as usize]);
        let to_public = |row: &Row<'a>| {
            let outwards = std::iter::successors(find(row.inlinee), |inlinee| find(inlinee.caller));
            let outwards = outwards.take(MAX_CALL_SITES);
            let mut call_sites: Vec<_> = outwards.map(|inlinee| inlinee.call_site).collect();
            call_sites.reverse();
            let depth = find(row.inlinee).map_or(0, |inlinee| inlinee.depth);
            LineRow {
                skipped_call_sites: depth - call_sites.len(),
                call_sites,
                function: row.function,
                location: row.location,
                lines: row.lines.to_vec(),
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
    inlinees: Vec<Inlinee>,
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
                let id = self.inlinee_id(path[depth - 1], record);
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
                    self.rows.push(Row {
                        inlinee,
                        function: record.name(),
                        location: line.location(),
                        lines: smallvec![None; sides],
                    });
                }
                self.rows[row].lines[side] = Some(line);
            }
        }
    }

    fn inlinee_id(&mut self, caller: Option<u32>, record: Record<'a>) -> u32 {
        let name = record.name();
        let call_site = record.call_site();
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
                depth: record.depth(),
            });
        }
        id
    }
}
