//! Fitting LLVM's instrumentation counts to a build.
//!
//! The compiler looks a function up by its name and by a hash of its flow graph. Rust's names hold
//! a hash of the crate, which changes with its version and flags and in a test harness; the names of
//! local functions hold their file's. Counts therefore go to the function whose name is the same
//! without those parts, provided that its flow graph has not changed.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::PathBuf;

use instr_profile::report::without_file;
use instr_profile::{Format, Input, MergeOptions, Profile, Record, WriteOptions};
use pgokit_fs::{InputList, ListedInput};

use crate::error::{Error, InFile, Result};
use crate::project::Build;

/// The functions of an instrumented build, by their lasting name and their hash.
struct Functions(BTreeMap<(Vec<u8>, u64), BTreeSet<Vec<u8>>>);

fn lasting_name(name: &[u8]) -> Vec<u8> {
    pgokit_symbol::stable_name(without_file(name)).into_owned()
}

impl Functions {
    fn of(build: &Build) -> Result<Self> {
        let mut functions = BTreeMap::<_, BTreeSet<_>>::new();
        for path in build.files() {
            let found = instr_profile::instrumented_functions(&fs::read(path).in_file(path)?);
            let found = match found {
                Ok(found) => found,
                // A library beside the program may be written in assembly, or be built already.
                Err(_) if *path != build.binary => continue,
                Err(error) => return Err(Error::profile(error)).in_file(path),
            };
            for function in found {
                let key = (lasting_name(&function.name), function.hash);
                functions.entry(key).or_default().insert(function.name);
            }
        }
        Ok(Self(functions))
    }

    /// The names under which the build wants the counts of `record`. There are several if they are
    /// instances of one generic function, which nothing but their hashes tells apart.
    fn names_for(&self, record: &Record) -> Vec<Vec<u8>> {
        match self.0.get(&(lasting_name(record.name()), record.hash())) {
            Some(names) if names.contains(record.name()) => vec![record.name().to_vec()],
            Some(names) => names.iter().cloned().collect(),
            None => Vec::new(),
        }
    }
}

fn merge(inputs: &[PathBuf]) -> Result<Profile> {
    let mut list = InputList::new();
    for path in inputs {
        list.add(ListedInput::new(path));
    }
    let inputs = Input::from_list(&list);
    instr_profile::merge(inputs, &MergeOptions::default(), |_| {}).map_err(Error::profile)
}

/// The sum of `inputs` as an indexed profile for the functions of the `counting` build, and the
/// share of the counts that it holds.
pub(super) fn profile_for(counting: &Build, inputs: &[PathBuf]) -> Result<(Vec<u8>, f64)> {
    let functions = Functions::of(counting)?;
    let mut profile = merge(inputs)?;
    let mut total = 0.0;
    let mut applied = 0.0;
    for record in profile.records_mut() {
        total += record.total() as f64;
        let takers = functions.names_for(record).len() as u64;
        if takers > 0 {
            applied += record.total() as f64;
            // Shared out, so that generic code seems no hotter than it was.
            for count in record.counts_mut() {
                *count = count.div_ceil(takers);
            }
        }
    }
    profile.rename(|record| functions.names_for(record));
    let mut bytes = Vec::new();
    profile
        .write(&mut bytes, &WriteOptions::new(Format::Indexed))
        .map_err(Error::profile)?;
    Ok((bytes, applied / total.max(1.0)))
}
