//! The functions that a program would count.

use foldhash::HashMap;

use super::elf::Elf;
use crate::error::{Error, Result};
use crate::format::bytes::Bytes;
use crate::format::names::for_each_name;
use crate::format::raw::record_format::RecordFormat;
use crate::limits::Limits;

/// A function that has counters in a program.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct InstrumentedFunction {
    /// As in [`Record::name`](crate::Record::name).
    pub name: Vec<u8>,
    /// As in [`Record::hash`](crate::Record::hash).
    pub hash: u64,
}

/// The functions of an instrumented ELF program or library, in the order of its records.
pub fn instrumented_functions(file: &[u8]) -> Result<Vec<InstrumentedFunction>> {
    let limits = Limits::default();
    let elf = Elf::parse(file)?;
    let records = elf.section("__llvm_prf_data", &limits)?;
    if records.is_empty() {
        return Err(Error::binary(
            "the program is not instrumented: it has no section __llvm_prf_data",
        ));
    }
    let mut names = HashMap::default();
    let section = elf.section("__llvm_prf_names", &limits)?;
    for_each_name(&Bytes::new(&section, "names"), &limits, &mut |name| {
        names.insert(pgokit_symbol::guid(name), name.to_vec());
    })?;
    // The section does not state its version, but only with the right size of record does each
    // start with the key of a name.
    for version in [8, 10, 11] {
        let format = RecordFormat {
            version,
            endian: elf.endian(),
            pointer_size: elf.pointer_size(),
        };
        let function = |record: &[u8]| {
            let record = format.decode(record);
            let name = names.get(&record.key)?.clone();
            Some(InstrumentedFunction {
                name,
                hash: record.hash,
            })
        };
        if records.len().is_multiple_of(format.size())
            && let Some(functions) = records.chunks(format.size()).map(function).collect()
        {
            return Ok(functions);
        }
    }
    Err(Error::binary(
        "the program's records fit no known version of LLVM",
    ))
}
