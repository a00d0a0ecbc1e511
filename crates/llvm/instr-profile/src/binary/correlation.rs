//! Records for raw profiles that have only counters, from a program that was built with
//! `-mllvm -profile-correlate=binary` or `=debug-info`.

use std::ops::Range;
use std::path::PathBuf;

use foldhash::HashSet;

use super::dwarf::find_counters;
use super::elf::Elf;
use crate::error::{Error, Result};
use crate::format::bytes::Bytes;
use crate::format::raw::header::Dimensions;
use crate::format::raw::layout::{Described, NameMap, find_names};
use crate::limits::Limits;

/// Where a program keeps its records.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CorrelationSource {
    /// In DWARF.
    DebugInfo,
    /// In the sections `__llvm_covdata` and `__llvm_covnames`.
    Binary,
}

/// The records of one program.
#[derive(Debug)]
pub struct Correlation {
    build_id: Option<Vec<u8>>,
    counters: Range<u64>,
    records: Records,
}

#[derive(Debug)]
enum Records {
    Decoded {
        functions: Vec<Described>,
        names: NameMap,
        incomplete: usize,
    },
    /// They can be decoded once a raw profile tells their version.
    Encoded {
        records: Vec<u8>,
        names: Vec<u8>,
        bitmap_address: Option<u64>,
    },
}

impl Correlation {
    /// Reads the records from the bytes of an ELF file.
    pub fn parse(file: &[u8], source: CorrelationSource, limits: &Limits) -> Result<Self> {
        let elf = Elf::parse(file)?;
        let Some(counters) = elf.addresses("__llvm_prf_cnts") else {
            return Err(Error::binary(
                "the program is not instrumented: it has no section __llvm_prf_cnts",
            ));
        };
        let records = match source {
            CorrelationSource::DebugInfo => from_debug_info(&elf, &counters, limits)?,
            CorrelationSource::Binary => from_sections(&elf, limits)?,
        };
        Ok(Self {
            build_id: elf.build_id().map(<[u8]>::to_vec),
            counters,
            records,
        })
    }

    /// How many functions the debug info describes, or `None` if the records are not from there.
    pub fn function_count(&self) -> Option<usize> {
        match &self.records {
            Records::Decoded { functions, .. } => Some(functions.len()),
            Records::Encoded { .. } => None,
        }
    }

    /// How many functions are left out because their debug info lacks a name, hash or size.
    pub fn incomplete_functions(&self) -> usize {
        match self.records {
            Records::Decoded { incomplete, .. } => incomplete,
            Records::Encoded { .. } => 0,
        }
    }

    fn describe(
        &self,
        dimensions: &Dimensions,
        ids: &[Vec<u8>],
        limits: &Limits,
    ) -> Result<(Vec<Described>, NameMap)> {
        let has_other_id = self
            .build_id
            .as_ref()
            .is_some_and(|own| !ids.is_empty() && !ids.contains(own));
        let counter_bytes = (dimensions.counters * dimensions.counter_size()) as u64;
        if has_other_id || counter_bytes != self.counters.end - self.counters.start {
            return Err(Error::binary(
                "the profile comes from another build than the program that was given",
            ));
        }
        let (records, names, bitmap_address) = match &self.records {
            Records::Decoded {
                functions, names, ..
            } => return Ok((functions.clone(), names.clone())),
            Records::Encoded {
                records,
                names,
                bitmap_address,
            } => (records, names, bitmap_address),
        };
        let format = dimensions.format;
        let mut functions = Vec::new();
        for record in records
            .chunks_exact(format.size())
            .map(|record| format.decode(record))
        {
            let bitmap_address = bitmap_address.filter(|_| dimensions.bitmap_bytes > 0);
            // The linker leaves the record of a function that it dropped, with a null pointer.
            if self.counters.contains(&record.counter_pointer) {
                functions.push(Described {
                    key: record.key,
                    hash: record.hash,
                    counter_offset: record.counter_pointer - self.counters.start,
                    counters: record.counters,
                    bitmap_offset: record
                        .bitmap_pointer
                        .wrapping_sub(bitmap_address.unwrap_or(0)),
                    bitmap_bytes: if bitmap_address.is_some() {
                        record.bitmap_bytes
                    } else {
                        0
                    },
                    sites: [0; 3],
                });
            }
        }
        keep_each_once(&mut functions);
        let names = find_names(&functions, &Bytes::new(names, "names"), limits)?;
        Ok((functions, names))
    }
}

/// A function that several object files define is described by each of them.
fn keep_each_once(functions: &mut Vec<Described>) {
    let mut seen = HashSet::default();
    functions.retain(|function| seen.insert(function.counter_offset));
}

fn from_sections(elf: &Elf<'_>, limits: &Limits) -> Result<Records> {
    let records = elf.section("__llvm_covdata", limits)?.into_owned();
    if records.is_empty() {
        return Err(Error::binary(
            "the program has no section __llvm_covdata; was it stripped, or built without -profile-correlate=binary?",
        ));
    }
    Ok(Records::Encoded {
        records,
        names: elf.section("__llvm_covnames", limits)?.into_owned(),
        bitmap_address: elf
            .addresses("__llvm_prf_bits")
            .map(|addresses| addresses.start),
    })
}

fn from_debug_info(elf: &Elf<'_>, section: &Range<u64>, limits: &Limits) -> Result<Records> {
    let mut functions = Vec::new();
    let mut names = NameMap::default();
    let mut incomplete = 0;
    for counters in find_counters(elf, limits)? {
        // Without an address in the section, the linker has dropped the function.
        let Some(address) = counters.address.filter(|address| section.contains(address)) else {
            continue;
        };
        let (Some(name), Some(hash), Some(count)) = (counters.name, counters.hash, counters.count)
        else {
            incomplete += 1;
            continue;
        };
        let key = pgokit_symbol::guid(&name);
        names.insert(key, Some(name.into()));
        functions.push(Described {
            key,
            hash,
            counter_offset: address - section.start,
            counters: count as u32 as usize,
            bitmap_offset: 0,
            bitmap_bytes: 0,
            sites: [0; 3],
        });
    }
    if functions.is_empty() {
        return Err(Error::binary(
            "could not find any profile metadata in debug info; was the program built with -g and -profile-correlate=debug-info, and without split DWARF?",
        ));
    }
    keep_each_once(&mut functions);
    Ok(Records::Decoded {
        functions,
        names,
        incomplete,
    })
}

/// Where the records of raw profiles come from, if those have only counters.
#[derive(Debug)]
#[non_exhaustive]
pub enum Correlator {
    /// From this one program.
    Program(Correlation),
    /// From the file `.build-id/xx/yyyy.debug`, in one of these folders, that has the profile's id.
    ByBuildId(Vec<PathBuf>, CorrelationSource),
}

impl Correlator {
    pub(crate) fn describe(
        &self,
        dimensions: &Dimensions,
        ids: &[Vec<u8>],
        limits: &Limits,
    ) -> Result<(Vec<Described>, NameMap)> {
        let (folders, source) = match self {
            Self::Program(program) => return program.describe(dimensions, ids, limits),
            Self::ByBuildId(folders, source) => (folders, *source),
        };
        let Some([first, rest @ ..]) = ids.first().map(Vec::as_slice) else {
            return Err(Error::binary(
                "the profile has no binary id to find its program by",
            ));
        };
        let rest: String = rest.iter().map(|byte| format!("{byte:02x}")).collect();
        let relative = format!(".build-id/{first:02x}/{rest}.debug");
        let mut paths = folders.iter().map(|folder| folder.join(&relative));
        let Some(path) = paths.find(|path| path.is_file()) else {
            return Err(Error::binary(format!(
                "no debug file directory holds {relative}"
            )));
        };
        let program = Correlation::parse(&pgokit_fs::read(&path)?, source, limits);
        program
            .map_err(|error| error.in_file(&path))?
            .describe(dimensions, ids, limits)
    }
}
