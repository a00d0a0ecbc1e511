//! Instrumentation profiles in every encoding, and the programs that raw ones are correlated with.

use std::io::sink;

use instr_profile::{
    Correlation, CorrelationSource, Format, FunctionOrder, Input, Limits, Listing, MergeOptions,
    OrderOptions, Overlap, PartialMerger, Profile, ShowOptions, WriteOptions,
    instrumented_functions, merge,
};

use crate::inputs::read_all;

fn merged(files: &[&[u8]]) -> Option<Profile> {
    let inputs = files.iter().map(|file| Input::bytes(file));
    merge(inputs, &MergeOptions::default(), drop).ok()
}

fn partial(file: &[u8]) -> Option<Vec<u8>> {
    let mut merger = PartialMerger::new(MergeOptions::default());
    merger.add_all([Input::bytes(file)], drop).ok()?;
    let mut bytes = Vec::new();
    merger.write(&mut bytes).ok().map(|()| bytes)
}

pub(crate) fn profile(data: &[u8]) {
    if let Ok(profile) = Profile::read(data) {
        let listing = ShowOptions::new(Listing::Details).functions_containing("");
        let _ = profile.show(sink(), &listing);
        let _ = Overlap::new(&profile, &profile, false);
        let _ = FunctionOrder::new(&profile, &OrderOptions::default());
    }
    let Some(sum) = merged(&[data, data]) else {
        return;
    };
    let part = partial(data).expect("it was read once");
    merged(&[&part, &part]).expect("we wrote it");
    for format in [Format::Indexed, Format::Text] {
        let mut bytes = Vec::new();
        if sum.write(&mut bytes, &WriteOptions::new(format)).is_ok() {
            merged(&[&bytes]).expect("we wrote it");
        }
    }
}

pub(crate) fn profile_seeds() -> Vec<Vec<u8>> {
    let mut seeds = read_all(&[
        "instr/ir-14.profraw",
        "instr/mcdc-22.profraw",
        "instr/blocks-22.profraw",
        "instr/vtables-22.profraw",
        "instr/temporal-22.profraw",
        "instr/ir-22.profdata",
        "instr/front-end-14.profdata",
        "instr/temporal-22.twice.proftext",
        "instr/mcdc-22.twice.proftext",
    ]);
    seeds.extend(partial(&seeds[4]));
    seeds
}

pub(crate) fn program(data: &[u8]) {
    let _ = instrumented_functions(data);
    for source in [CorrelationSource::DebugInfo, CorrelationSource::Binary] {
        let _ = Correlation::parse(data, source, &Limits::default());
    }
}
