//! The library, through its public interface.

mod bad_input;
mod cases;
mod editing;
mod properties;
mod read_back;
mod released;

use sample_profile::{Format, Merger, PartialMerger, Profile, ReadOptions, WriteOptions};

fn read(text: &str) -> Profile {
    Profile::read(text.as_bytes()).unwrap()
}

fn encode(profile: &Profile, options: &WriteOptions) -> Vec<u8> {
    let mut bytes = Vec::new();
    profile.write(&mut bytes, options).unwrap();
    bytes
}

fn text(profile: &Profile) -> String {
    String::from_utf8(encode(profile, &WriteOptions::new(Format::Text))).unwrap()
}

/// Random profiles sometimes look like two builds of one source.
fn any_lines() -> ReadOptions {
    ReadOptions::new().allow_moved_lines(true)
}

fn merged(inputs: &[impl AsRef<[u8]>]) -> Profile {
    let mut merger = Merger::new(any_lines());
    for input in inputs {
        merger.add(input.as_ref(), 1).unwrap();
    }
    merger.finish()
}

fn partial(inputs: &[impl AsRef<[u8]>]) -> Vec<u8> {
    let mut merger = PartialMerger::new(any_lines());
    for input in inputs {
        merger.add(input.as_ref(), 1).unwrap();
    }
    let mut bytes = Vec::new();
    merger.write(&mut bytes).unwrap();
    bytes
}
