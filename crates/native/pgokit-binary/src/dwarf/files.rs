//! The source files of a unit's line table. Only reports need them, so they are read apart from
//! the lines.

use std::collections::hash_map::Entry;
use std::ops::Range;
use std::path::PathBuf;
use std::rc::Rc;

use foldhash::HashMap;

use super::unit::{Reader, Unit, covering, sort_ranges};

/// A source file, as the debug info describes it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct SourceFile {
    /// The folder that the compiler ran in.
    pub build_folder: PathBuf,
    /// The file's path, which may be relative to that folder.
    pub path: PathBuf,
    /// The MD5 of its contents at the time. clang and rustc record one; GCC does not.
    pub md5: Option<[u8; 16]>,
}

#[derive(Default)]
pub(super) struct Files {
    /// Each run of code from one file, by address.
    runs: Vec<(Range<u64>, Rc<SourceFile>)>,
}

impl Files {
    pub(super) fn read(unit: &Unit<'_>, lowest_address: u64) -> gimli::Result<Self> {
        let mut files = Self::default();
        let Some(program) = unit.inner.line_program.clone() else {
            return Ok(files);
        };
        let mut by_index = HashMap::default();
        // The start and the file of the run so far.
        let mut run: Option<(u64, u64)> = None;
        let mut sequence_start = None;
        let mut rows = program.rows();
        while let Some((header, row)) = rows.next_row()? {
            let is_discarded = *sequence_start.get_or_insert(row.address()) < lowest_address;
            let ended = run.take_if(|run| row.end_sequence() || run.1 != row.file_index());
            if let Some((start, index)) = ended
                && start < row.address()
                && !is_discarded
                && let Some(entry) = header.file(index)
            {
                let file = match by_index.entry(index) {
                    Entry::Occupied(known) => known.into_mut(),
                    Entry::Vacant(new) => new.insert(Rc::new(describe(unit, header, entry)?)),
                };
                files.runs.push((start..row.address(), Rc::clone(file)));
            }
            if row.end_sequence() {
                sequence_start = None;
            } else {
                run.get_or_insert((row.address(), row.file_index()));
            }
        }
        sort_ranges(&mut files.runs);
        Ok(files)
    }

    pub(super) fn find(&self, address: u64) -> Option<Rc<SourceFile>> {
        covering(&self.runs, address).map(|(_, file)| file.clone())
    }
}

fn describe<'a>(
    unit: &Unit<'a>,
    header: &gimli::LineProgramHeader<Reader<'a>>,
    entry: &gimli::FileEntry<Reader<'a>>,
) -> gimli::Result<SourceFile> {
    let to_path = |text: Reader<'_>| PathBuf::from(&*text.to_string_lossy());
    let mut path = PathBuf::new();
    // Directory 0 is the build folder.
    if let Some(folder) = entry.directory(header)
        && entry.directory_index() != 0
    {
        path.push(to_path(unit.get().attr_string(folder)?));
    }
    path.push(to_path(unit.get().attr_string(entry.path_name())?));
    Ok(SourceFile {
        build_folder: unit.inner.comp_dir.map(to_path).unwrap_or_default(),
        path,
        md5: header.file_has_md5().then(|| *entry.md5()),
    })
}
