//! Sample profiles, in every encoding.

use std::num::NonZeroUsize;

use sample_profile::{
    Context, Format, GccVersion, Overlap, PartialMerger, Profile, ReadOptions, TrimOptions,
    WriteOptions,
};

use crate::inputs::{read, read_all};

fn encode(profile: &Profile, options: &WriteOptions) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    profile.write(&mut bytes, options).ok().map(|()| bytes)
}

fn partial(inputs: &[&[u8]]) -> Option<Vec<u8>> {
    let mut merger = PartialMerger::new(ReadOptions::new());
    for input in inputs {
        merger.add(*input, 1).ok()?;
    }
    let mut bytes = Vec::new();
    merger.write(&mut bytes).ok().map(|()| bytes)
}

pub(crate) fn run(data: &[u8]) {
    let _ = Context::parse(data);
    let Ok(mut profile) = Profile::read(data) else {
        return;
    };
    let again =
        Profile::read(&partial(&[data]).expect("it was read once")[..]).expect("we wrote it");
    assert!(again == profile, "a partial result changed the profile");
    let _ = (Overlap::new(&profile, &again, 1, 1), profile.call_edges());
    for format in [Format::Text, Format::ForGcc(12)] {
        // Text can be far larger than its input, so only what is small is read back.
        let options = WriteOptions::new(format);
        if profile
            .encoded_size(&options)
            .is_ok_and(|size| size < 1 << 20)
        {
            let bytes = encode(&profile, &options).expect("it was written once");
            Profile::read(&bytes[..]).expect("we wrote it");
        }
    }
    profile.trim_cold_contexts(&TrimOptions::new(3).keep_last_frames(NonZeroUsize::MIN));
    if profile.nest_with_base_profiles(1 << 20).is_err() {
        return;
    }
    let bytes = encode(
        &profile,
        &WriteOptions::new(Format::Extbinary).vtables(true),
    )
    .expect("extbinary holds any profile");
    assert_eq!(
        Profile::read(&bytes[..]).expect("we wrote it").len(),
        profile.len()
    );
    profile.flatten();
}

/// The first few contexts of a probe-based profile.
fn contexts() -> Vec<u8> {
    let text = read("sample/monday.prof");
    let end = (1..text.len())
        .filter(|&at| text[at - 1..].starts_with(b"\n["))
        .nth(4);
    text[..end.unwrap_or(text.len())].to_vec()
}

pub(crate) fn text_seeds() -> Vec<Vec<u8>> {
    let vtables =
        b"f:3:1\n 1.2: 3 g:3\n 1.2: vtables v:3\n 2: g:0\n  !Attributes: 2\n !Flat\n".to_vec();
    [
        read_all(&["sample/lines.prof", "sample/llvm/md5.txt"]),
        vec![contexts(), vtables],
    ]
    .concat()
}

pub(crate) fn binary_seeds() -> Vec<Vec<u8>> {
    let extbinary = WriteOptions::new(Format::Extbinary).vtables(true);
    let others = [
        Format::Binary,
        Format::Gcc(GccVersion::Legacy),
        Format::ForGcc(12),
    ]
    .map(WriteOptions::new);
    let all = [
        &[
            extbinary,
            extbinary.md5_names(true).split_layout(true),
            extbinary.compress(true),
        ],
        &others[..],
    ]
    .concat();
    let encodings = |text: Vec<u8>| {
        let profile = Profile::read(&text[..]).expect("the fixtures are sound");
        all.iter()
            .filter_map(|options| encode(&profile, options))
            .chain(partial(&[&text]))
            .collect::<Vec<_>>()
    };
    text_seeds().into_iter().flat_map(encodings).collect()
}
