//! The library, through its public API.

mod merging;
mod raw;
mod real;
mod round_trip;
mod versions;

use instr_profile::{Format, Input, MergeOptions, Profile, WriteOptions, merge};

fn merged_with(files: &[&[u8]], options: &MergeOptions) -> Profile {
    merge(files.iter().map(|file| Input::bytes(file)), options, drop).unwrap()
}

fn merged(files: &[&[u8]]) -> Profile {
    merged_with(files, &MergeOptions::default())
}

fn written(profile: &Profile, options: &WriteOptions) -> Vec<u8> {
    let mut bytes = Vec::new();
    profile.write(&mut bytes, options).unwrap();
    bytes
}

fn text(profile: &Profile) -> String {
    String::from_utf8(written(profile, &WriteOptions::new(Format::Text))).unwrap()
}
